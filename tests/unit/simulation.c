/*
 * Noise is Student-t with three degrees of freedom.  In the kernels, a ratio's log has a
 * standard deviation of 2%, or in a noisy cell of 6 to 23%, and a tail's of 0.5.  In one
 * cell, any build runs at three quarters of its speed in 30% of launches.  In the server
 * it is 5% or that 6 to 23%, a slice takes 50 ms, and a round 0.2 s more.
 *
 * A scenario is contended from half the CPUs up, but for shm-mq, which never is.
 */
#include "tests/unit/simulation.h"

#include <gsl/gsl_randist.h>
#include <math.h>

#include "kernels/harness/lost_share.h"
#include "tuner/benchmark/scenarios.h"
#include "tuner/report/blockers.h"
#include "tuner/search/kernel_search.h"
#include "tuner/search/plan.h"
#include "tuner/search/server_search.h"

constexpr double STALL_US = 3000.0;
constexpr int TRIES = 4;
constexpr int HEADROOM = 4;

typedef struct {
    Benchmark benchmark;
    World world;
    gsl_rng *random;
    double now_s, noisy_sd, slowness;
    int n_confirming;
    const char *special, *rival;
} Simulation;

static double
draw_noise(Simulation *simulation, double ratio_sd)
{
    return exp(gsl_ran_tdist(simulation->random, 3) / sqrt(3) * ratio_sd / M_SQRT2);
}

static double
round_s(const Benchmark *benchmark, const Cell *cells, guint n_cells, guint candidate_count)
{
    const World *world = &((const Simulation *) benchmark)->world;
    return world->in_server ? 0.2 + n_cells * (0.05 + 0.05 * candidate_count)
                            : scenario_round_s(world->n_cpus, cells, n_cells, candidate_count);
}

static bool
is_artificial(Cell cell)
{
    return g_str_equal(cell.scenario, "saturated") ||
           g_str_equal(cell.scenario, "spinlock-collapse");
}

static bool
is_contended(const World *world, Cell cell)
{
    return cell.workers > 1 &&
           (is_artificial(cell) || (!world->quiet && 2 * cell.workers >= world->n_cpus &&
                                    !g_str_equal(cell.scenario, "shm-mq")));
}

static double
true_speed(const Simulation *self, const char *name, Cell cell, bool far)
{
    bool contended = is_contended(&self->world, cell);
    if (name == self->special)
        return self->world.gain(cell, contended, far);
    if (name == self->rival)
        return cell.workers == self->world.n_cpus ? 3 : 0.8;
    return name == UNCONTENDED && contended ? HEADROOM : 1;
}

/* The least disturbed of the tries that the harness would make. */
static double
lost_share(Simulation *self, Cell cell)
{
    SliceTime time = scenario_slice(self->world.n_cpus, cell.workers);
    double slice_us = self->slowness * (time.warm_us + time.length_us), min = 1;
    double cpu_us = slice_us * MIN(cell.workers, self->world.n_cpus);
    for (int i = 0; i < TRIES && min > RETRY_LOST_SHARE; i++) {
        unsigned stalls = gsl_ran_poisson(self->random, self->world.background * cpu_us / STALL_US);
        min = fmin(min, fmin(stalls * STALL_US / cpu_us, 0.9));
        self->now_s += i ? slice_us / G_USEC_PER_SEC : 0;
    }
    return min;
}

static bool
run_round(Benchmark *benchmark, const Round *round, GArray *samples, GError **)
{
    Simulation *self = (Simulation *) benchmark;
    const World *world = &self->world;
    self->n_confirming += round->phase == PHASE_CONFIRM;
    bool far = world->leaves_a_state
                   ? round->phase == PHASE_SWEEP || self->n_confirming > 100
                   : world->has_two_states && gsl_rng_uniform(self->random) < 1.0 / 3;
    double cache_line_latency_ns =
        world->has_two_states ? (far ? 200 : 50) * draw_noise(self, 0.05) : 0;
    for (const Cell *cell = round->cells; cell < round->cells + round->n_cells; cell++) {
        bool two_modes = cell->workers == 2 && g_str_equal(cell->scenario, "wal-insert");
        bool is_noisy = is_contended(world, *cell) && (world->noisy || is_artificial(*cell));
        double drift = draw_noise(self, 0.3), sd = is_noisy           ? self->noisy_sd
                                                   : world->in_server ? 0.05
                                                                      : 0.02;
        for (guint i = 0; i < round->candidates->len; i++) {
            const char *name = round->candidates->pdata[i];
            double mode = two_modes && gsl_rng_uniform(self->random) < 0.3 ? 0.75 : 1;
            double lost = world->background > 0 ? lost_share(self, *cell) : 0;
            double speed = true_speed(self, name, *cell, far) * mode * (1 - lost);
            Sample sample = { round->phase,
                              name,
                              *cell,
                              round->number,
                              drift * speed * draw_noise(self, sd),
                              draw_noise(self, 0.5),
                              .cache_line_latency_ns = cache_line_latency_ns,
                              .disturbed = lost > DISTURBED_LOST_SHARE };
            sample.cpu_ns = draw_noise(self, sd / 2) / sample.throughput;
            if (!benchmark_get_rejection_reason(benchmark, name))
                g_array_append_val(samples, sample);
        }
    }
    if (world->crashes && round->phase == PHASE_CONFIRM && round->number % 8 == 0 &&
        g_ptr_array_find((GPtrArray *) round->candidates, self->special, NULL))
        benchmark_reject_candidate(benchmark, self->special, g_strdup("it crashed"));
    self->now_s +=
        self->slowness * round_s(benchmark, round->cells, round->n_cells, round->candidates->len);
    return true;
}

static double
now_s(const Benchmark *benchmark)
{
    return ((const Simulation *) benchmark)->now_s;
}

static bool
add_candidates(void *benchmark, const CandidateBuild *builds, guint count, GError **)
{
    for (guint i = 0; i < count; i++)
        benchmark_add_candidate(benchmark, builds[i].name, NULL);
    return true;
}

static const char *
pick_candidate(const Space *space, gsl_rng *random, bool is_special, bool is_lwlock_spin)
{
    while (is_special) {
        const Candidate *candidate =
            space->candidates->pdata[gsl_rng_uniform_int(random, space->candidates->len)];
        if (!candidate->rejection_reason && (candidate->lwlock_spec != NULL) == is_lwlock_spin)
            return candidate->name;
    }
    return NULL;
}

/* Returns the default budget. */
static double
make_plan(const World *world, guint n_candidates, ServerPlan *plan)
{
    if (!world->in_server) {
        plan->cells = plan_kernel_cells(world->n_cpus, world->workers, NULL, NULL);
        return plan_default_budget_s(world->n_cpus, plan->cells, n_candidates, false);
    }
    static const WorkloadChoice choice;
    plan_servers(plan, &choice, PLAN_TUNING, world->n_cpus);
    return plan_server_budget_s(plan);
}

static Decision *
run_tuning(Simulation *self, Race *race, Space *space, const ServerPlan *plan, double budget_s)
{
    const World *world = &self->world;
    Search search = { race, space, add_candidates, &self->benchmark };
    const Candidate *finalist = world->is_specified ? space_find(space, self->special) : NULL;
    Decision *decision = NULL;
    g_assert_true(
        search_add_candidates(&search, space->candidates, 0, space->candidates->len, NULL));
    if (world->in_server) {
        race->deadline_s = budget_s / 2;
        g_assert_true(finalist || server_search_run(&search, plan, true, &finalist, NULL));
        race->deadline_s = INFINITY;
        g_assert_true(confirm_within(race, finalist->name, budget_s / 2, &decision, NULL));
        return decision;
    }
    Contention contention = {};
    g_assert_true(contention_sweep(&contention, race, plan->cells, NULL));
    g_assert_false(contention.busy);
    if (contention.n_counted > 0)
        g_assert_true(kernel_search_decide(&search, &contention, world->budget_s ? 0 : budget_s,
                                           &finalist, &decision, NULL));
    contention_clear(&contention);
    return decision;
}

static void
read_race(const Simulation *self, const Race *race, const Decision *decision, Result *result)
{
    g_autoptr(GArray) samples = samples_of_phase(race->samples, PHASE_KNOWN);
    g_autoptr(GPtrArray) known = comparisons_from(samples);
    g_autoptr(json_t) blocked = blocker_largest_gain(known, &race->rules, ALPHA_OF_ESTIMATE,
                                                     -INFINITY, &wording_of_kernels);
    const RankingEntry *ranking_entry = g_hash_table_lookup(race->ranking, self->special);
    result->loses_at = (int) json_number_at(blocked, "crossover.loses_at");
    result->wins_from = (int) json_number_at(blocked, "crossover.wins_from");
    result->timed_known =
        known->len >= 4 && ((Comparison *) known->pdata[0])->speed.n >= MIN_ROUNDS;
    result->found_it = self->world.is_specified || (ranking_entry && !ranking_entry->dropped);
    result->took_s = self->now_s;
    if (decision == NULL)
        return;
    Ratio interval = ratio_interval(decision->finalist->speed);
    double truth = result->found_it ? self->world.gain((Cell){ "", 0 }, true, false) : 1;
    result->verdict = decision->verdict;
    result->covers_truth = interval.low <= truth && truth <= interval.high;
    result->rounds = decision->finalist->speed.n;
}

Result
simulate(World world, unsigned long seed)
{
    static const BenchmarkMethods methods = { run_round, round_s, now_s };
    Flags flags = { .atomics = world.arch == ARCH_X86_64 ? ATOMICS_X86 : ATOMICS_LSE };
    Space space = { world.arch, STRV("sb"), &flags, .in_one_server = world.in_server };
    space_fill(&space);
    ServerPlan plan = {};
    Result result = { VERDICT_STOCK, .budget_s = make_plan(&world, space.candidates->len, &plan) };
    result.budget_s = world.budget_s ? world.budget_s : result.budget_s;

    Simulation self = { .world = world, .random = gsl_rng_alloc(gsl_rng_mt19937) };
    benchmark_init(&self.benchmark, &methods);
    gsl_rng_set(self.random, seed);
    self.now_s = world.in_server ? 0 : plan_build_s(world.n_cpus, space.candidates->len);
    self.noisy_sd = gsl_ran_flat(self.random, 0.06, 0.23);
    self.slowness = gsl_ran_flat(self.random, 1, fmax(world.max_slowness, 1));
    self.rival = pick_candidate(&space, self.random, world.has_rival, false);
    self.special = world.name
                       ? string_intern(world.name)
                       : pick_candidate(&space, self.random, world.gain, world.is_lwlock_spin);

    g_auto(Race) race = {};
    race_init(&race, &self.benchmark, plan.cells, &RULES_DEFAULT, result.budget_s, NULL);
    g_autoptr(Decision) decision = run_tuning(&self, &race, &space, &plan, result.budget_s);
    read_race(&self, &race, decision, &result);
    gsl_rng_free(self.random);
    benchmark_clear(&self.benchmark);
    plan_servers_clear(&plan);
    space_clear(&space);
    return result;
}

Shares
simulate_many(World world, int runs)
{
    Shares shares = {};
    double mean_s = 0;
    for (int seed = 1; seed <= runs; seed++) {
        Result result = simulate(world, (unsigned long) seed);
        bool adopted = result.verdict == VERDICT_TUNED;
        shares.adopted += adopted / (double) runs;
        shares.found_it += result.found_it / (double) runs;
        shares.adopted_it += (adopted && result.found_it) / (double) runs;
        shares.covered += result.covers_truth / (double) runs;
        shares.kept_stock += (result.verdict == VERDICT_STOCK) / (double) runs;
        mean_s += result.took_s / runs;
    }
    g_test_message("%s, %d CPUs, %.0f s: adopted %.3f, stock %.3f; the one that differs: found "
                   "%.3f, adopted %.3f; covered %.3f",
                   world.in_server ? "server" : "kernels", world.n_cpus, mean_s, shares.adopted,
                   shares.kept_stock, shares.found_it, shares.adopted_it, shares.covered);
    return shares;
}
