#include <glib.h>
#include <math.h>

#include "kernels/harness/lost_share.h"
#include "kernels/harness/worker_stats.h"
#include "tests/unit/add_test.h"

constexpr int STEPS = 100;
constexpr int MANY = 1024;

static const Window window = { .start_ns = 1000000, .stop_ns = 11000000 };

static void
fill_stats(WorkerStats *stats, uint64_t statement_ns, uint64_t cpu_ns, uint64_t asleep_ns)
{
    *stats = (WorkerStats){ .cpu_ns = cpu_ns, .slept_ns = asleep_ns };
    while (stats->end_ns < window.stop_ns)
        worker_stats_record_statement(stats, &window, stats->end_ns + statement_ns,
                                      stats->steps + STEPS);
}

static void
test_straddling_statements_count_in_part(void)
{
    static WorkerStats stats;
    SliceResult result;
    fill_stats(&stats, 3000000, 12000000, 0);
    worker_stats_sum(&stats, 1, 1, &window, &result);
    g_assert_cmpfloat(fabs(result.throughput * 0.003 / STEPS - 1), <, 1e-9);
    g_assert_cmpfloat(fabs(result.tail_ns / 3000000 - 1), <, 0.02);
}

/* The starved worker's one statement is under 0.1% of all statements. */
static void
test_starving_a_worker_shows_in_the_tail(void)
{
    static WorkerStats all_stats[2];
    SliceResult result;
    fill_stats(&all_stats[0], 2000, 11000000, 0);
    fill_stats(&all_stats[1], 11000000, 100000, 10900000);
    worker_stats_sum(all_stats, 2, 2, &window, &result);
    g_assert_cmpfloat(result.tail_ns, >, 1e7);
    g_assert_cmpfloat(fabs(result.fairness - 0.5), <, 0.01);
    g_assert_cmpfloat(result.lost_share, <, 0.01); /* its own sleep is not interference */
}

static void
test_time_taken_by_others_is_lost(void)
{
    static WorkerStats all_stats[4];
    SliceResult result;
    for (int i = 0; i < 4; i++)
        fill_stats(&all_stats[i], 1000, i % 2 ? 4400000 : 5500000, 0);
    worker_stats_sum(all_stats, 4, 2, &window, &result);
    g_assert_cmpfloat(fabs(result.lost_share - 0.1), <, 1e-9);
}

static SliceResult
sum_of(unsigned n_workers, unsigned n_starved, uint64_t first_lost_ns)
{
    static WorkerStats all_stats[MANY];
    for (unsigned i = 0; i < n_workers; i++)
        fill_stats(&all_stats[i], i < n_starved ? 11000000 : 100000,
                   11000000 - (i ? 0 : first_lost_ns), 0);
    SliceResult result;
    worker_stats_sum(all_stats, n_workers, n_workers, &window, &result);
    return result;
}

/* The tail shows the first starved worker and is then blind.  The fairness counts them. */
static void
test_starvation_shows_at_any_worker_count(void)
{
    g_assert_cmpfloat(sum_of(MANY, 1, 0).tail_ns / sum_of(MANY, 0, 0).tail_ns, >, 100);
    g_assert_cmpfloat(sum_of(192, 191, 0).fairness / sum_of(192, 1, 0).fairness, <, 0.05);
}

static void
test_an_agent_on_one_of_many_cpus_spoils_nothing(void)
{
    g_assert_cmpfloat(sum_of(192, 0, 3000000).lost_share, <, RETRY_LOST_SHARE);
    g_assert_cmpfloat(sum_of(2, 0, 3000000).lost_share, >, DISTURBED_LOST_SHARE);
}

int
main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    ADD_TEST(test_straddling_statements_count_in_part);
    ADD_TEST(test_starving_a_worker_shows_in_the_tail);
    ADD_TEST(test_time_taken_by_others_is_lost);
    ADD_TEST(test_starvation_shows_at_any_worker_count);
    ADD_TEST(test_an_agent_on_one_of_many_cpus_spoils_nothing);
    return g_test_run();
}
