#include "tests/unit/add_test.h"
#include "tuner/search/tune_flags.h"

/* Outline atomics are half as fast again as the others. */
static bool
run_round(Benchmark *, const Round *round, GArray *samples, GError **)
{
    for (guint i = 0; i < round->candidates->len; i++) {
        const char *name = round->candidates->pdata[i];
        double rate = g_str_equal(name, "outline-flags") ? 150 : 100;
        Sample sample = { round->phase, name, round->cells[0], round->number,
                          rate * g_random_double_range(0.99, 1.01) };
        g_array_append_val(samples, sample);
    }
    return true;
}

static double
estimate_round_s(const Benchmark *, const Cell *, guint, guint)
{
    return 1;
}

/* The user's flags have LSE already, so probe's compile the lock to the same code. */
static void
test_outline_atomics_are_timed_when_probes_flags_change_no_code(void)
{
    Flags user_flags = { .atomics = ATOMICS_LSE }, probed_flags = { .atomics = ATOMICS_LSE };
    Flags outline_flags = { .atomics = ATOMICS_OUTLINE };
    Host host = { .stock_flags = &user_flags, .flags = &probed_flags };
    TuneOptions options = { .rules = RULES_DEFAULT };
    g_autoptr(GArray) samples = samples_new();
    TuningPlan plan = { &host, &options };
    TuningResult result = { .samples = samples };
    plan.space.space.flags = &probed_flags;
    plan.space.space.by_atomics[ATOMICS_OUTLINE] = &outline_flags;

    Benchmark benchmark;
    benchmark_init(&benchmark,
                   &(BenchmarkMethods){ run_round, estimate_round_s, benchmark_get_real_time_s });
    CandidateBuild builds[MAX_FLAG_SETS];
    guint count = tuning_flag_sets(&plan, builds);
    for (guint i = 0; i < count; i++)
        benchmark_add_candidate(&benchmark, builds[i].name,
                                atomics_names[builds[i].flags->atomics]);
    g_autoptr(GArray) cells = g_array_new(false, false, sizeof(Cell));
    g_array_append_vals(cells, &(Cell){ string_intern("lwlock"), 2 }, 1);

    g_assert_true(tuning_choose_flags(&plan, &result, &benchmark, cells, NULL));
    g_assert_true(plan.space.space.flags == &outline_flags);
    g_assert_cmpint(result.flags_finding, ==, FLAGS_OUTLINE);
    benchmark_clear(&benchmark);
}

int
main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    ADD_TEST(test_outline_atomics_are_timed_when_probes_flags_change_no_code);
    return g_test_run();
}
