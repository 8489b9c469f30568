#include "tuner/measure/rank.h"

#include <gsl/gsl_cdf.h>
#include <gsl/gsl_sf_erf.h>
#include <gsl/gsl_statistics_double.h>
#include <math.h>
#include <string.h>

/*
 * The spread of a log ratio, assumed until a cell has two rounds: that of a noisy, contended
 * one.
 */
constexpr double PRIOR_SPEED_SD = 0.10;
constexpr double PRIOR_TAIL_SD = 0.70;

/* A spread from two or three rounds is unreliable, so the pooled one counts as this many more. */
constexpr int FIELD_WEIGHT = 3;

/* Keeps rounds that agree exactly from giving a division by zero. */
constexpr double MIN_VARIANCE = 1e-9;

constexpr int DOUBT_ERRORS = 2; /* standard errors; see risk_of() */

/* About one chance in ten of failing is not held against a gain. */
constexpr double TOLERATED_RISK = 0.1;

/* A gain is scored by its log, which ends at zero.  Below this much, a straight line takes over. */
constexpr double MIN_GAIN = 0.005;

/* Along that line, a loss of 10% costs as much as a factor of e in the chance to pass. */
constexpr int LOSS_WEIGHT = 10;

/* The spread of the log of a fairness is about this share of that of a tail. */
constexpr double FAIRNESS_SD_SHARE = 0.25;

/* Of the places that go on, those that are given for a lead in a single scenario. */
constexpr double SCENARIO_LEADERS_SHARE = 0.6;

typedef struct {
    const Comparison *comparison;
    double risk;  /* minus the log of the chance to pass rules 2 and 3 */
    double score; /* the log of the expected gain */
    double lead;  /* over the other candidates in its best scenario, weighed by the slices that show
                     it */
} Entry;

double
rank_mean(const Comparison *comparison)
{
    double sum = 0, count = 0;
    for (guint i = 0; i < comparison->cells->len; i++) {
        const CellComparison *cell = comparison_cell(comparison, i);
        sum += cell->cell.is_regression_check ? 0 : cell->speed.mean;
        count += !cell->cell.is_regression_check;
    }
    return sum / fmax(count, 1);
}

static LogRatio
get_figure(const Entry *entry, guint cell, bool tail)
{
    const CellComparison *compared = comparison_cell(entry->comparison, cell);
    return tail ? compared->tail : compared->speed;
}

static double
typical_sd(const Entry *entries, guint count, guint cell, bool tail)
{
    g_autofree double *spreads = g_new(double, count);
    for (guint i = 0; i < count; i++) {
        if (get_figure(&entries[i], cell, tail).n < 2)
            return tail ? PRIOR_TAIL_SD : PRIOR_SPEED_SD;
        spreads[i] = get_figure(&entries[i], cell, tail).sd;
    }
    return gsl_stats_mean(spreads, 1, count);
}

/*
 * `room` is how far the estimate lies inside its limit.  The confirmation passes
 * if its own estimate does so by more than its margin of error.  That estimate
 * will differ from ours by the errors of both, which gives a normal probability.
 * Ours gets the benefit of the doubt, as among many cells some always look bad.
 */
static double
risk_of(LogRatio ratio, double room, double pooled_sd, int confirm_rounds)
{
    if (ratio.n == 0)
        return 0;
    double squared_deviations = ratio.n > 1 ? (ratio.n - 1) * ratio.sd * ratio.sd : 0;
    double variance =
        (squared_deviations + FIELD_WEIGHT * pooled_sd * pooled_sd) / (ratio.n - 1 + FIELD_WEIGHT) +
        MIN_VARIANCE;
    double margin = gsl_cdf_tdist_Qinv(ALPHA, confirm_rounds - 1) * sqrt(variance / confirm_rounds);
    double z = (room + DOUBT_ERRORS * sqrt(variance / ratio.n) - margin) /
               sqrt(variance / ratio.n + variance / confirm_rounds);
    return M_LN2 - gsl_sf_log_erfc(-z / M_SQRT2);
}

static int
by_score(const void *a, const void *b)
{
    const Entry *left = a, *right = b;
    return (left->score < right->score) - (left->score > right->score);
}

static int
by_lead(const void *a, const void *b)
{
    const Entry *left = a, *right = b;
    return (left->lead < right->lead) - (left->lead > right->lead);
}

/*
 * After a round or two, the noise of the other scenarios swamps a gain in one.
 * Stock's own noise is in every ratio of a round, so leads are over the other candidates.
 */
static void
find_leads(Entry *entries, guint count)
{
    const Comparison *first = entries->comparison;
    g_autofree double *sums = g_new(double, count);
    for (guint start = 0, end = 0; start < first->cells->len; start = end) {
        const char *scenario = comparison_cell(first, start)->cell.scenario;
        double n_slices = 0;
        memset(sums, 0, count * sizeof *sums);
        for (; end < first->cells->len && comparison_cell(first, end)->cell.scenario == scenario;
             end++) {
            int weight = comparison_cell(first, end)->cell.is_regression_check
                             ? 0
                             : get_figure(entries, end, false).n;
            n_slices += weight;
            for (guint i = 0; i < count; i++)
                sums[i] += weight * get_figure(&entries[i], end, false).mean;
        }
        double typical = gsl_stats_mean(sums, 1, count);
        for (guint i = 0; n_slices > 0 && i < count; i++)
            entries[i].lead = fmax(entries[i].lead, (sums[i] - typical) / sqrt(n_slices));
    }
}

void
rank_candidates(GPtrArray *candidates, guint keep, const GPtrArray *comparisons, const Rules *rules,
                int confirm_rounds)
{
    if (candidates->len < 2)
        return;
    g_autofree Entry *entries = g_new0(Entry, candidates->len);
    for (guint i = 0; i < candidates->len; i++)
        entries[i].comparison = comparisons_find(comparisons, candidates->pdata[i]);
    for (guint cell = 0; cell < entries->comparison->cells->len; cell++) {
        double speed_sd = typical_sd(entries, candidates->len, cell, false);
        double tail_sd = typical_sd(entries, candidates->len, cell, true);
        for (Entry *entry = entries; entry < entries + candidates->len; entry++) {
            LogRatio speed = get_figure(entry, cell, false), tail = get_figure(entry, cell, true);
            double speed_risk = risk_of(speed, speed.mean - log(1 - rules->max_regression),
                                        speed_sd, confirm_rounds);
            entry->risk += speed_risk +
                           risk_of(tail, log(rules->max_tail) - tail.mean, tail_sd, confirm_rounds);

            /* The two mostly fail together, so only the risk that the CPU time has beyond that is
             * added. */
            LogRatio cpu = comparison_cell(entry->comparison, cell)->cpu;
            if (cpu.mean > -speed.mean)
                entry->risk += risk_of(cpu, -cpu.mean - log(1 - rules->max_regression), speed_sd,
                                       confirm_rounds) -
                               speed_risk;
            LogRatio evenness = comparison_cell(entry->comparison, cell)->evenness;
            entry->risk += risk_of(evenness, evenness.mean - log(rules_get_min_fairness(rules)),
                                   FAIRNESS_SD_SHARE * tail_sd, confirm_rounds);
        }
    }
    for (Entry *entry = entries; entry < entries + candidates->len; entry++) {
        double gain = rank_mean(entry->comparison);
        entry->score = log(fmax(gain, MIN_GAIN)) + fmin(gain, MIN_GAIN) * LOSS_WEIGHT -
                       fmax(entry->risk, TOLERATED_RISK);
    }
    find_leads(entries, candidates->len);
    guint by_merit =
        MIN(keep, candidates->len) - (guint) (SCENARIO_LEADERS_SHARE * MIN(keep, candidates->len));
    qsort(entries, candidates->len, sizeof *entries, by_score);
    qsort(entries + by_merit, candidates->len - by_merit, sizeof *entries, by_lead);
    for (guint i = 0; i < candidates->len; i++)
        candidates->pdata[i] = (void *) entries[i].comparison->candidate;
}
