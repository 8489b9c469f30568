#include "worker_stats.h"

#define TAIL_SHARE 0.001
#define HALF_A_WORKER 0.5

#define LESSER(a, b) ((a) < (b) ? (a) : (b))
#define GREATER(a, b) ((a) > (b) ? (a) : (b))

static unsigned
bucket_of(uint64_t ns)
{
    unsigned shift = 63 - BUCKET_BITS - (unsigned) __builtin_clzll(ns | 1 << BUCKET_BITS);
    return (shift << BUCKET_BITS) + (unsigned) (ns >> shift);
}

static double
bucket_middle_ns(unsigned bucket)
{
    unsigned shift = GREATER(bucket >> BUCKET_BITS, 1) - 1;
    return (bucket - (shift << BUCKET_BITS) + 0.5) * (double) (1ULL << shift);
}

void
worker_stats_record_statement(WorkerStats *stats, const Window *window, uint64_t to_ns,
                              uint64_t steps)
{
    uint64_t from_ns = stats->end_ns;
    double made = (double) (steps - stats->steps);
    stats->end_ns = to_ns;
    stats->steps = steps;
    if (to_ns <= window->start_ns)
        return;
    stats->durations[bucket_of(to_ns - from_ns)]++;
    stats->n_durations++;
    if (from_ns >= window->start_ns && to_ns <= window->stop_ns)
        stats->steps_within += made;
    else
        stats->steps_within +=
            made * (double) (LESSER(to_ns, window->stop_ns) - GREATER(from_ns, window->start_ns)) /
            (double) (to_ns - from_ns);
}

/*
 * Each worker weighs the same.  Were statements pooled, a starved worker would
 * add one slow statement to the holder's thousands, and a lock would improve
 * its tail by shutting its rivals out.  However many there are, one that is
 * starved sets the tail.  How many are starved shows in the fairness.
 */
static double
tail_ns(const WorkerStats *all_stats, unsigned n_workers)
{
    double shares[N_BUCKETS] = { 0 };
    for (const WorkerStats *stats = all_stats; stats < all_stats + n_workers; stats++)
        for (unsigned bucket = 0; stats->n_durations && bucket < N_BUCKETS; bucket++)
            if (stats->durations[bucket])
                shares[bucket] += (double) stats->durations[bucket] / stats->n_durations;

    unsigned bucket = N_BUCKETS - 1;
    double allowed = LESSER(TAIL_SHARE * n_workers, HALF_A_WORKER);
    for (double above = shares[bucket]; bucket > 0 && above <= allowed;)
        above += shares[--bucket];
    return bucket_middle_ns(bucket);
}

/*
 * A CPU's time went to our workers, to idling, or to something else: another
 * process, the hypervisor or a quota.  It idles only while all its workers
 * sleep or are done, so no longer than the one that did so least.  The rest is
 * lost, and knowing it takes no look at the result.
 */
static double
lost_share(const WorkerStats *all_stats, unsigned n_workers, unsigned cpu, unsigned n_cpus,
           const Window *window)
{
    uint64_t begin_ns = window->start_ns, end_ns = 0, used_ns = 0, idle_ns = UINT64_MAX;
    for (unsigned worker = cpu; worker < n_workers; worker += n_cpus) {
        begin_ns = LESSER(begin_ns,
                          all_stats[worker].begin_ns); /* waking late only shortens the warm-up */
        end_ns = GREATER(end_ns, all_stats[worker].end_ns);
    }
    for (unsigned worker = cpu; worker < n_workers; worker += n_cpus) {
        used_ns += all_stats[worker].cpu_ns;
        idle_ns = LESSER(idle_ns, all_stats[worker].slept_ns + end_ns - all_stats[worker].end_ns);
    }
    return 1 - (double) (used_ns + idle_ns) / (double) (end_ns - begin_ns);
}

void
worker_stats_sum(const WorkerStats *all_stats, unsigned n_workers, unsigned n_cpus,
                 const Window *window, SliceResult *result)
{
    double sum = 0, squares = 0;
    *result = (SliceResult){ .tail_ns = tail_ns(all_stats, n_workers) };
    for (const WorkerStats *stats = all_stats; stats < all_stats + n_workers; stats++) {
        sum += stats->steps_within;
        squares += stats->steps_within * stats->steps_within;
        result->steps += stats->steps;
        result->cpu_ns += (double) stats->cpu_ns;
    }
    result->cpu_ns /= (double) GREATER(result->steps, 1);
    result->throughput = sum * 1e9 / (double) (window->stop_ns - window->start_ns);
    result->fairness = squares > 0 ? sum * sum / (n_workers * squares) : 0;

    /* The mean, not the worst: on a large host some agent is always awake on some CPU. */
    unsigned n_used = LESSER(n_cpus, n_workers);
    for (unsigned cpu = 0; cpu < n_used; cpu++) {
        double lost = lost_share(all_stats, n_workers, cpu, n_cpus, window);
        result->lost_share += GREATER(lost, 0) / n_used;
    }
}
