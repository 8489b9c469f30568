/*
 * postgres.h - just enough of PostgreSQL's for its s_lock.c to compile alone.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>

#define HAVE_SPINLOCKS 1
#define HAVE_GCC__SYNC_INT32_TAS 1

typedef uint32_t uint32;
typedef uint64_t uint64;

#define PGDLLIMPORT
#define PG_FUNCNAME_MACRO __func__
#define Assert(condition) ((void) 0)
#define likely(condition) __builtin_expect((condition) != 0, 1)
#define unlikely(condition) __builtin_expect((condition) != 0, 0)
#define Min(a, b) ((a) < (b) ? (a) : (b))
#define Max(a, b) ((a) > (b) ? (a) : (b))

void pg_usleep(long microseconds);
double shim_random_fraction(void);
__attribute__((noreturn)) void shim_panic(const char *message);

#define elog(level, format, ...) shim_panic(format)
#define pg_prng_double(state) shim_random_fraction()
#define pgstat_report_wait_start(event) ((void) 0)
#define pgstat_report_wait_end() ((void) 0)

/* Releases before 15 draw from random(). */
#define MAX_RANDOM_VALUE 0x7fffffff
