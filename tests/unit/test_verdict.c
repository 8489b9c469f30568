#include <math.h>
#include <string.h>

#include "tests/unit/add_test.h"
#include "tuner/measure/latencies.h"
#include "tuner/report/explain.h"

constexpr int ROUNDS = 20;

/* Adds a cell in which the candidate's ratio alternates around `ratio` by a factor of `swing`. */
static void
add_cell(GArray *samples, const char *candidate, int workers, double ratio, double swing,
         double tail)
{
    for (int round = 0; round < ROUNDS; round++) {
        double drift = 1 + round; /* pairing must cancel this */
        Sample sample = { PHASE_CONFIRM,
                          string_intern(candidate),
                          { string_intern("s"), workers },
                          round,
                          drift * ratio * (round % 2 ? swing : 1 / swing),
                          drift * tail };
        g_array_append_val(samples, sample);
    }
}

static GArray *
with_stock(int n_cells)
{
    GArray *samples = samples_new();
    for (int workers = 1; workers <= n_cells; workers++)
        add_cell(samples, "stock", workers, 1, 1, 1);
    return samples;
}

static Verdict
verdict_of(const GArray *samples)
{
    g_autoptr(Decision) decision = verdict_decide(samples, &RULES_DEFAULT);
    return decision->verdict;
}

/* Expected values are from SciPy 1.10: exp(scipy.stats.t.interval(level, 9, mean(logs),
 * sem(logs))). */
static void
test_bounds_match_scipy(void)
{
    static const double ratios[] = { 1.21, 0.97, 1.34, 1.08, 0.74, 1.15, 1.62, 1.02, 1.11, 1.27 };
    g_autoptr(GArray) logs = g_array_new(false, false, sizeof(double));
    for (size_t i = 0; i < G_N_ELEMENTS(ratios); i++)
        g_array_append_vals(logs, &(double){ log(ratios[i]) }, 1);
    Ratio one_sided = ratio_bounds(log_ratio_of(logs), ALPHA),
          interval = ratio_interval(log_ratio_of(logs));
    const double got[] = { interval.estimate, one_sided.low, one_sided.high, interval.low,
                           interval.high };
    const double expected[] = { 1.1290825891, 1.0003036629, 1.2744404927, 0.9723489491,
                                1.3110802394 };
    for (size_t i = 0; i < G_N_ELEMENTS(got); i++)
        g_assert_cmpfloat(fabs(got[i] - expected[i]), <, 1e-8);
}

static void
test_clear_gain_is_adopted_despite_drift(void)
{
    g_autoptr(GArray) samples = with_stock(1);
    add_cell(samples, "new", 1, 1.05, 1.01, 1.5);
    g_assert_cmpint(verdict_of(samples), ==, VERDICT_TUNED);
}

/* The mean favours the candidate, so choosing by the mean alone would adopt it. */
static void
test_noisy_lead_is_not_adopted(void)
{
    g_autoptr(GArray) samples = with_stock(1);
    add_cell(samples, "new", 1, 1.08, 1.3, 1);
    g_assert_cmpint(verdict_of(samples), ==, VERDICT_INCONCLUSIVE);
}

static void
test_sure_but_tiny_gain_keeps_stock(void)
{
    g_autoptr(GArray) samples = with_stock(1);
    add_cell(samples, "new", 1, 1.01, 1.001, 1);
    g_assert_cmpint(verdict_of(samples), ==, VERDICT_STOCK);
}

static void
test_one_slow_cell_blocks_and_is_named(void)
{
    g_autoptr(GArray) samples = with_stock(2);
    add_cell(samples, "new", 1, 3, 1.01, 1);
    add_cell(samples, "new", 2, 0.85, 1.01, 1);
    g_autoptr(Decision) decision = verdict_decide(samples, &RULES_DEFAULT);
    g_autoptr(json_t) result = explain_decision(decision, &wording_of_kernels);
    g_assert_cmpstr(json_text_at(result, "verdict"), ==, "stock");
    g_assert_nonnull(strstr(json_text_at(result, "reason"), "s at 2 workers has 0.85"));
    g_assert_cmpstr(json_text_at(result, "blocked.options"), ==, "--workers 1");
}

static void
test_long_tail_blocks(void)
{
    g_autoptr(GArray) samples = with_stock(1);
    add_cell(samples, "new", 1, 3, 1.01, 2.5);
    g_assert_cmpint(verdict_of(samples), ==, VERDICT_STOCK);
}

static void
test_control_that_differs_voids_a_win(void)
{
    g_autoptr(GArray) samples = with_stock(1);
    add_cell(samples, "new", 1, 1.5, 1.01, 1);
    add_cell(samples, "control", 1, 0.95, 1.01, 1);
    g_assert_cmpint(verdict_of(samples), ==, VERDICT_INCONCLUSIVE);
}

static void
test_busy_host_voids_a_win(void)
{
    g_autoptr(GArray) samples = with_stock(1);
    add_cell(samples, "new", 1, 1.5, 1.01, 1);
    for (int i = 0; i < ROUNDS / 4; i++)
        g_array_index(samples, Sample, i).disturbed = true;
    g_assert_cmpint(verdict_of(samples), ==, VERDICT_INCONCLUSIVE);
}

static void
test_more_candidates_need_more_evidence(void)
{
    g_autoptr(GArray) samples = with_stock(1);
    add_cell(samples, "new", 1, 1.066, 1.1, 1);
    g_assert_cmpint(verdict_of(samples), ==, VERDICT_TUNED);
    add_cell(samples, "b", 1, 1, 1.1, 1);
    add_cell(samples, "c", 1, 1, 1.1, 1);
    g_assert_cmpint(verdict_of(samples), ==, VERDICT_INCONCLUSIVE);
}

static void
test_allowed_candidate_beats_a_faster_blocked_one(void)
{
    g_autoptr(GArray) samples = with_stock(1);
    add_cell(samples, "greedy", 1, 3, 1.01, 9);
    add_cell(samples, "fair", 1, 1.2, 1.01, 1);
    g_autoptr(Decision) decision = verdict_decide(samples, &RULES_DEFAULT);
    g_assert_cmpint(decision->verdict, ==, VERDICT_TUNED);
    g_assert_cmpstr(decision->finalist->candidate, ==, "fair");
}

static Difference
difference_of(const GArray *samples, bool *not_slower)
{
    g_autoptr(Decision) decision = verdict_decide(samples, &RULES_DEFAULT);
    *not_slower = decision_meets(decision, decision->finalist, true);
    return decision_difference(decision, decision->finalist);
}

/* Neither 0.91 (0.83 to 0.99) nor 1.30 (0.73 to 2.33) is "no difference". */
static void
test_no_difference_needs_a_narrow_interval(void)
{
    const struct {
        double ratio, swing;
        Difference expected;
    } cases[] = { { 0.91, 1.20, DIFFERENCE_UNCLEAR }, { 1.30, 3.35, DIFFERENCE_UNCLEAR },
                  { 1.00, 1.15, DIFFERENCE_UNCLEAR }, { 1.01, 1.03, DIFFERENCE_NONE },
                  { 0.90, 1.03, DIFFERENCE_SLOWER },  { 1.10, 1.03, DIFFERENCE_FASTER } };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GArray) samples = with_stock(1);
        add_cell(samples, "B", 1, cases[i].ratio, cases[i].swing, 1);
        bool not_slower;
        g_assert_cmpint(difference_of(samples, &not_slower), ==, cases[i].expected);
        g_assert_cmpint(not_slower, ==,
                        cases[i].expected == DIFFERENCE_NONE ||
                            cases[i].expected == DIFFERENCE_FASTER);
    }
}

static void
test_one_slower_cell_fails_a_requirement(void)
{
    g_autoptr(GArray) samples = with_stock(2);
    add_cell(samples, "B", 1, 2, 1.01, 1);
    add_cell(samples, "B", 2, 0.9, 1.01, 1);
    bool not_slower;
    g_assert_cmpint(difference_of(samples, &not_slower), ==, DIFFERENCE_FASTER);
    g_assert_false(not_slower);
}

static void
test_unequal_failures_void_their_cell_alone(void)
{
    for (int unequal = 0; unequal < 2; unequal++) {
        g_autoptr(GArray) samples = with_stock(2);
        add_cell(samples, "B", 1, 1.5, 1.01, 1);
        add_cell(samples, "B", 2, 1.5, 1.01, 1);
        for (Sample *sample = (Sample *) samples->data;
             sample < (Sample *) samples->data + samples->len; sample++) {
            bool fewer = unequal && sample->candidate != STOCK && sample->cell.workers == 1;
            sample->n_succeeded = 400;
            sample->n_failed =
                (fewer ? 300 : 600) + (sample->round + (sample->candidate == STOCK)) % 3;
        }
        g_autoptr(Decision) decision = verdict_decide(samples, &RULES_DEFAULT);
        g_assert_cmpint(decision->verdict, ==, unequal ? VERDICT_INCONCLUSIVE : VERDICT_TUNED);
        g_assert_cmpint(decision_cell_difference(decision, decision->finalist, 0), ==,
                        unequal ? DIFFERENCE_UNCLEAR : DIFFERENCE_FASTER);
        g_assert_cmpint(decision_cell_difference(decision, decision->finalist, 1), ==,
                        DIFFERENCE_FASTER);
    }
}

static void
test_a_guard_blocks_but_gives_no_gain(void)
{
    const double ratios[][2] = { { 1, 3 }, { 1.5, 0.8 }, { 1.5, 1 } }; /* a cell, then the guard */
    for (size_t i = 0; i < G_N_ELEMENTS(ratios); i++) {
        g_autoptr(GArray) samples = with_stock(2);
        add_cell(samples, "new", 1, ratios[i][0], 1.01, 1);
        add_cell(samples, "new", 2, ratios[i][1], 1.01, 1);
        for (guint j = 0; j < samples->len; j++)
            g_array_index(samples, Sample, j).cell.is_regression_check =
                g_array_index(samples, Sample, j).cell.workers == 2;
        g_assert_cmpint(verdict_of(samples), ==, i == 2 ? VERDICT_TUNED : VERDICT_STOCK);
    }
}

/* One in fifty takes 50 ms: the mean is 1 ms, yet a slice of that length would see none. */
static void
test_rare_slow_transactions_show_in_the_tail(void)
{
    g_autofree Latencies *latencies = g_new0(Latencies, 1);
    for (int i = 0; i < 1000; i++)
        latencies_add(latencies, i % 50 ? 30 : 50000);
    g_assert_cmpfloat(fabs(latencies_percentile_us(latencies, 0.5) / 30 - 1), <, 0.01);
    g_assert_cmpfloat(fabs(latencies_percentile_us(latencies, 0.99) / 50000 - 1), <, 0.01);
    g_assert_cmpfloat(latencies_in_flight_us(latencies), >, 45000);
}

int
main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    ADD_TEST(test_bounds_match_scipy);
    ADD_TEST(test_clear_gain_is_adopted_despite_drift);
    ADD_TEST(test_noisy_lead_is_not_adopted);
    ADD_TEST(test_sure_but_tiny_gain_keeps_stock);
    ADD_TEST(test_one_slow_cell_blocks_and_is_named);
    ADD_TEST(test_long_tail_blocks);
    ADD_TEST(test_control_that_differs_voids_a_win);
    ADD_TEST(test_busy_host_voids_a_win);
    ADD_TEST(test_more_candidates_need_more_evidence);
    ADD_TEST(test_allowed_candidate_beats_a_faster_blocked_one);
    ADD_TEST(test_no_difference_needs_a_narrow_interval);
    ADD_TEST(test_one_slower_cell_fails_a_requirement);
    ADD_TEST(test_unequal_failures_void_their_cell_alone);
    ADD_TEST(test_a_guard_blocks_but_gives_no_gain);
    ADD_TEST(test_rare_slow_transactions_show_in_the_tail);
    return g_test_run();
}
