#include "tuner/benchmark/kernel.h"

#include <string.h>

#include "probes/os/embedded.h"
#include "probes/os/files.h"
#include "probes/os/process.h"
#include "probes/os/text.h"
#include "tuner/benchmark/launch.h"
#include "tuner/benchmark/scenarios.h"
#include "tuner/source/hook.h"

#define KERNELS "kernels/"

/* For steps that take well under a second. */
constexpr int STEP_TIMEOUT_S = 30;

/* In an emulated machine the compiler is emulated too. */
constexpr guint EMULATED_SLOWDOWN = 20;

/* The reference lock's, and that of a tree which does not say. */
constexpr int USUAL_RELEASE = 18;

static char *const candidate_units[] = { "lock", "scenarios", NULL };

/* What s_lock.h and s_lock.c define in any release, static functions too, so that code can be told
 * by name. */
static char *const lock_symbols[] = { "s_lock",
                                      "s_lock_stuck",
                                      "s_unlock",
                                      "tas",
                                      "spin_delay",
                                      "perform_spin_delay",
                                      "finish_spin_delay",
                                      "set_spins_per_delay",
                                      "update_spins_per_delay",
                                      "dummy_spinlock",
                                      "pg_spintune_profile",
                                      "pg_spintune_wait",
                                      NULL };

static bool
write_unit(const Kernel *kernel, const Tree *tree, const char *name, char *const *files,
           GError **error)
{
    json_int_t release = tree->version ? g_ascii_strtoll(tree->version, NULL, 10) : USUAL_RELEASE;
    g_autoptr(json_t) data = json_pack("{so sI}", "files", json_strv(files), "release", release);
    return candidate_build_write_template(kernel->temp_directory->path, name,
                                          "kernels/templates/unit.c.in", data, error);
}

static bool
write_sources(const Kernel *kernel, const Tree *tree, GError **error)
{
    const char *directory = kernel->temp_directory->path;
    g_auto(GStrv) scenario_files = NULL;
    strv_foreach (function, kernel->functions)
        strv_addf(&scenario_files, "scenarios/%s.c", *function);
    g_auto(GStrv) paths = embedded_list_paths(KERNELS);
    strv_foreach (path, paths)
        if (!file_write(directory, *path + strlen(KERNELS), embedded_get_text(*path), error))
            return false;

    g_auto(TreeTexts) hooked = {};
    if (!tree_hook(tree, SPINLOCK_HOOKS, NULL, &hooked, error))
        return false;

    /* The shim stands for every PostgreSQL header that s_lock.c includes. */
    g_autofree char *s_lock_c = hook_strip_includes(hooked.of[TREE_S_LOCK_C], "\"");
    return file_write(directory, "tree/storage/s_lock.h", hooked.of[TREE_S_LOCK_H], error) &&
           file_write(directory, "tree/s_lock.c", s_lock_c, error) &&
           write_unit(kernel, tree, "lock_unit.c", STRV("tree/s_lock.c"), error) &&
           write_unit(kernel, tree, "scenarios_unit.c", scenario_files, error);
}

/* A fork's s_lock.c may define more, and every candidate would define it again. */
static bool
find_more_symbols(Kernel *kernel, GError **error)
{
    const char *directory = kernel->temp_directory->path;
    const Compiler *compiler = kernel->host->compiler;
    g_auto(GStrv) argv = strv_concat(compiler->argv, kernel->host->stock_flags->strv);
    strv_extend(&argv, STRV("-w", "-fno-lto", "-std=gnu11", "-Ishim", "-Ic0", "-Itree", "-c",
                            "lock_unit.c", "-o", "symbols.o"));
    ProcessSpec compile = { .argv = argv, .directory = directory, .timeout_s = STEP_TIMEOUT_S };
    ProcessSpec list = { .argv = STRV("nm", "-gP", "--defined-only", "symbols.o"),
                         .directory = directory,
                         .timeout_s = STEP_TIMEOUT_S };
    g_autofree char *listing =
        candidate_build_write_header(directory, 0, &(Configuration){}, compiler->arch, error) &&
                process_run(&compile, error)
            ? process_capture(&list, error)
            : NULL;
    if (listing == NULL) {
        g_prefix_error(error, "cannot compile the tree's s_lock.c apart from the server: ");
        return error_append(error, HINT "\"tune --server\" times it inside the server.");
    }
    for (char *rest = listing, *line; (line = text_next_line(&rest));) {
        size_t length = strspn(line, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_");
        if (line[length] == ' ') {
            line[length] = '\0';
            set_add(&kernel->renamed, line);
        }
    }
    return true;
}

/* Whether the two headers say the same to every file but s_lock.c. */
static bool
alike_outside(const CandidateBuild *a, const CandidateBuild *b)
{
    const Configuration *left = &a->configuration, *right = &b->configuration;
    return a->flags == b->flags && configuration_parameters_equal(left, right) &&
           left->has_lock == right->has_lock && left->lock.cas == right->lock.cas &&
           left->lock.load_first == right->lock.load_first && left->lock.delay == right->lock.delay;
}

static json_t *
describe_candidate(const Kernel *kernel, guint slot)
{
    const CandidateBuild *builds = (const CandidateBuild *) kernel->builds->data;
    guint first = 0;
    while (!alike_outside(&builds[first], &builds[slot]))
        first++;
    return json_pack("{so so so sb}", "prefix", json_textf("c%u", slot), "flags",
                     candidate_build_ninja_strv(builds[slot].flags->strv), "first_alike",
                     json_textf("c%u", first), "is_first_alike", first == slot);
}

/* As paths in the temporary directory, without ".c". */
static char **
list_harness_units(void)
{
    g_auto(GStrv) paths = embedded_list_paths(KERNELS "harness/");
    char **units = NULL;
    strv_foreach (path, paths)
        if (g_str_has_suffix(*path, ".c"))
            strv_addf(&units, "%.*s", (int) (strlen(*path) - strlen(KERNELS ".c")),
                      *path + strlen(KERNELS));
    strv_add(&units, "entries");
    return units;
}

static json_t *
describe_build(const Kernel *kernel)
{
    const Host *host = kernel->host;
    json_t *candidates = json_array(), *offered = json_array();
    for (guint slot = 0; slot < kernel->builds->len; slot++)
        json_array_append_new(candidates, describe_candidate(kernel, slot));
    for (const Delay *delay = delays; delay->name; delay++)
        if (delay->arch == host->cpu->arch && *delay->code &&
            set_has_all(host->cpu->features, delay->needs))
            json_array_append_new(offered,
                                  json_pack("{ss ss}", "name", delay->name, "code", delay->code));

    g_auto(GStrv) harness = list_harness_units();
    g_auto(GStrv) renamed = strv_concat(kernel->renamed, kernel->functions);
    g_auto(GStrv) unstripped = set_subtract(host->stock_flags->strv, STRV("-s", "-Wl,-s"));
    g_auto(GStrv) link_flags = strv_concat(unstripped, compiler_link_flags(host->compiler));
    return json_pack("{so so so so so so so so}", "cc",
                     candidate_build_ninja_strv(host->compiler->argv), "flags",
                     candidate_build_ninja_strv(host->stock_flags->strv), "link_flags",
                     candidate_build_ninja_strv(link_flags), "harness", json_strv(harness),
                     "renamed", json_strv(renamed), "functions", json_strv(kernel->functions),
                     "candidates", candidates, "delays", offered);
}

bool
kernel_add(Kernel *kernel, const CandidateBuild *builds, guint count, GError **error)
{
    const char *directory = kernel->temp_directory->path;
    guint first = kernel->builds->len;
    if (!candidate_build_append(kernel->builds, builds, count, directory, kernel->host->cpu->arch,
                                error))
        return false;
    g_autoptr(json_t) data = describe_build(kernel);
    if (!candidate_build_write_template(directory, "build.ninja",
                                        "kernels/templates/build.ninja.in", data, error) ||
        !candidate_build_write_template(directory, "entries.c", "kernels/templates/entries.c.in",
                                        data, error) ||
        !candidate_build_run(directory, kernel->host->topology->usable_cpus,
                             count * (kernel->host->emulated ? EMULATED_SLOWDOWN : 1), error))
        return fail_within(error, "cannot build the kernels: ");

    for (guint i = 0; i < count; i++) {
        g_autofree char *digest = candidate_build_digest(directory, first + i, candidate_units,
                                                         &builds[i].configuration, error);
        if (digest == NULL)
            return false;
        benchmark_add_candidate(&kernel->benchmark, builds[i].name, digest);
    }
    return true;
}

void
kernel_reset(Kernel *kernel)
{
    g_array_set_size(kernel->builds, 0);
    benchmark_clear(&kernel->benchmark);
    benchmark_init(&kernel->benchmark, &kernel_methods);
}

Kernel *
kernel_new(const Host *host, const Tree *tree, const GArray *cells, GError **error)
{
    g_autoptr(Kernel) kernel = g_new(Kernel, 1);
    *kernel = (Kernel){ .host = host,
                        .temp_directory = temp_directory_new(NULL, error),
                        .renamed = strv_concat(lock_symbols, NULL),
                        .builds = g_array_new(false, false, sizeof(CandidateBuild)) };
    benchmark_init(&kernel->benchmark, &kernel_methods);
    for (guint i = 0; i < cells->len; i++)
        set_add(&kernel->functions, scenario_get(g_array_index(cells, Cell, i).scenario)->function);
    return kernel->temp_directory && write_sources(kernel, tree, error) &&
                   (tree->root == NULL || find_more_symbols(kernel, error)) &&
                   kernel_add(kernel, NULL, 0, error) && launch_calibrate(kernel, error)
               ? g_steal_pointer(&kernel)
               : NULL;
}

bool
kernel_measure_delays(const Host *host, DelayCosts *costs, GError **error)
{
    g_autoptr(Tree) reference = tree_open_reference();
    g_autoptr(GArray) no_cells = g_array_new(false, false, sizeof(Cell));
    g_autoptr(Kernel) kernel = kernel_new(host, reference, no_cells, error);
    if (kernel)
        *costs = kernel->costs;
    return kernel != NULL;
}

void
kernel_free(Kernel *kernel)
{
    g_clear_pointer(&kernel->temp_directory, temp_directory_free);
    g_strfreev(kernel->functions);
    g_strfreev(kernel->renamed);
    g_array_unref(kernel->builds);
    benchmark_clear(&kernel->benchmark);
    g_free(kernel);
}
