/*
 * sleep.c - the ways that a worker waits without a CPU.
 */
#include <errno.h>
#include <time.h>

#include "clock.h"
#include "postgres.h"
#include "scenario.h"
#include "sleep.h"

#define NS_PER_S 1000000000

/* A wake-up that is later than this was kept waiting by something else. */
#define WAKE_ALLOWANCE_NS 250000

/* The timer's slack makes any shorter sleep about as long as a local client's round trip. */
#define CLIENT_US 1

Sleeps sleeps;

static struct timespec
make_timespec(uint64_t ns)
{
    return (struct timespec){ (time_t) (ns / NS_PER_S), (long) (ns % NS_PER_S) };
}

void
sleep_until(uint64_t ns)
{
    struct timespec until = make_timespec(ns);
    while (clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &until, NULL) == EINTR)
        continue;
}

static void
note_sleep(uint64_t from_ns, uint64_t due_ns)
{
    uint64_t now_ns = clock_ns(), latest_ns = Max(due_ns, from_ns) + WAKE_ALLOWANCE_NS;
    sleeps.slept_ns += Min(now_ns, latest_ns) - from_ns;
    if (now_ns >= sleeps.until_ns)
        longjmp(sleeps.give_up, 1);
}

void
pg_usleep(long microseconds)
{
    uint64_t from_ns = clock_ns();
    uint64_t due_ns = Min(from_ns + (uint64_t) microseconds * 1000, sleeps.until_ns);
    sleep_until(due_ns);
    note_sleep(from_ns, due_ns);
}

/* sem_clockwait() would need no conversion to the real-time clock, but older C libraries lack it.
 */
void
work_wait_for_semaphore(sem_t *semaphore)
{
    for (int status = -1; status != 0;) {
        struct timespec now;
        uint64_t from_ns = clock_ns();
        clock_gettime(CLOCK_REALTIME, &now);
        struct timespec until =
            make_timespec((uint64_t) now.tv_sec * NS_PER_S + (uint64_t) now.tv_nsec +
                          Max(sleeps.until_ns, from_ns) - from_ns);
        status = sem_timedwait(semaphore, &until);
        note_sleep(from_ns, sleeps.until_ns);
    }
}

void
work_wait_for_client(void)
{
    pg_usleep(CLIENT_US);
}
