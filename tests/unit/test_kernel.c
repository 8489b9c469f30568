/*
 * Real kernels, with locks that are disturbed through their flags.
 */
#include <math.h>
#include <string.h>

#include "probes/os/clock.h"
#include "probes/os/process.h"
#include "tests/unit/add_test.h"
#include "tuner/search/tune.h"

#define SWAP_IS "-D__sync_lock_test_and_set(lock,value)="

#define VALID string_intern("no-load-first")
#define SUSPECT string_intern("suspect")

typedef struct {
    Host *host;
    HostSpace space;
    GArray *cells;
    Kernel *kernel;
    Flags flags;
    GPtrArray *candidates;
} Fixture;

static void
fixture_clear(Fixture *fixture)
{
    kernel_free(fixture->kernel);
    g_array_unref(fixture->cells);
    g_ptr_array_unref(fixture->candidates);
    host_space_clear(&fixture->space);
    host_free(fixture->host);
    g_strfreev(fixture->flags.strv);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Fixture, fixture_clear)

static Benchmark *
build_with(Fixture *fixture, char *define)
{
    const Host *host = fixture->host = host_probe(&(HostOptions){ .cflags = "" }, NULL);
    g_autoptr(Tree) tree = tree_open_reference();
    fixture->cells = plan_kernel_cells(2, NULL, STRV("saturated"), NULL);
    g_array_set_size(fixture->cells, 1);
    fixture->kernel = kernel_new(host, tree, fixture->cells, NULL);
    g_assert_true(host_space_open(&fixture->space, host, NULL));

    fixture->flags = *host->flags;
    fixture->flags.strv = strv_concat(fixture->flags.strv, STRV(define));
    Configuration lock = space_find(&fixture->space.space, VALID)->configuration;
    CandidateBuild builds[] = { { STOCK, host->flags },
                                { CONTROL, host->flags },
                                { VALID, host->flags, lock },
                                { SUSPECT, &fixture->flags, lock } };
    g_assert_true(kernel_add(fixture->kernel, builds, G_N_ELEMENTS(builds), NULL));
    fixture->candidates = g_ptr_array_new();
    g_ptr_array_add(fixture->candidates, (void *) SUSPECT);
    g_ptr_array_add(fixture->candidates, (void *) VALID);
    return &fixture->kernel->benchmark;
}

/* With no lock at all it is by far the fastest. */
static void
test_broken_lock_is_caught_and_cannot_win(void)
{
    g_auto(Fixture) fixture = {};
    Benchmark *benchmark = build_with(&fixture, SWAP_IS "0");
    if (fixture.host->topology->timed_cpus->len < 2) {
        g_test_skip("one CPU");
        return;
    }
    g_auto(Race) race = {};
    race_init(&race, benchmark, fixture.cells, &RULES_DEFAULT, clock_now_s() + 6, NULL);
    g_assert_true(race_narrow(&race, PHASE_RACE, "the spinlocks", fixture.candidates, 1,
                              race.deadline_s, NULL));
    g_assert_nonnull(
        strstr(benchmark_get_rejection_reason(benchmark, SUSPECT), "two workers hold the lock"));
    g_assert_true(fixture.candidates->len == 1 && fixture.candidates->pdata[0] == VALID);
}

static const char *
get_rejection_reason_after_round(Fixture *fixture, Benchmark *benchmark)
{
    g_auto(Race) race = {};
    race_init(&race, benchmark, fixture->cells, &RULES_DEFAULT, INFINITY, NULL);
    g_assert_true(race_time(&race, PHASE_RACE, fixture->candidates, 1, "", NULL));
    g_assert_cmpuint(race.samples->len, ==, 2); /* the others are still timed */
    g_autofree char *program = temp_directory_join(fixture->kernel->temp_directory, "kernel");
    g_assert_false(
        process_run(&(ProcessSpec){ .argv = STRV("pgrep", "-f", program), .timeout_s = 10 }, NULL));
    return benchmark_get_rejection_reason(benchmark, SUSPECT);
}

static void
test_hung_kernel_is_killed_at_its_deadline(void)
{
    g_auto(Fixture) fixture = {};
    g_assert_nonnull(strstr(
        get_rejection_reason_after_round(&fixture, build_with(&fixture, SWAP_IS "1")), "hung"));
}

static void
test_worker_that_dies_holding_the_lock_ends_the_launch(void)
{
    g_auto(Fixture) fixture = {};
    Benchmark *benchmark =
        build_with(&fixture, SWAP_IS "(__atomic_exchange_n(lock,1,2)?1:(_Exit(9),0))");
    g_assert_nonnull(
        strstr(get_rejection_reason_after_round(&fixture, benchmark), "lost a worker"));
}

static void
test_code_that_differs_from_its_claim_is_rejected(void)
{
    g_auto(Fixture) fixture = {};
    const Benchmark *benchmark =
        build_with(&fixture, SWAP_IS "__sync_val_compare_and_swap(lock,0,1)");
    if (fixture.flags.atomics == ATOMICS_LLSC) {
        g_test_skip("as LL/SC the two look alike");
        return;
    }
    g_assert_true(kernel_check(fixture.kernel, NULL));
    g_assert_nonnull(
        strstr(benchmark_get_rejection_reason(benchmark, SUSPECT), "should acquire by swap"));
    g_assert_null(benchmark_get_rejection_reason(benchmark, VALID));
}

static void
test_same_machine_code_counts_once(void)
{
    g_auto(Fixture) fixture = {};
    const Benchmark *benchmark = build_with(&fixture, "-DUNUSED='$x y'");
    g_assert_cmpstr(benchmark_get_state(benchmark, SUSPECT)->same_as, ==, VALID);
    g_assert_null(benchmark_get_state(benchmark, CONTROL)->same_as);
}

static void
test_candidates_that_differ_only_in_a_parameter_are_both_timed(void)
{
    g_auto(Fixture) fixture = {};
    Benchmark *benchmark = build_with(&fixture, "-DUNUSED");
    g_ptr_array_set_size(fixture.candidates, 0);
    strv_foreach (name,
                  STRV("no-load-first+wal_insert_locks=16", "no-load-first+wal_insert_locks=32")) {
        CandidateBuild build = candidate_get_build(space_get(&fixture.space.space, *name, NULL));
        g_assert_true(kernel_add(fixture.kernel, &build, 1, NULL));
        g_assert_true(benchmark_is_live(benchmark, build.name));
        g_ptr_array_add(fixture.candidates, (void *) build.name);
    }
    g_auto(Race) race = {};
    race_init(&race, benchmark, fixture.cells, &RULES_DEFAULT, INFINITY, NULL);
    g_assert_true(race_time(&race, PHASE_RACE, fixture.candidates, 1, "", NULL));
    g_autoptr(GPtrArray) comparisons = comparisons_from(race.samples);
    g_assert_nonnull(comparisons_find(comparisons, fixture.candidates->pdata[0]));
    g_assert_nonnull(comparisons_find(comparisons, fixture.candidates->pdata[1]));
}

int
main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    ADD_TEST(test_broken_lock_is_caught_and_cannot_win);
    ADD_TEST(test_hung_kernel_is_killed_at_its_deadline);
    ADD_TEST(test_worker_that_dies_holding_the_lock_ends_the_launch);
    ADD_TEST(test_code_that_differs_from_its_claim_is_rejected);
    ADD_TEST(test_same_machine_code_counts_once);
    ADD_TEST(test_candidates_that_differ_only_in_a_parameter_are_both_timed);
    return g_test_run();
}
