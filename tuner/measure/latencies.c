#include "tuner/measure/latencies.h"

#include <math.h>

constexpr double BUCKET_LOG_WIDTH = 0.01;

void
latencies_add(Latencies *latencies, double time_us)
{
    long bucket = lround(log(fmax(time_us, 1)) / BUCKET_LOG_WIDTH);
    latencies->buckets[MIN(bucket, LATENCY_BUCKETS - 1)]++;
    latencies->n_succeeded++;
    latencies->sum_us += time_us;
    latencies->sum_of_squares += time_us * time_us;
}

void
latencies_merge(Latencies *latencies, const Latencies *more)
{
    for (int i = 0; i < LATENCY_BUCKETS; i++)
        latencies->buckets[i] += more->buckets[i];
    latencies->n_succeeded += more->n_succeeded;
    latencies->n_failed += more->n_failed;
    latencies->sum_us += more->sum_us;
    latencies->sum_of_squares += more->sum_of_squares;
}

double
latencies_percentile_us(const Latencies *latencies, double share)
{
    double seen = 0;
    for (int i = 0; i < LATENCY_BUCKETS; i++) {
        seen += latencies->buckets[i];
        if (seen > 0 && seen >= share * latencies->n_succeeded)
            return exp(i * BUCKET_LOG_WIDTH);
    }
    return 0;
}

double
latencies_mean_us(const Latencies *latencies)
{
    return latencies->sum_us / fmax(latencies->n_succeeded, 1);
}

double
latencies_in_flight_us(const Latencies *latencies)
{
    return latencies->sum_of_squares / fmax(latencies->sum_us, 1);
}
