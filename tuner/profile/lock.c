#include "tuner/profile/lock.h"

#include <gsl/gsl_sort_double.h>
#include <gsl/gsl_statistics_double.h>

/* MIN_SPINS_PER_DELAY, DEFAULT_SPINS_PER_DELAY and MAX_DELAY_USEC in PostgreSQL. */
constexpr int STOCK_MIN_SPINS = 10;
constexpr int STOCK_DEFAULT_SPINS = 100;
constexpr double LONGEST_SLEEP_US = 1e6;

/* The most that a profile may hold: about a millisecond even with no delay. */
constexpr int MAX_SPINS = 1000000;

/* Simulated waits: enough for a steady median, and odd so that it is one of them. */
constexpr int STUCK_TRIALS = 301;

/* Covers the simulation's error, and the time that stock spends spinning between its sleeps. */
constexpr double STUCK_MARGIN = 1.01;

/* sb is written as a number, so that no assembler needs a flag for it. */
const Delay delays[] = {
    { .arch = ARCH_AARCH64, .name = "isb", .code = "isb", .is_stock = true },
    { .arch = ARCH_AARCH64, .name = "sb", .code = ".inst 0xd50330ff", .needs = "sb" },
    { .arch = ARCH_AARCH64, .name = "yield", .code = "yield", .is_brief = true },
    { .arch = ARCH_AARCH64, .name = "none", .code = "", .is_brief = true },
    { .arch = ARCH_X86_64, .name = "pause", .code = "pause", .is_stock = true },
    { .arch = ARCH_X86_64, .name = "none", .code = "", .is_brief = true },
    { .name = NULL },
};

const char *const shape_names[] = { "fixed", "backoff", "burst", NULL };

/* The delays after a failed try, under heavy contention. */
static int
delays_after(const Lock *lock, int spins)
{
    if (lock->shape == SHAPE_BACKOFF)
        return MIN(1 << MIN(spins, 30), lock->count);
    if (lock->shape == SHAPE_BURST && spins % BURST_TRIES != 0)
        return 0;
    return lock->count;
}

int
lock_spins_for(const Lock *lock, double spin_ns, double delay_ns, double try_ns)
{
    int spins = 0;
    for (double spent_ns = 0; spent_ns < spin_ns && spins < MAX_SPINS - BURST_TRIES; spins++)
        spent_ns += try_ns + delay_ns * delays_after(lock, spins);
    if (lock->shape == SHAPE_BURST) /* a rest is wasted without its burst */
        return (spins + BURST_TRIES - 1) / BURST_TRIES * BURST_TRIES;

    /* Two digits: the costs are not known better, and a second run should agree. */
    int unit = 1;
    while (spins / unit >= 100)
        unit *= 10;
    return MAX(spins / unit * unit, 2);
}

/* Adds one sleep to each of many simulated waits, and returns the median time so far. */
static double
sleep_once_more(double *next_us, double *total_us, int first_us, GRand *random)
{
    double sorted[STUCK_TRIALS];
    for (int i = 0; i < STUCK_TRIALS; i++) {
        if (next_us[i] == 0 || next_us[i] > LONGEST_SLEEP_US)
            next_us[i] = first_us;
        sorted[i] = total_us[i] += next_us[i];
        next_us[i] *= 1 + g_rand_double(random);
    }
    return gsl_stats_median(sorted, 1, STUCK_TRIALS);
}

int
lock_num_delays_for(int sleep_us)
{
    static int known[STOCK_SLEEP_US];
    if (sleep_us >= STOCK_SLEEP_US)
        return STOCK_NUM_DELAYS;
    if (known[sleep_us])
        return known[sleep_us];

    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    double stock[2][STUCK_TRIALS] = {}, tuned[2][STUCK_TRIALS] = {}, stock_us = 0;
    for (int i = 0; i < STOCK_NUM_DELAYS; i++)
        stock_us = sleep_once_more(stock[0], stock[1], STOCK_SLEEP_US, random);
    int count = 1;
    while (sleep_once_more(tuned[0], tuned[1], sleep_us, random) < stock_us * STUCK_MARGIN)
        count++;
    return known[sleep_us] = count;
}

void
lock_complete(Lock *lock)
{
    lock->burst_tries = lock->shape == SHAPE_BURST ? BURST_TRIES : 0;
    lock->burst_growth = lock->shape == SHAPE_BURST ? BURST_GROWTH : 0;
    lock->min_spins = MIN(lock->max_spins, STOCK_MIN_SPINS);
    lock->default_spins = MIN(lock->max_spins, STOCK_DEFAULT_SPINS);
    lock->num_delays = lock_num_delays_for(lock->sleep_us);
}

const Delay *
delay_find(Arch arch, const char *name)
{
    for (const Delay *delay = delays; delay->name; delay++)
        if (delay->arch == arch && (name ? g_str_equal(delay->name, name) : delay->is_stock))
            return delay;
    return NULL;
}

static bool
delay_equal(const Delay *a, const Delay *b)
{
    return a->arch == b->arch && g_str_equal(a->name, b->name) && g_str_equal(a->code, b->code) &&
           g_strcmp0(a->needs, b->needs) == 0;
}

const Delay *
delay_intern(const Delay *value)
{
    static GSList *unlisted;
    for (const Delay *delay = delays; delay->name; delay++)
        if (delay_equal(delay, value))
            return delay;
    for (const GSList *item = unlisted; item; item = item->next)
        if (delay_equal(item->data, value))
            return item->data;

    Delay *copy = g_new(Delay, 1);
    *copy = (Delay){ .arch = value->arch,
                     .name = g_strdup(value->name),
                     .code = g_strdup(value->code),
                     .needs = g_strdup(value->needs) };
    unlisted = g_slist_prepend(unlisted, copy);
    return copy;
}

bool
lock_equal(const Lock *a, const Lock *b)
{
    return a->cas == b->cas && a->load_first == b->load_first && delay_equal(a->delay, b->delay) &&
           a->shape == b->shape && a->count == b->count && a->burst_tries == b->burst_tries &&
           a->burst_growth == b->burst_growth && a->min_spins == b->min_spins &&
           a->default_spins == b->default_spins && a->max_spins == b->max_spins &&
           a->sleep_us == b->sleep_us && a->num_delays == b->num_delays;
}
