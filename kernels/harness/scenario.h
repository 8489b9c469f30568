/*
 * scenario.h - what a scenario is given, and what it must keep true.
 *
 * A scenario is compiled once for each candidate, with the candidate's header
 * and flags.  It defines one Statement function, which stands for one
 * transaction of a server's workload.  Its times are those that
 * tests/benchmark/sites.sh measured in that workload.
 */
#pragma once

#include <semaphore.h>
#include <stdbool.h>
#include <stdint.h>

#define LINE_BYTES 128 /* PG_CACHE_LINE_SIZE */
#define MAX_ENTRY_LINES 4
#define PAGE_ROWS 40
#define N_LWLOCKS 8 /* NUM_XLOGINSERT_LOCKS */

typedef struct Worker Worker;

typedef struct {
    volatile uint32_t state;
    volatile uint32_t pins; /* of a page's buffer, whose header holds its lock */
    Worker *first, *last;   /* of those that wait */
} __attribute__((aligned(LINE_BYTES))) LWLock;

/* Locks, and the data under them.  A slice begins with all of it zero. */
typedef struct {
    union { /* a slock_t, or a buffer's state; zero again when the slice ends */
        volatile uint64_t lock;
        volatile uint32_t lock32;
    };
    volatile uint64_t sections; /* counted without atomics, so a broken lock loses counts */
    volatile uint64_t previous;
    volatile uint32_t content_lock; /* of a buffer, on its header's line */
    volatile uint64_t entry[MAX_ENTRY_LINES][8] __attribute__((aligned(64)));
    LWLock lwlocks[N_LWLOCKS];
    LWLock page, mapping;           /* a page's lock, and its partition of the buffer table */
    volatile uint64_t page_changes; /* counted as the sections are */
    volatile uint32_t
        row_lockers[PAGE_ROWS]; /* transactions in progress that have locked each row */
} __attribute__((aligned(LINE_BYTES))) Arena;

struct Worker {
    Arena *hot;       /* that all the workers share */
    Arena *cold;      /* that is mostly its own */
    Arena *neighbour; /* the next worker's cold one */
    const volatile bool *stop;
    unsigned index;
    unsigned lwlock;                 /* the last of several that it got without waiting */
    uint64_t steps;                  /* the unit of throughput */
    uint64_t sections, page_changes; /* what it has added to the arenas' */

    /* Its place on an LWLock's wait list, which other workers change. */
    struct {
        Worker *before, *after;
        uint32_t wants;
        bool listed;
        sem_t semaphore;
    } __attribute__((aligned(LINE_BYTES))) wait;
};

typedef void Statement(Worker *worker);

/* A statement's steps, cut short when the slice ends. */
#define each_step(worker, count)                                                                   \
    for (int step = 0; step < (count) && !*(worker)->stop; step++, (worker)->steps++)

/*
 * Busy work of a calibrated length.  It lives in the harness, so that every
 * candidate runs the very same code.  Thinking is jittered from half to one and
 * a half times the mean, or workers would fall into step.  A hold cannot begin
 * before its input, a value read under the lock, has arrived.
 */
void work_hold(unsigned ns, uint64_t input);
void work_think(unsigned mean_ns);

/*
 * Busy work has few instructions, so a CPU would hide a whole cache miss behind it, as it cannot
 * behind a server's code.  No later instruction starts before all that precede this have finished.
 */
void work_serialize(void);

/* Like pg_usleep(), this gives up the statement when the slice ends. */
void work_wait_for_semaphore(sem_t *semaphore);

/* A backend sleeps between transactions.  Its wake-up can preempt another that holds a lock. */
void work_wait_for_client(void);
