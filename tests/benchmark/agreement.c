/*
 * agreement.c - time named locks in every scenario, and print the samples.
 *
 * Usage: benchmark_agreement TREE LOCK...
 */
#include <math.h>
#include <stdio.h>

#include "tuner/report/samples_file.h"
#include "tuner/search/tune.h"

/* A kernel's round is far shorter than a server's. */
constexpr double ROUNDS_PER_SERVER_ROUND = 1.5;

static bool
measure_locks(const char *source, char *const *names, GError **error)
{
    g_autoptr(Tree) tree = tree_open(source, error);
    g_autoptr(Host) host = tree ? host_probe(&(HostOptions){ .pins_workers = true }, error) : NULL;
    g_auto(HostSpace) space = {};
    if (host == NULL || !host_space_open(&space, host, error) ||
        !host_space_calibrate_for(&space, names, error))
        return false;
    int n_cpus = (int) host->topology->timed_cpus->len;
    g_auto(GStrv) scenarios = strv_split(g_getenv("BENCH_SCENARIOS"));
    g_autoptr(GArray) cells = plan_kernel_cells(n_cpus, NULL, scenarios, error);
    while (cells && g_array_index(cells, Cell, cells->len - 1).workers == 1)
        g_array_set_size(cells, cells->len - 1); /* those come last, and never wait */

    g_autoptr(GArray) builds = g_array_new(false, false, sizeof(CandidateBuild));
    g_autoptr(GPtrArray) candidates = g_ptr_array_new();
    g_array_append_vals(builds, &(CandidateBuild){ STOCK, host->flags }, 1);
    strv_foreach (name, names) {
        const Candidate *candidate = space_get(&space.space, *name, error);
        if (candidate == NULL)
            return false;
        CandidateBuild build = candidate_get_build(candidate);
        g_array_append_val(builds, build);
        g_ptr_array_add(candidates, (void *) build.name);
    }
    g_autoptr(Kernel) kernel = cells ? kernel_new(host, tree, cells, error) : NULL;
    if (kernel == NULL || !kernel_add(kernel, (CandidateBuild *) builds->data, builds->len, error))
        return false;
    g_auto(Race) race = {};
    race_init(&race, &kernel->benchmark, cells, &RULES_DEFAULT, INFINITY, NULL);
    const char *rounds = g_getenv("BENCH_ROUNDS");
    double n_rounds = ROUNDS_PER_SERVER_ROUND * g_ascii_strtod(rounds ? rounds : "10", NULL);
    if (!race_time(&race, PHASE_CONFIRM, candidates, (int) n_rounds, "timing", error))
        return false;
    g_autofree char *text = samples_format(race.samples);
    return fputs(text, stdout) >= 0;
}

int
main(int argc, char **argv)
{
    g_autoptr(GError) error = NULL;
    if (argc > 2 && measure_locks(argv[1], argv + 2, &error))
        return 0;
    fprintf(stderr, "benchmark_agreement: %s\n", error ? error->message : "give a tree and locks");
    return 1;
}
