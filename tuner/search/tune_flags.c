#include "tuner/search/tune_flags.h"

#include <math.h>

#define HOST_FLAGS string_intern("host-flags")
#define OUTLINE_FLAGS string_intern("outline-flags")

guint
tuning_flag_sets(const TuningPlan *plan, CandidateBuild *builds)
{
    const Host *host = plan->host;
    const Flags *user_flags = host->stock_flags,
                *outline = plan->space.space.by_atomics[ATOMICS_OUTLINE];

    /* Each set costs a server a whole build, which only other atomics are worth. */
    bool in_server = plan->options->server;
    if (plan->space.space.flags != host->flags ||
        (in_server && user_flags->atomics == host->flags->atomics))
        return 0;
    guint count = 0;
    builds[count++] = (CandidateBuild){ STOCK, user_flags };
    builds[count++] = (CandidateBuild){ HOST_FLAGS, host->flags };
    if (outline && outline != host->flags && user_flags->atomics != ATOMICS_OUTLINE)
        builds[count++] = (CandidateBuild){ OUTLINE_FLAGS, outline };
    return count;
}

static Decision *
decide_between(const Race *race, const char *baseline, const char *other)
{
    g_autoptr(GArray) samples = samples_of_pair(race->samples, baseline, other);
    return verdict_decide(samples, &race->rules);
}

/* Probe's flags reach the whole server, where they are likely to help, so a tie goes to them. */
static void
choose_flags(TuningPlan *plan, TuningResult *result, const Race *race)
{
    const Host *host = plan->host;
    bool is_same_code = benchmark_get_state(race->benchmark, HOST_FLAGS)->same_as != NULL;
    const char *chosen = STOCK;
    result->flags_finding = is_same_code ? FLAGS_SAME_CODE : FLAGS_USERS;
    if (benchmark_is_live(race->benchmark, HOST_FLAGS)) {
        g_autoptr(Decision) probed = decide_between(race, STOCK, HOST_FLAGS);
        result->flags_speed = probed->finalist->speed;
        bool slower = ratio_bounds(result->flags_speed, ALPHA).high < 1 - race->rules.min_gain ||
                      rules_on_cells(probed->finalist, &race->rules, ALPHA) == RULE_FAILS;
        bool user_flags_give_llsc =
            host->stock_flags->atomics == ATOMICS_LLSC && host->flags->atomics != ATOMICS_LLSC;
        if (!slower || user_flags_give_llsc) {
            chosen = HOST_FLAGS;
            result->flags_finding = slower ? FLAGS_NOT_LLSC : FLAGS_KEPT;
        }
    }
    plan->space.space.flags = chosen == STOCK && !is_same_code ? host->stock_flags : host->flags;

    g_autoptr(Decision) outline = benchmark_is_live(race->benchmark, OUTLINE_FLAGS)
                                      ? decide_between(race, chosen, OUTLINE_FLAGS)
                                      : NULL;
    if (outline && outline->verdict == VERDICT_TUNED) {
        plan->space.space.flags = plan->space.space.by_atomics[ATOMICS_OUTLINE];
        result->flags_finding = FLAGS_OUTLINE;
    }
}

bool
tuning_choose_flags(TuningPlan *plan, TuningResult *result, Benchmark *benchmark,
                    const GArray *cells, GError **error)
{
    g_autoptr(GPtrArray) candidates = g_ptr_array_new();
    if (benchmark_get_state(benchmark, HOST_FLAGS)->same_as)
        result->flags_finding = FLAGS_SAME_CODE;
    else
        g_ptr_array_add(candidates, (void *) HOST_FLAGS);
    bool has_outline = benchmark_is_live(benchmark, OUTLINE_FLAGS);
    if (has_outline)
        g_ptr_array_add(candidates, (void *) OUTLINE_FLAGS);
    if (candidates->len == 0)
        return true;

    g_auto(Race) race = {};
    race_init(&race, benchmark, cells, &plan->options->rules, INFINITY, plan->options->progress);

    /* Probe's flags need only not be shown slower.  Outline atomics must win, as a lock must. */
    int n_rounds = has_outline ? ADOPTION_ROUNDS : MIN_ROUNDS;
    if (!race_time(&race, PHASE_FLAGS, candidates, plan->unmeasured ? 1 : n_rounds,
                   "timing the flags", error))
        return false;
    if (plan->unmeasured)
        return true;
    choose_flags(plan, result, &race);
    g_array_append_vals(result->samples, race.samples->data, race.samples->len);
    return true;
}
