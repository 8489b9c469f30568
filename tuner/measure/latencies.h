/*
 * latencies.h - the times of many transactions, in constant space.
 */
#pragma once

#include <glib.h>

/* Each bucket is 1% wider than the last, so these reach from a microsecond to over two hours. */
constexpr int LATENCY_BUCKETS = 2300;

typedef struct {
    double n_succeeded, n_failed;
    double sum_us, sum_of_squares;
    guint32 buckets[LATENCY_BUCKETS];
} Latencies;

void latencies_add(Latencies *latencies, double time_us);
void latencies_merge(Latencies *latencies, const Latencies *more);

/* The time that this share of the transactions kept within; 0 if there are none. */
double latencies_percentile_us(const Latencies *latencies, double share);
double latencies_mean_us(const Latencies *latencies);

/*
 * The mean length of the transaction that is running at a random moment.  Rare
 * slow ones dominate it where they take most of the time, as the plain mean hides.
 */
double latencies_in_flight_us(const Latencies *latencies);
