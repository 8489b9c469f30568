#include <math.h>

#include "tests/unit/add_test.h"
#include "tuner/search/parameter_search.h"

/* Throughput by candidate name; any other has 100. */
static GHashTable *throughputs;

static bool
run_round(Benchmark *, const Round *round, GArray *samples, GError **)
{
    for (guint i = 0; i < round->candidates->len; i++) {
        const char *name = round->candidates->pdata[i];
        int throughput = GPOINTER_TO_INT(g_hash_table_lookup(throughputs, name));
        Sample sample = { round->phase, name, round->cells[0], round->number,
                          (throughput ? throughput : 100) * g_random_double_range(0.99, 1.01) };
        g_array_append_val(samples, sample);
    }
    return true;
}

static double
estimate_round_s(const Benchmark *, const Cell *, guint, guint)
{
    return 1;
}

/* Returns the winner's name, or NULL. */
static const char *
race_wal_insert_locks(int throughput_of_16, int throughput_of_32)
{
    g_autoptr(GHashTable) table = throughputs = g_hash_table_new(g_str_hash, g_str_equal);
    g_hash_table_insert(table, "stock+wal_insert_locks=16", GINT_TO_POINTER(throughput_of_16));
    g_hash_table_insert(table, "stock+wal_insert_locks=32", GINT_TO_POINTER(throughput_of_32));
    Space space = { .arch = ARCH_X86_64 };
    space_fill(&space);
    g_autoptr(GArray) builds =
        parameter_list_builds(&space, parameter_find_index("wal_insert_locks"), 24);
    g_assert_cmpuint(builds->len, ==, 3); /* 64 is not built for 24 CPUs */

    Benchmark benchmark;
    benchmark_init(&benchmark,
                   &(BenchmarkMethods){ run_round, estimate_round_s, benchmark_get_real_time_s });
    benchmark_add_candidate(&benchmark, CONTROL, NULL);
    for (guint i = 0; i < builds->len; i++)
        benchmark_add_candidate(&benchmark, g_array_index(builds, CandidateBuild, i).name, NULL);
    g_autoptr(GArray) cells = g_array_new(false, false, sizeof(Cell));
    g_array_append_vals(cells, &(Cell){ string_intern("wal-records"), 24 }, 1);
    g_auto(Race) race = {};
    race_init(&race, &benchmark, cells, &RULES_DEFAULT, INFINITY, NULL);
    g_auto(TuningResult) result = { .candidates =
                                        g_array_new(false, false, sizeof(CandidateResult)),
                                    .samples = samples_new() };

    const Candidate *winner = NULL;
    g_assert_true(parameter_race_values(&race, &space, builds, 10, &result, &winner, NULL));
    g_assert_cmpuint(result.candidates->len, ==, 2);
    g_autoptr(GArray) confirming = samples_of_phase(result.samples, PHASE_CONFIRM);
    g_assert_cmpuint(confirming->len, ==, 0); /* only the combination gets a verdict */
    const char *name = winner ? winner->name : NULL;
    benchmark_clear(&benchmark);
    space_clear(&space);
    return name;
}

static void
test_fastest_value_wins(void)
{
    g_assert_cmpstr(race_wal_insert_locks(115, 130), ==, "stock+wal_insert_locks=32");
    g_assert_cmpstr(race_wal_insert_locks(130, 115), ==, "stock+wal_insert_locks=16");
}

static void
test_best_of_equal_values_does_not_win(void)
{
    g_assert_null(race_wal_insert_locks(100, 101));
}

static void
test_wal_insert_locks_is_contended_only_where_more_than_8_cpus_insert_wal(void)
{
    const Parameter *parameter = &parameters[parameter_find_index("wal_insert_locks")];
    g_assert_true(parameter_is_contended(parameter, (Cell){ .workers = 9 }, 9, true));
    g_assert_false(parameter_is_contended(parameter, (Cell){ .workers = 64 }, 8, true));
    g_assert_false(parameter_is_contended(parameter, (Cell){ .workers = 8 }, 64, true));
    g_assert_false(parameter_is_contended(parameter, (Cell){ .workers = 64 }, 64, false));
}

static Configuration
resolve_spin(LWLockSpec lwlock_spec, const char *delay_name)
{
    DelayCosts costs = {};
    costs.delay_ns[delay_find(ARCH_AARCH64, "isb") - delays] = 32;
    costs.delay_ns[delay_find(ARCH_AARCH64, "sb") - delays] = 8;
    Configuration configuration = { true, { .delay = delay_find(ARCH_AARCH64, delay_name) } };
    lwlock_spec_resolve(&lwlock_spec, ARCH_AARCH64, &costs, &configuration);
    return configuration;
}

static void
test_lwlock_spin_keeps_its_duration_with_any_spinlock(void)
{
    const struct {
        const char *delay_name;
        bool has_backoff;
        int spin_count, delay_count;
    } cases[] = { { "isb", false, 4, 128 },
                  { "sb", false, 4, 512 },
                  { "none", false, 4, 128 },
                  { "isb", true, 10, 128 } };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        Configuration configuration =
            resolve_spin((LWLockSpec){ 16384, 4096, cases[i].has_backoff }, cases[i].delay_name);
        g_assert_cmpint(configuration_get_value(&configuration, LWLOCK_SPIN_COUNT), ==,
                        cases[i].spin_count);
        g_assert_cmpint(configuration_get_value(&configuration, LWLOCK_DELAY_COUNT), ==,
                        cases[i].delay_count);
    }
}

/* Throughput alone would adopt both. */
static void
test_gain_that_costs_more_cpu_time_keeps_stock(void)
{
    for (int cpu_percent = 100; cpu_percent <= 130; cpu_percent += 30) {
        g_autoptr(GArray) samples = samples_new();
        for (int round = 0; round < ADOPTION_ROUNDS; round++) {
            Cell cell = { string_intern("sequence"), 2 };
            Sample pair[] = { { PHASE_CONFIRM, STOCK, cell, round, 100, .cpu_ns = 100 },
                              { PHASE_CONFIRM, string_intern("spin"), cell, round, 150 + round,
                                .cpu_ns = cpu_percent + round % 2 } };
            g_array_append_vals(samples, pair, G_N_ELEMENTS(pair));
        }
        g_autoptr(Decision) decision = verdict_decide(samples, &RULES_DEFAULT);
        g_assert_cmpint(decision->verdict, ==, cpu_percent == 100 ? VERDICT_TUNED : VERDICT_STOCK);
    }
}

int
main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    ADD_TEST(test_fastest_value_wins);
    ADD_TEST(test_best_of_equal_values_does_not_win);
    ADD_TEST(test_wal_insert_locks_is_contended_only_where_more_than_8_cpus_insert_wal);
    ADD_TEST(test_lwlock_spin_keeps_its_duration_with_any_spinlock);
    ADD_TEST(test_gain_that_costs_more_cpu_time_keeps_stock);
    return g_test_run();
}
