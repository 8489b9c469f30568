/*
 * One race and one verdict, on a simulated benchmark of kernels and a simulated server.
 */
#include <math.h>

#include "tests/unit/add_test.h"
#include "tests/unit/simulation.h"

constexpr int RUNS = 200;
#define UNUSED G_GNUC_UNUSED

static double
better_everywhere(Cell cell UNUSED, bool contended UNUSED, bool far UNUSED)
{
    return 1.15;
}

static void
test_equals_are_not_adopted_on_either_benchmark(void)
{
    for (int in_server = 0; in_server < 2; in_server++)
        g_assert_cmpfloat(simulate_many((World){ ARCH_X86_64, 2, in_server }, RUNS).adopted, <=,
                          0.01);
}

static void
test_the_one_better_candidate_is_found_on_either_benchmark(void)
{
    for (int in_server = 0; in_server < 2; in_server++) {
        Shares shares =
            simulate_many((World){ ARCH_X86_64, 2, in_server, better_everywhere }, RUNS);
        g_assert_cmpfloat(shares.adopted_it, >=, 0.85);
        g_assert_cmpfloat(fabs(shares.covered - 0.95), <, 0.04);
    }
}

static double
better_if_artificial(Cell cell, bool contended UNUSED, bool far UNUSED)
{
    return strv_contains(STRV("saturated", "spinlock-collapse"), cell.scenario) ? 2 : 1;
}

/* Over all the cells it has at least 1.1 times stock's throughput, which would be adopted. */
static void
test_a_gain_under_an_artificial_load_alone_is_not_adopted(void)
{
    for (int in_server = 0; in_server < 2; in_server++) {
        World world = { ARCH_X86_64, 2, in_server, better_if_artificial, .is_specified = true };
        g_assert_cmpfloat(simulate_many(world, 20).adopted, ==, 0);
    }
}

static void
test_with_nothing_contended_stock_is_kept_at_once(void)
{
    World world = { ARCH_AARCH64, 8, .gain = better_if_artificial, .quiet = true };
    Result result = simulate(world, 1);
    g_assert_cmpint(result.verdict, ==, VERDICT_STOCK);
    g_assert_cmpfloat(result.took_s, <, result.budget_s / 4);
}

/* The rival has the best mean in the first cells, so ranking by the mean would pick it. */
static void
test_a_greedy_candidate_does_not_take_the_final(void)
{
    World world = { ARCH_X86_64, 2, .gain = better_everywhere, .has_rival = true };
    g_assert_cmpfloat(simulate_many(world, 40).found_it, >=, 0.8);
}

static void
test_rounds_before_a_crash_do_not_win(void)
{
    Shares shares =
        simulate_many((World){ ARCH_X86_64, 2, true, better_everywhere, .crashes = true }, 10);
    g_assert_cmpfloat(shares.found_it, >, 0.5);
    g_assert_cmpfloat(shares.adopted_it, ==, 0);
}

static double
better_if_near(Cell cell UNUSED, bool contended, bool far)
{
    return !contended ? 1 : far ? 0.8 : 1.6;
}

/* Over all rounds it has 1.27 times stock's throughput in each contended cell. */
static void
test_a_loss_in_one_state_of_the_host_blocks(void)
{
    World world = { ARCH_X86_64, 2, .gain = better_if_near, .is_specified = true,
                    .has_two_states = true };
    g_assert_cmpfloat(simulate_many(world, 20).adopted, ==, 0);
    world.gain = better_everywhere;
    g_assert_cmpfloat(simulate_many(world, 20).adopted, >=, 0.75);
}

static void
test_a_winner_waits_for_a_state_that_the_host_has_left(void)
{
    World world = { ARCH_X86_64, 2, .gain = better_if_near, .has_two_states = true,
                    .leaves_a_state = true };
    Shares shares = simulate_many(world, 5);
    g_assert_cmpfloat(shares.found_it, >, 0.99);
    g_assert_cmpfloat(shares.adopted, ==, 0);
}

static void
test_a_given_budget_is_kept_on_a_host_slower_than_planned(void)
{
    const double budgets_s[] = { 110, 200, 600 };
    for (size_t i = 0; i < G_N_ELEMENTS(budgets_s); i++) {
        Result result =
            simulate((World){ ARCH_X86_64, 2, .max_slowness = 1.6, .budget_s = budgets_s[i] }, 3);
        g_assert_cmpfloat(fabs(result.took_s / result.budget_s - 1), <, 0.1);
        g_assert_cmpint(result.rounds, >=, ADOPTION_ROUNDS);
    }
}

int
main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    ADD_TEST(test_equals_are_not_adopted_on_either_benchmark);
    ADD_TEST(test_the_one_better_candidate_is_found_on_either_benchmark);
    ADD_TEST(test_a_gain_under_an_artificial_load_alone_is_not_adopted);
    ADD_TEST(test_with_nothing_contended_stock_is_kept_at_once);
    ADD_TEST(test_a_greedy_candidate_does_not_take_the_final);
    ADD_TEST(test_rounds_before_a_crash_do_not_win);
    ADD_TEST(test_a_loss_in_one_state_of_the_host_blocks);
    ADD_TEST(test_a_winner_waits_for_a_state_that_the_host_has_left);
    ADD_TEST(test_a_given_budget_is_kept_on_a_host_slower_than_planned);
    return g_test_run();
}
