/*
 * lock.h - one setting of every axis of the spinlock.
 */
#pragma once

#include "probes/cpu/arch.h"
#include "tuner/render/json.h"

/* MAX_SPINS_PER_DELAY, MIN_DELAY_USEC and NUM_DELAYS in PostgreSQL. */
constexpr int STOCK_MAX_SPINS = 1000;
constexpr int STOCK_SLEEP_US = 1000;
constexpr int STOCK_NUM_DELAYS = 1000;

/* A burst must outlast the holder's gap between two acquisitions, or the holder keeps the lock. */
constexpr int BURST_TRIES = 64;

/* A rest halves with each new wait, so it must grow faster than that to follow contention. */
constexpr int BURST_GROWTH = 4;

typedef struct {
    Arch arch;
    const char *name;
    const char *code;
    const char *needs; /* a feature, or NULL */
    bool is_stock;     /* PostgreSQL 18's choice */
    bool is_brief;     /* too short to build a backoff from */
} Delay;

/* Ends with a row that has no name. */
extern const Delay delays[];

/* A NULL `name` gives the architecture's stock delay.  NULL if there is no such row. */
const Delay *delay_find(Arch arch, const char *name);

/* The equal row of delays[], or a lasting copy: a stored profile may outlive its row. */
const Delay *delay_intern(const Delay *value);

constexpr int MAX_DELAYS = 16;

/* In nanoseconds; 0 where nothing was measured. */
typedef struct {
    double try_ns;               /* of a try for a lock that every CPU wants */
    double delay_ns[MAX_DELAYS]; /* alone on a CPU, by position in delays[] */
} DelayCosts;

typedef enum { SHAPE_FIXED, SHAPE_BACKOFF, SHAPE_BURST } Shape;
extern const char *const shape_names[];

typedef struct {
    bool cas;        /* acquire by compare-and-swap, not by swap */
    bool load_first; /* TAS_SPIN looks before it tries */
    const Delay *delay;
    Shape shape;
    int count;       /* of delay instructions between tries: always, or at most */
    int burst_tries; /* between two rests; 0 unless the shape is burst */
    int min_spins, default_spins, max_spins; /* tries before a sleep, which PostgreSQL adapts */
    int sleep_us;                            /* the first sleep */
    int num_delays;
    int burst_growth; /* of the rest, when the lock is still held after one; 0 unless burst */
} Lock;

/* The MAX_SPINS_PER_DELAY with which a waiter spins for about this long before it sleeps. */
int lock_spins_for(const Lock *lock, double spin_ns, double delay_ns, double try_ns);

/* The NUM_DELAYS with which the median time to the "stuck spinlock" PANIC is at least stock's. */
int lock_num_delays_for(int sleep_us);

/* Sets the numbers that follow from the shape, max_spins and sleep_us. */
void lock_complete(Lock *lock);

bool lock_equal(const Lock *a, const Lock *b);
