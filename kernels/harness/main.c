/*
 * main.c - read a plan, run its slices, and measure disturbed ones again.
 *
 * The program reads a plan, does what each line says, and answers the last four:
 *
 *   cpu NUMBER | loops_per_us RATE | retry_us TIME | hang_us TIME | seed NUMBER
 *   slice ENTRY WORKERS WARM_US LENGTH_US APART
 *                    slice THROUGHPUT TAIL_NS FAIRNESS LOST_SHARE DISTURBED RETRIES CPU_NS,
 *                    or "broken"
 *   latency          latency NS, for a cache line to pass between the first two CPUs
 *   try              delay try NS, for a try at a lock that all the CPUs want
 *   calibrate        loops_per_us RATE, and a "delay NAME NS" for each delay
 */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cache_line.h"
#include "entries.h"
#include "fatal.h"
#include "lost_share.h"
#include "work.h"
#include "worker_pool.h"

#define MAX_RETRIES 3

/* The first step finds its lock free.  The second shows that the lock can pass on. */
#define MIN_STEPS 2
#define STRETCH 4

static double retry_left_us, hang_us;

/* A very slow lock gets a longer slice, and one that gets nowhere in the longest has hung. */
static void
run_until_progress(Turn turn, SliceResult *result)
{
    for (worker_pool_run(&turn, result); result->steps < MIN_STEPS;
         worker_pool_run(&turn, result)) {
        if (turn.length_us > hang_us / 2)
            worker_pool_exit_hung();
        turn.length_us *= STRETCH;
    }
}

/* Of several tries the least disturbed is kept, never the best result. */
static void
run_slice(Turn turn)
{
    SliceResult result, again;
    int retries = 0;
    run_until_progress(turn, &result);
    for (; !result.broken && result.lost_share > RETRY_LOST_SHARE && retry_left_us > 0 &&
           retries < MAX_RETRIES;
         retries++) {
        retry_left_us -= turn.warm_us + turn.length_us;
        run_until_progress(turn, &again);
        if (again.broken || again.lost_share < result.lost_share)
            result = again;
    }
    if (result.broken)
        puts("broken");
    else
        printf("slice %.1f %.1f %.4f %.4f %d %d %.3f\n", result.throughput, result.tail_ns,
               result.fairness, result.lost_share, result.lost_share > DISTURBED_LOST_SHARE,
               retries, result.cpu_ns);
}

static void
run_command(const char *command, const double *numbers)
{
    errno = EINVAL;
    if (strcmp(command, "cpu") == 0)
        worker_pool_add_cpu((unsigned) numbers[0]);
    else if (strcmp(command, "loops_per_us") == 0)
        work_set_rate(numbers[0]);
    else if (strcmp(command, "retry_us") == 0)
        retry_left_us = numbers[0];
    else if (strcmp(command, "hang_us") == 0)
        worker_pool_set_timeout((unsigned) (hang_us = numbers[0]));
    else if (strcmp(command, "seed") == 0)
        srandom((unsigned) numbers[0]);
    else if (strcmp(command, "calibrate") == 0)
        work_calibrate();
    else if (strcmp(command, "try") == 0)
        printf("delay try %.3f\n", cache_line_measure_try_ns());
    else if (strcmp(command, "latency") == 0)
        printf("latency %.1f\n", cache_line_measure_latency_ns());
    else if (strcmp(command, "slice") == 0 && numbers[0] < n_entries)
        run_slice((Turn){ entries[(unsigned) numbers[0]], (unsigned) numbers[1],
                          (unsigned) numbers[2], (unsigned) numbers[3], numbers[4] != 0 });
    else
        exit_with_errno("the plan has a bad line");
    fflush(stdout);
}

int
main(int argc, char **argv)
{
    enum { MAX_NUMBERS = 5 };
    FILE *plan = fopen(argc > 1 ? argv[1] : "", "r");
    if (plan == NULL)
        exit_with_errno("cannot open the plan");
    for (char line[256]; fgets(line, sizeof line - 1, plan);) {
        char *rest = line + strcspn(line, " \n");
        double numbers[MAX_NUMBERS];
        *rest++ = '\0';
        for (int i = 0; i < MAX_NUMBERS; i++)
            numbers[i] = strtod(rest, &rest);
        run_command(line, numbers);
    }
    worker_pool_stop();
    fclose(plan);
    return 0;
}
