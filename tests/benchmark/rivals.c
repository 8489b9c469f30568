/*
 * rivals.c - a profile's lock beside glibc's and Concurrency Kit's, in the same rounds.
 *
 * Usage: benchmark_rivals PROFILE
 */
#include <math.h>
#include <stdio.h>

#include "probes/os/process.h"
#include "tuner/search/tune.h"

constexpr int ROUNDS = 40;

/* glibc's lock is not free at zero, so it lies in a spare word after ours and is set up on first
 * use. */
static const char rivals[] =
    "#if defined(RIVAL_PTHREAD)\n#include <pthread.h>\n#undef S_LOCK\n#undef S_UNLOCK\n"
    "static inline pthread_spinlock_t *rival(volatile slock_t *lock) {\n"
    "    volatile int *words = (volatile int *) lock, *state = words + 16;\n"
    "    while (*state != 2)\n"
    "        if (__sync_bool_compare_and_swap(state, 0, 1))\n"
    "            pthread_spin_init(words + 4, PTHREAD_PROCESS_SHARED), __sync_fetch_and_add(state, "
    "1);\n"
    "    return words + 4;\n}\n"
    "#define S_LOCK(lock) pthread_spin_lock(rival(lock))\n"
    "#define S_UNLOCK(lock) pthread_spin_unlock((pthread_spinlock_t *) (lock) + 4)\n"
    "#elif defined(RIVAL_CK)\n#include <ck_spinlock.h>\n#undef S_LOCK\n#undef S_UNLOCK\n"
    "#define S_LOCK(lock) ck_spinlock_fas_lock_eb((ck_spinlock_fas_t *) (lock))\n"
    "#define S_UNLOCK(lock) ck_spinlock_fas_unlock((ck_spinlock_fas_t *) (lock))\n#endif\n";

static void
print_table(const GArray *samples)
{
    g_autoptr(GPtrArray) comparisons = comparisons_from(samples);
    for (guint i = 0; i < comparisons->len; i++) {
        const Comparison *comparison = comparisons->pdata[i];
        Ratio mean = ratio_interval(comparison->speed);
        printf("%-44s %.2f times stock (%.2f to %.2f)", comparison->candidate, mean.estimate,
               mean.low, mean.high);
        for (guint j = 0; j < comparison->cells->len; j++) {
            const CellComparison *cell = comparison_cell(comparison, j);
            printf("; %d workers: %.2f, tail %.2f, fairness %.2f", cell->cell.workers,
                   ratio_interval(cell->speed).estimate, ratio_interval(cell->tail).estimate,
                   cell->fairness);
        }
        putchar('\n');
    }
}

static bool
measure_locks(const char *path, GError **error)
{
    g_autoptr(Profile) profile = profile_read(path, error);
    g_autoptr(Host) host =
        profile ? host_probe(&(HostOptions){ .pins_workers = true }, error) : NULL;
    if (host == NULL)
        return false;
    g_autoptr(GArray) workers =
        g_array_append_vals(g_array_new(false, false, sizeof(int)), (int[]){ 2, 8 }, 2);
    g_autoptr(GArray) cells = plan_kernel_cells(2, workers, STRV("saturated"), error);
    g_autoptr(Tree) tree = tree_open_reference();
    g_autofree char *reference = tree->stock.of[TREE_S_LOCK_H];
    tree->stock.of[TREE_S_LOCK_H] = g_strconcat(reference, rivals, NULL);

    Flags pthread = { .strv = STRV("-O2", "-DRIVAL_PTHREAD") },
          ck = { .strv = STRV("-O2", "-DRIVAL_CK") };
    CandidateBuild builds[] = { { STOCK, host->flags },
                                { CONTROL, host->flags },
                                { string_intern("the profile's"), host->flags,
                                  profile->configuration },
                                { string_intern("pthread_spin_lock"), &pthread },
                                { string_intern("ck_spinlock_fas_lock_eb"), &ck } };
    g_autoptr(Kernel) kernel = kernel_new(host, tree, cells, error);
    if (kernel == NULL || !kernel_add(kernel, builds, G_N_ELEMENTS(builds), error))
        return false;
    g_autoptr(GPtrArray) candidates = g_ptr_array_new();
    for (size_t i = 1; i < G_N_ELEMENTS(builds); i++)
        g_ptr_array_add(candidates, (void *) builds[i].name);
    g_auto(Race) race = {};
    race_init(&race, &kernel->benchmark, cells, &RULES_DEFAULT, INFINITY, NULL);
    if (!race_time(&race, PHASE_CONFIRM, candidates, ROUNDS, "timing", error))
        return false;
    print_table(race.samples);
    return true;
}

int
main(int argc, char **argv)
{
    g_autoptr(GError) error = NULL;
    if (argc == 2 && measure_locks(argv[1], &error))
        return 0;
    fprintf(stderr, "benchmark_rivals: %s\n", error ? error->message : "give a profile");
    return 1;
}
