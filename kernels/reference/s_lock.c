/*
 * s_lock.c - the waiting half of the reference lock: spin, sleep, and learn how long to spin.
 */
#include "postgres.h"

#include "storage/s_lock.h"

#define MIN_SPINS_PER_DELAY 10
#define MAX_SPINS_PER_DELAY 1000
#define NUM_DELAYS 1000
#define MIN_DELAY_USEC 1000L
#define MAX_DELAY_USEC 1000000L

#define SPINS_GAINED_WITHOUT_SLEEP 100

static int spin_limit = DEFAULT_SPINS_PER_DELAY;

static __attribute__((noinline)) void
reference_sleep(SpinDelayStatus *status)
{
    status->spins = 0;
    status->delays++;
    if (status->delays > NUM_DELAYS)
        shim_panic("stuck spinlock");

    long sleep_us = status->cur_delay ? status->cur_delay : MIN_DELAY_USEC;
    pg_usleep(sleep_us);

    /* Each sleep is one to two times the last, until they start over. */
    sleep_us += (long) (2 * (double) sleep_us * shim_random_fraction() + 1) / 2;
    status->cur_delay = (int) (sleep_us <= MAX_DELAY_USEC ? sleep_us : MIN_DELAY_USEC);
}

void
perform_spin_delay(SpinDelayStatus *status)
{
    SPIN_DELAY();
    status->spins++;
    if (status->spins >= spin_limit)
        reference_sleep(status);
}

void
finish_spin_delay(SpinDelayStatus *status)
{
    bool slept = status->cur_delay != 0;
    if (slept && spin_limit > MIN_SPINS_PER_DELAY)
        spin_limit--;
    else if (!slept && spin_limit < MAX_SPINS_PER_DELAY)
        spin_limit = Min(MAX_SPINS_PER_DELAY, spin_limit + SPINS_GAINED_WITHOUT_SLEEP);
}

int
s_lock(volatile slock_t *lock, const char *file, int line, const char *func)
{
    SpinDelayStatus status = { .file = file, .line = line, .func = func };
    while (TAS_SPIN(lock))
        perform_spin_delay(&status);
    finish_spin_delay(&status);
    return status.delays;
}
