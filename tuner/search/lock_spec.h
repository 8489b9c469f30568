/*
 * lock_spec.h - a lock as its name gives it, with times still to be turned into counts.  No I/O.
 *
 *   DELAY-SHAPE-PATIENCE-sleepMICROSECONDS[-cas][-noload]
 *
 * as in "pause-fixed4000ns-tries10-sleep100".  The shape has a length in "ns" or
 * a bare count of delay instructions.  The spin limit is "triesN", or "spinN" for
 * as many tries as take N microseconds.  The well-known setups have short names.
 */
#pragma once

#include "tuner/profile/lock.h"

/* Longer waits between tries than this are better spent asleep. */
constexpr int LOCK_SPEC_LONGEST_WAIT_NS = 20000;
constexpr int LOCK_SPEC_MIN_TRIES = 2;

/* The kernel's timer slack makes any shorter sleep this long. */
constexpr int LOCK_SPEC_SHORTEST_SLEEP_US = 50;

typedef struct {
    const Delay *delay;
    Shape shape;
    int wait_ns, count; /* between tries: always, or at most.  One of the two is 0. */
    int tries, spin_us; /* before a sleep.  One of the two is 0. */
    int sleep_us;
    bool cas, load_first;
} LockSpec;

/* Release 18's lock. */
LockSpec lock_spec_get_stock(Arch arch);

/* The names of release 18's lock with one axis set, on a CPU with these features. */
char **lock_spec_list_well_known(Arch arch, char *const *features);

/* False for a name that is no lock of this architecture, or is out of bounds. */
bool lock_spec_parse(const char *name, Arch arch, LockSpec *lock_spec);

/* The long form, interned. */
const char *lock_spec_get_name(const LockSpec *lock_spec);

/* About how many delays of `delay_ns` take `wait_ns`; at least 1. */
int lock_spec_count_delays(int wait_ns, double delay_ns);

bool lock_spec_needs_costs(const LockSpec *lock_spec);
Lock lock_spec_resolve(const LockSpec *lock_spec, const DelayCosts *costs);
