/*
 * sleepers.h - tell from /proc what a server's sessions are doing, with no connection.
 *
 * A backend's title says whether it is idle or waits for a heavyweight lock.  The
 * system call that it sleeps in tells an LWLock from a spinlock and from a timer.
 */
#pragma once

#include "tuner/inspect/target.h"

typedef enum {
    SLEEP_NONE, /* it runs, or waits for a CPU */
    SLEEP_ON_LOCK,
    SLEEP_ON_LWLOCK,
    SLEEP_ON_SPINLOCK,
    SLEEP_ON_IO,
    SLEEP_ON_LATCH, /* for a timer, its client or another process */
    SLEEP_UNKNOWN,  /* its system call cannot be read, or its title is not kept up to date */
    SLEEP_KIND_COUNT
} SleepKind;

/* Estimates how many active sessions are in each state, from a random sample of the processes. */
void sleepers_count(const Target *target, double counts[SLEEP_KIND_COUNT]);

/* The databases that sessions are connected to, by their titles. */
char **sleepers_list_databases(const Target *target);
