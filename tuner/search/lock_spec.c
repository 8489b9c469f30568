#include "tuner/search/lock_spec.h"

#include <math.h>

#define LONG_NAME                                                                                  \
    "^([a-z]+)-([a-z]+)(\\d{1,6})(ns)?-(tries|spin)(\\d{1,6})-sleep(\\d{1,4})(-cas)?(-noload)?$"

/* What a name may ask for, beyond what the search tries.  A profile holds no larger count. */
constexpr int MAX_COUNT = 65536;
constexpr int MAX_WAIT_NS = 100000;
constexpr int MAX_SPIN_US = 1000;

LockSpec
lock_spec_get_stock(Arch arch)
{
    return (LockSpec){
        delay_find(arch, NULL),     SHAPE_FIXED,       .count = 1, .tries = STOCK_MAX_SPINS,
        .sleep_us = STOCK_SLEEP_US, .load_first = true
    };
}

char **
lock_spec_list_well_known(Arch arch, char *const *features)
{
    char **names = strv_concat(STRV("load-first", "no-load-first"), NULL);
    for (const Delay *delay = delays; delay->name; delay++)
        if (delay->arch == arch && set_has_all(features, delay->needs))
            strv_add(&names, *delay->code ? delay->name : "no-delay");
    return names;
}

static bool
parse_short(const char *name, Arch arch, LockSpec *lock_spec)
{
    *lock_spec = lock_spec_get_stock(arch);
    if (g_str_equal(name, "load-first") || g_str_equal(name, "no-load-first")) {
        lock_spec->load_first = g_str_equal(name, "load-first");
        return true;
    }

    g_assert(lock_spec->delay != NULL); /* each architecture has a stock delay */

    /* "no-isb" is what the mailing lists call it. */
    g_autofree char *without = g_strconcat("no-", lock_spec->delay->name, NULL);
    bool no_delay = g_str_equal(name, "no-delay") || g_str_equal(name, without);
    lock_spec->delay = delay_find(arch, no_delay ? "none" : name);
    return lock_spec->delay != NULL;
}

bool
lock_spec_parse(const char *name, Arch arch, LockSpec *lock_spec)
{
    enum { DELAY = 1, SHAPE, LENGTH, UNIT, SPIN_LIMIT, AMOUNT, SLEEP, CAS, NO_LOAD, N_PARTS };
    if (parse_short(name, arch, lock_spec))
        return true;
    g_autoptr(GRegex) regex = g_regex_new(LONG_NAME, G_REGEX_RAW | G_REGEX_DOLLAR_ENDONLY, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    if (!g_regex_match(regex, name, 0, &match))
        return false;
    g_auto(GStrv) parts = g_match_info_fetch_all(match);
    while (strv_count(parts) < N_PARTS)
        strv_add(&parts, "");

    int shape = name_index(shape_names, parts[SHAPE]);
    int length = (int) g_ascii_strtoll(parts[LENGTH], NULL, 10);
    int amount = (int) g_ascii_strtoll(parts[AMOUNT], NULL, 10);
    bool in_ns = *parts[UNIT], in_tries = g_str_equal(parts[SPIN_LIMIT], "tries");
    *lock_spec = (LockSpec){ .delay = delay_find(arch, parts[DELAY]),
                             .shape = (Shape) shape,
                             .wait_ns = in_ns ? length : 0,
                             .count = in_ns ? 0 : length,
                             .tries = in_tries ? amount : 0,
                             .spin_us = in_tries ? 0 : amount,
                             .sleep_us = (int) g_ascii_strtoll(parts[SLEEP], NULL, 10),
                             .cas = *parts[CAS],
                             .load_first = !*parts[NO_LOAD] };
    return lock_spec->delay && shape >= 0 &&
           (!lock_spec->delay->is_brief || lock_spec->count == 1) && length >= 1 &&
           length <= (in_ns ? MAX_WAIT_NS : MAX_COUNT) &&
           (in_tries ? amount >= LOCK_SPEC_MIN_TRIES : amount >= 1 && amount <= MAX_SPIN_US) &&
           lock_spec->sleep_us >= LOCK_SPEC_SHORTEST_SLEEP_US &&
           lock_spec->sleep_us <= STOCK_SLEEP_US;
}

const char *
lock_spec_get_name(const LockSpec *lock_spec)
{
    g_autofree char *name = g_strdup_printf(
        "%s-%s%d%s-%s%d-sleep%d%s%s", lock_spec->delay->name, shape_names[lock_spec->shape],
        lock_spec->wait_ns + lock_spec->count, lock_spec->wait_ns ? "ns" : "",
        lock_spec->tries ? "tries" : "spin", lock_spec->tries + lock_spec->spin_us,
        lock_spec->sleep_us, lock_spec->cas ? "-cas" : "", lock_spec->load_first ? "" : "-noload");
    return string_intern(name);
}

bool
lock_spec_needs_costs(const LockSpec *lock_spec)
{
    return lock_spec->wait_ns || lock_spec->spin_us;
}

/*
 * A cost varies by a few percent from run to run.  So counts are rounded to steps
 * of a fifth, and a second run or a second host of one type usually agrees.
 */
int
lock_spec_count_delays(int wait_ns, double delay_ns)
{
    const double steps_per_doubling = 4;
    double steps = round(steps_per_doubling * log2(wait_ns / delay_ns));
    return (int) CLAMP(round(exp2(steps / steps_per_doubling)), 1, MAX_COUNT);
}

/* Before they are measured, as in a dry run, a try and a delay cost a nanosecond. */
Lock
lock_spec_resolve(const LockSpec *lock_spec, const DelayCosts *costs)
{
    double delay_ns =
        *lock_spec->delay->code ? fmax(costs->delay_ns[lock_spec->delay - delays], 1) : 0;
    Lock lock = { .cas = lock_spec->cas,
                  .load_first = lock_spec->load_first,
                  .delay = lock_spec->delay,
                  .shape = lock_spec->shape,
                  .count = lock_spec->wait_ns ? lock_spec_count_delays(lock_spec->wait_ns, delay_ns)
                                              : lock_spec->count,
                  .max_spins = lock_spec->tries,
                  .sleep_us = lock_spec->sleep_us };
    if (lock_spec->spin_us)
        lock.max_spins =
            lock_spins_for(&lock, 1000.0 * lock_spec->spin_us, delay_ns, fmax(costs->try_ns, 1));
    lock_complete(&lock);
    return lock;
}
