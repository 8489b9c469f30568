/*
 * Simulated hosts of 64 to 192 Arm cores.  "-m slow" runs each case ten times as often.
 */
#include "tests/unit/add_test.h"
#include "tests/unit/simulation.h"

#define RUNS (g_test_slow() ? 200 : 20)
#define UNUSED G_GNUC_UNUSED

static const int sizes[] = { 64, 96, 192 };

static World
hard_world(int n_cpus)
{
    return (World){ ARCH_AARCH64, n_cpus, .noisy = true, .background = 0.01, .max_slowness = 3 };
}

static void
test_equals_are_not_adopted(void)
{
    for (size_t i = 0; i < G_N_ELEMENTS(sizes); i++)
        g_assert_cmpfloat(simulate_many(hard_world(sizes[i]), RUNS).adopted, <=, 0.01);
}

/* It is not among the first three scenarios, which a race could stop at. */
static double
better_in_one_scenario(Cell cell, bool contended, bool far UNUSED)
{
    return contended && g_str_equal(cell.scenario, "mixed") ? 1.3 : 1;
}

static void
test_a_gain_in_one_scenario_is_found(void)
{
    double power = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(sizes); i++) {
        World world = hard_world(sizes[i]);
        world.gain = better_in_one_scenario;
        double adopted = simulate_many(world, RUNS).adopted_it;
        g_assert_true(adopted >= 0.85 || !g_test_slow());
        power += adopted / G_N_ELEMENTS(sizes);
    }
    g_assert_cmpfloat(power, >=, 0.85);
}

static double
better_in_sequence(Cell cell, bool contended, bool far UNUSED)
{
    return contended && g_str_equal(cell.scenario, "sequence") ? 1.5 : 1;
}

/* Only "mixed" gains there, whose ranking of LWLock spins no server has confirmed. */
static void
test_an_lwlock_spin_is_adopted_only_through_its_own_scenarios(void)
{
    World world = hard_world(64);
    world.is_lwlock_spin = true;
    world.gain = better_in_sequence;
    g_assert_cmpfloat(simulate_many(world, RUNS / 2).adopted_it, >=, 0.85);
    world.gain = better_in_one_scenario;
    world.is_specified = true;
    g_assert_cmpfloat(simulate_many(world, RUNS / 2).adopted, <=, 0.01);
}

static void
test_five_minutes_give_a_verdict_on_any_host(void)
{
    const int all_sizes[] = { 2, 4, 8, 16, 64, 96, 192 };
    for (size_t i = 0; i < G_N_ELEMENTS(all_sizes); i++) {
        Result result = simulate(
            (World){ ARCH_AARCH64, all_sizes[i], .gain = better_in_one_scenario, .budget_s = 280 },
            1);
        g_test_message("%d CPUs: %.0f s, %d rounds", all_sizes[i], result.took_s, result.rounds);
        g_assert_cmpfloat(result.took_s, <=, 300);
        g_assert_true(result.timed_known && result.rounds >= ADOPTION_ROUNDS);
    }
}

/* As published for a stress test with no ISB on 64 cores of Graviton3. */
static double
graviton3(Cell cell, bool contended UNUSED, bool far UNUSED)
{
    static const double by_doubling[] = { 0.94, 1.00, 0.92, 0.88, 0.86, 1.78, 3.93, 6.65, 8.76 };
    bool is_stress = strv_contains(STRV("saturated", "wal-insert"), cell.scenario);
    return is_stress ? by_doubling[g_bit_nth_msf((gulong) cell.workers, -1)] : 1;
}

static void
test_graviton3_drops_isb_only_above_its_crossover(void)
{
    World world = { ARCH_AARCH64, 64, .gain = graviton3, .name = "no-delay" };
    for (unsigned long seed = 1; seed <= 5; seed++) {
        Result result = simulate(world, seed);
        g_assert_cmpint(result.verdict, !=, VERDICT_TUNED);
    }
    g_autoptr(GArray) all = g_array_append_vals(g_array_new(false, false, sizeof(int)),
                                                (int[]){ 1, 2, 8, 16, 32, 64, 256 }, 7);
    world.workers = all;
    int crossover_count = 0; /* five noisy rounds do not always show the loss at 16 workers */
    for (unsigned long seed = 1; seed <= 5; seed++) {
        Result result = simulate(world, seed);
        g_assert_cmpint(result.verdict, !=, VERDICT_TUNED);
        crossover_count += result.loses_at == 16 && result.wins_from == 32;
    }
    g_assert_cmpint(crossover_count, >=, 3);
    g_array_remove_range(all, 0, 4);
    g_assert_cmpfloat(simulate_many(world, 5).adopted_it, >, 0.99);
}

/* With the plain load first, 64 cores of Yitian 710 went from 295,000 to 865,000 tps. */
static double
yitian(Cell cell, bool contended, bool far UNUSED)
{
    return contended && cell.workers >= 64 && g_str_equal(cell.scenario, "stat-entry") ? 2.93 : 1;
}

static void
test_yitian_loads_first_on_64_cores_and_not_on_8(void)
{
    World world = { ARCH_AARCH64, 64, .gain = yitian, .name = "load-first" };
    g_assert_cmpfloat(simulate_many(world, 5).adopted_it, >, 0.99);
    world.n_cpus = 8;
    g_assert_cmpfloat(simulate_many(world, 5).kept_stock, >, 0.99);
}

int
main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    ADD_TEST(test_equals_are_not_adopted);
    ADD_TEST(test_a_gain_in_one_scenario_is_found);
    ADD_TEST(test_an_lwlock_spin_is_adopted_only_through_its_own_scenarios);
    ADD_TEST(test_five_minutes_give_a_verdict_on_any_host);
    ADD_TEST(test_graviton3_drops_isb_only_above_its_crossover);
    ADD_TEST(test_yitian_loads_first_on_64_cores_and_not_on_8);
    return g_test_run();
}
