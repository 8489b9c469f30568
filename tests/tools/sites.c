/*
 * sites.c - what a real server does at each of its locks.  It is compiled into the server.
 *
 * SITES_TIME counts acquisitions and times holds, on a clock that stands still
 * inside these hooks.  SITES_LOOK counts the cache lines that a hold writes near
 * its lock, and the processes that wait at once.  The postmaster prints the table
 * as it exits, with the CPU time that its children used.
 */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

#include "sites.h"

#define N_SITES (1 << 19) /* several for each shared buffer */
#define MAX_HELD 64
#define LINE_BYTES 64
#define PAGE_BYTES 4096
#define NEAR_LINES 8 /* on each side of a lock; a pg_stat_statements entry has seven */
#define CALIBRATION_HOLDS 200000
#define MAX_HOLD_NS 20000 /* a longer one lost its CPU, or slept on another lock */

typedef struct {
    const char *lock;
    char kind[16], name[40]; /* copies, as the postmaster lacks some of the backends' libraries */
    uint64_t count, timed_count, lines;
    int64_t hold_ns;
    int waiting, max_waiting;
} Site;

typedef struct {
    Site *site;
    int64_t since_ns;
    char near[(2 * NEAR_LINES + 1) * LINE_BYTES];
} Hold;

int site_mode;
static Site *sites;
static pid_t postmaster;
static Hold holds[MAX_HELD];
static double in_hooks_ns, unseen_ns; /* the second is each hook's cost outside its two readings */

static int64_t
now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000000000 + now.tv_nsec;
}

static void
leave_hook(int64_t entered_ns)
{
    in_hooks_ns += (double) (now_ns() - entered_ns) + unseen_ns;
}

/* Only the lock's own page is sure to be mapped. */
static const char *
near_lines(const char *lock, size_t *bytes)
{
    size_t line = (uintptr_t) lock % PAGE_BYTES / LINE_BYTES, last = PAGE_BYTES / LINE_BYTES - 1;
    size_t before = line < NEAR_LINES ? line : NEAR_LINES;
    size_t after = last - line < NEAR_LINES ? last - line : NEAR_LINES;
    *bytes = (before + 1 + after) * LINE_BYTES;
    return lock - (uintptr_t) lock % LINE_BYTES - before * LINE_BYTES;
}

void *
site_want(const volatile void *lock, const char *kind, const char *name)
{
    int64_t entered_ns = now_ns();
    Site *site = NULL;
    for (uintptr_t slot = (uintptr_t) lock * 0x9e3779b97f4a7c15 >> 40; lock; slot++) {
        site = &sites[slot % N_SITES];
        if (site->lock == NULL) {
            snprintf(site->kind, sizeof site->kind, "%s", kind);
            snprintf(site->name, sizeof site->name, "%s", name);
            site->lock = (const char *) lock;
        }
        if (site->lock == lock && strcmp(site->kind, kind) == 0)
            break;
    }
    int waiting = site ? __sync_add_and_fetch(&site->waiting, 1) : 0;
    if (site && waiting > site->max_waiting)
        site->max_waiting = waiting;
    leave_hook(entered_ns);
    return site;
}

static Hold *
find_hold(const volatile void *lock)
{
    for (Hold *hold = holds; hold < holds + MAX_HELD; hold++)
        if ((hold->site ? hold->site->lock : NULL) == lock)
            return hold;
    return NULL;
}

void
site_held(void *lock_address)
{
    int64_t entered_ns = now_ns();
    Site *site = lock_address;
    __sync_sub_and_fetch(&site->waiting, 1);
    Hold *hold = find_hold(site->lock); /* after a conditional acquisition that failed */
    if (hold || (hold = find_hold(NULL))) {
        hold->site = site;
        hold->since_ns = entered_ns - (int64_t) in_hooks_ns;
        size_t bytes;
        const char *near = near_lines(site->lock, &bytes);
        if (site_mode == SITES_LOOK)
            memcpy(hold->near, near, bytes);
    }
    leave_hook(entered_ns);
}

void
site_release(const volatile void *lock)
{
    int64_t entered_ns = now_ns();
    Hold *hold = lock ? find_hold(lock) : NULL;
    if (hold) {
        Site *site = hold->site;
        hold->site = NULL;
        __sync_fetch_and_add(&site->count, 1);
        int64_t hold_ns = entered_ns - (int64_t) in_hooks_ns - hold->since_ns;
        if (hold_ns < MAX_HOLD_NS) {
            site->timed_count++;
            site->hold_ns += hold_ns;
        }
        size_t bytes;
        const char *near = near_lines(site->lock, &bytes);
        for (size_t at = 0; site_mode == SITES_LOOK && at < bytes; at += LINE_BYTES)
            site->lines += (size_t) (site->lock - (near + at)) < LINE_BYTES ||
                           memcmp(near + at, hold->near + at, LINE_BYTES) != 0;
    }
    leave_hook(entered_ns);
}

static __attribute__((constructor)) void
sites_open(void)
{
    const char *mode = getenv("SITE_MODE");
    if (mode == NULL)
        return;
    postmaster = getpid();
    sites = mmap(NULL, N_SITES * sizeof *sites, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS,
                 -1, 0);
    if (sites == MAP_FAILED)
        abort();

    /* What an empty hold reads is the hooks' own. */
    static int empty;
    Site *site = NULL;
    for (int i = 0; i < CALIBRATION_HOLDS; i++) {
        site_held(site = site_want(&empty, "empty", ""));
        site_release(&empty);
    }
    unseen_ns = (double) site->hold_ns / CALIBRATION_HOLDS;
    site->count = 0;
    site_mode = *mode - '0';
}

static __attribute__((destructor)) void
sites_print(void)
{
    if (getpid() != postmaster)
        return;
    struct rusage used;
    getrusage(RUSAGE_CHILDREN, &used);
    printf("{\"cpu_us\":%ld}\n", (used.ru_utime.tv_sec + used.ru_stime.tv_sec) * 1000000 +
                                     used.ru_utime.tv_usec + used.ru_stime.tv_usec);
    for (const Site *site = sites; site < sites + N_SITES; site++)
        if (site->count)
            printf("{\"kind\":\"%s\",\"name\":\"%s\",\"count\":%lu,\"hold_ns\":%ld,\"lines\":%lu,"
                   "\"waiting\":%d}\n",
                   site->kind, site->name, site->count,
                   (long) ((double) site->hold_ns * (double) site->count /
                           (double) (site->timed_count + !site->timed_count)),
                   site->lines, site->max_waiting);
}
