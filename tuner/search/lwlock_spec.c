#include "tuner/search/lwlock_spec.h"

#include <math.h>

#include "tuner/search/lock_spec.h"

/* Stands in before calibration, as in a dry run. */
constexpr double USUAL_DELAY_NS = 20;

/* Keeps the counts within their limits where an emulator makes the instruction free. */
constexpr double MIN_DELAY_NS = 5;

/*
 * A sleep and its wake-up cost some microseconds, so the spins go from below that to where the
 * holder must have lost its CPU.  Short intervals get the lock soonest.  Long ones leave its cache
 * line with the holder.  Any first part is a fair sample.
 */
const LWLockSpec lwlock_grid[] = {
    { 16000, 4000, true },
    { 10000, 0 },
    { 16000, 4000 },
    { 40000, 1000 },
    { 2500, 0 },
    { 40000, 4000 },
    { 10000, 1000 },
    { 40000, 4000, true },
    { 40000, 0 },
    { 48000, 16000 },
    { 100000, 4000 },
    { 5000, 1000, true },
    { 100000, 16000, true },
    {},
};

static void
set_value(Configuration *configuration, const char *name, int value)
{
    int index = parameter_find_index(name);
    configuration->values[index] =
        value == parameters[index].stock_value
            ? (ParameterValue){}
            : (ParameterValue){ true, MIN(value, parameters[index].max_value) };
}

void
lwlock_spec_resolve(const LWLockSpec *lwlock_spec, Arch arch, const DelayCosts *costs,
                    Configuration *configuration)
{
    double measured_ns =
        costs->delay_ns[configuration_get_lwlock_delay(configuration, arch) - delays];
    double delay_ns = measured_ns > 0 ? fmax(measured_ns, MIN_DELAY_NS) : USUAL_DELAY_NS;
    int max_delays =
        lwlock_spec->interval_ns ? lock_spec_count_delays(lwlock_spec->interval_ns, delay_ns) : 1;
    int read_count = 0;
    for (int left = lock_spec_count_delays(lwlock_spec->spin_ns, delay_ns),
             step = lwlock_spec->has_backoff ? 1 : max_delays;
         2 * left >= step; step = MIN(2 * step, max_delays)) {
        left -= step;
        read_count++;
    }
    set_value(configuration, LWLOCK_SPIN_COUNT, read_count);
    set_value(configuration, LWLOCK_DELAY_COUNT, max_delays);
    set_value(configuration, LWLOCK_BACKOFF, lwlock_spec->has_backoff);
}
