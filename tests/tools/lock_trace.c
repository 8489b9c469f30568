/*
 * lock_trace.c - watch an s_lock.c from outside, on a clock that only sleeps move.
 *
 * "lock_trace" prints how it spins, sleeps and adapts.  "lock_trace stuck" prints
 * the median time, in seconds, until it gives up on a lock that is never freed.
 */
#include "postgres.h"

#include <setjmp.h>
#include <stdio.h>

#include "storage/s_lock.h"

#define STUCK_TRIALS 2001

static volatile slock_t lock;
static long n_sleeps, free_at_sleep, last_sleep_us, slept_us;
static jmp_buf panic;

void
pg_usleep(long microseconds)
{
    last_sleep_us = microseconds;
    slept_us += microseconds;
    if (++n_sleeps == free_at_sleep)
        lock = 0;
}

double
shim_random_fraction(void)
{
    return drand48();
}

void
shim_panic(const char *message __attribute__((unused)))
{
    longjmp(panic, 1);
}

static void
wait_until_freed(long sleeps)
{
    n_sleeps = slept_us = 0;
    free_at_sleep = sleeps;
    lock = 1;
    if (setjmp(panic) == 0)
        printf("s_lock reports %d sleeps\n", S_LOCK(&lock));
}

static void
trace_wait(int sleeps)
{
    SpinDelayStatus status;
    init_local_spin_delay(&status);
    n_sleeps = free_at_sleep = 0;
    for (long spins = 1, seen = 0; n_sleeps < sleeps; spins++) {
        perform_spin_delay(&status);
        if (n_sleeps > seen) {
            printf("after %ld spins, sleeps %ld us\n", spins, last_sleep_us);
            seen = n_sleeps;
            spins = 0;
        }
    }
    finish_spin_delay(&status);
}

static int
compare_times(const void *a, const void *b)
{
    return (*(const long *) a > *(const long *) b) - (*(const long *) a < *(const long *) b);
}

int
main(int argc, char **argv __attribute__((unused)))
{
    srand48(1);
    if (argc > 1) {
        static long times_us[STUCK_TRIALS];
        for (int i = 0; i < STUCK_TRIALS; i++) {
            wait_until_freed(-1);
            times_us[i] = slept_us;
        }
        qsort(times_us, STUCK_TRIALS, sizeof *times_us, compare_times);
        long median_us = times_us[STUCK_TRIALS / 2];
        printf("%.1f\n", (double) median_us / 1e6);
        return 0;
    }

    trace_wait(60); /* the sleeps grow, and start over */
    for (int i = 0; i < 120; i++)
        trace_wait(1); /* the spins fall to their floor */
    for (int i = 0; i < 30; i++)
        trace_wait(i % 2); /* and rise to their ceiling */
    wait_until_freed(3);
    wait_until_freed(-1);
    printf("stuck after %ld sleeps; a lock has %zu bytes\n", n_sleeps, sizeof lock);
    return 0;
}
