#include "tuner/search/compare.h"

#include <math.h>

#include "tuner/profile/format.h"
#include "tuner/profile/profile.h"
#include "tuner/source/release.h"

/* How long each side is timed in each cell of a round, in several slices. */
constexpr double CELL_S = 0.1;

static ServersOptions
make_servers_options(const Comparing *comparing)
{
    const CompareOptions *options = comparing->options;
    bool emulated = options->host && options->host->emulated;
    double requested_s = options->workloads->seconds;
    return (ServersOptions){ .plan = &comparing->plan,
                             .temp_directory = comparing->temp_directory,
                             .cell_s = emulated          ? 0
                                       : requested_s > 0 ? requested_s
                                                         : CELL_S,
                             .has_control = true,
                             .rejects = options->prefixes == NULL,
                             .emulated = emulated,
                             .progress = options->progress };
}

static CompareSide *
add_side(Comparing *comparing, const char *label)
{
    CompareSide side = { string_intern(label),
                         comparing->sides->len ? string_intern(label) : STOCK };
    g_array_append_val(comparing->sides, side);
    return &g_array_index(comparing->sides, CompareSide, comparing->sides->len - 1);
}

static const Installation *
open_installation(Comparing *comparing, const char *prefix, GError **error)
{
    g_autofree char *spare =
        g_strdup_printf("%s/copy-%u", comparing->temp_directory->path, comparing->opened->len);
    Installation *installation = installation_open(prefix, spare, error);
    if (installation)
        g_ptr_array_add(comparing->opened, installation);
    return installation;
}

static char *
make_label(const Settings *variant, guint index)
{
    const Setting *varied = variant ? variant->pdata[0] : NULL;
    if (varied == NULL)
        return index <= 'Z' - 'A' ? g_strdup_printf("%c", 'A' + index)
                                  : g_strdup_printf("#%u", index + 1);
    g_autofree char *assignment = g_strconcat(varied->name, "=", varied->value, NULL);
    return g_utf8_make_valid(assignment, -1);
}

static char *
format_installed_patch(const char *prefix, int major)
{
    g_autofree char *directory = profile_find_in_prefix(prefix, NULL);
    g_autoptr(Profile) profile = directory ? profile_read_json(directory, NULL) : NULL;
    return profile && !configuration_is_stock(&profile->configuration)
               ? tree_format_profile_patch(profile, major, NULL)
               : NULL;
}

static char *
format_built_patch(const Configuration *configuration, Arch arch, const Tree *tree)
{
    HookSet hooks = hook_select_for_configuration(configuration);
    g_autofree char *header =
        hooks ? format_render_candidate_header(configuration, arch, NULL) : NULL;
    return header ? tree_format_patch(header, hooks | SPINLOCK_HOOKS,
                                      release_get_major(tree->version), NULL)
                  : NULL;
}

/* Under --vary, every side has the one installation. */
static bool
open_side(Comparing *comparing, guint index, Side *opened, GError **error)
{
    const GPtrArray *variants = comparing->options->workloads->variants;
    const Settings *variant = variants ? variants->pdata[index] : NULL;
    g_autofree char *label = make_label(variant, index);
    CompareSide *side = add_side(comparing, label);
    side->prefix = comparing->options->prefixes[variants ? 0 : index];
    const Installation *installation = variants && index > 0
                                           ? comparing->opened->pdata[0]
                                           : open_installation(comparing, side->prefix, error);
    if (installation == NULL)
        return false;
    side->version = g_strdup(installation->version);
    g_autofree char *program = g_build_filename(installation->bindir, "postgres", NULL);
    side->profile_id = profile_id_of_server(program);
    if (side->profile_id && (variants == NULL || index == 0))
        side->patch = format_installed_patch(side->prefix, installation->major);
    g_autofree char *title = g_strdup_printf("server %s (%s)", label, side->prefix);
    *opened = (Side){ side->name, installation, .title = string_intern(title), .variant = variant };
    return true;
}

/* Every side and the control. */
static double
estimate_rounds_s(const Comparing *comparing)
{
    return comparing->options->rounds *
           server_plan_estimate_round_s(&comparing->plan, comparing->sides->len + 1,
                                        make_servers_options(comparing).cell_s);
}

/* Every side and the control, unless they share one server. */
static guint
count_running_servers(const Comparing *comparing)
{
    return comparing->options->in_one_server ? 1 : comparing->sides->len + 1;
}

static void
add_planned_work(const Comparing *comparing)
{
    progress_add_work(
        server_plan_estimate_loading_s(&comparing->plan) +
        server_plan_estimate_clusters_s(&comparing->plan, count_running_servers(comparing)) +
        estimate_rounds_s(comparing));
}

static bool
open_prefixes(Comparing *comparing, GError **error)
{
    const GPtrArray *variants = comparing->options->workloads->variants;
    guint count = variants ? variants->len : strv_count(comparing->options->prefixes);
    g_autofree Side *sides = g_new0(Side, count);
    if (!(comparing->temp_directory = installation_new_temp_directory(error)))
        return false;
    for (guint i = 0; i < count; i++)
        if (!open_side(comparing, i, &sides[i], error))
            return false;
    add_planned_work(comparing);
    ServersOptions options = make_servers_options(comparing);
    comparing->servers = servers_new(&options, sides, count, error);
    return comparing->servers != NULL;
}

/* `mode` is NULL where no atomics were named. */
static bool
add_build(Comparing *comparing, GArray *builds, const char *lock, const char *mode, GError **error)
{
    Space *space = &comparing->space.space;
    const Candidate *candidate = space_get(space, lock, error);
    if (candidate == NULL)
        return false;
    CandidateBuild build = candidate_get_build(candidate);
    if (mode && !(build.flags = space_atomics(space, mode, error)))
        return false;
    if (comparing->options->in_one_server &&
        (build.flags != space->flags || build.configuration.lock.cas))
        return fail_usage(error,
                          "--one-server cannot switch the atomics or the acquire instruction" HINT
                          "Leave it out, and each side is built as a server of its own.");
    const Parameter *parameter = configuration_find_static_parameter(&build.configuration);
    if (comparing->options->in_one_server && parameter)
        return fail_usage(error,
                          "--one-server cannot switch %s" HINT
                          "Leave it out, and each side is built as a server of its own.",
                          parameter->name);

    g_autofree char *label =
        g_strjoin("/", candidate->name, mode ? atomics_names[build.flags->atomics] : NULL, NULL);
    for (guint i = 0; i < comparing->sides->len; i++)
        if (g_str_equal(g_array_index(comparing->sides, CompareSide, i).label, label))
            return true;
    CompareSide *side = add_side(comparing, label);
    side->cflags = strv_quote_shell(build.flags->strv);
    side->configuration = candidate->configuration;
    build.name = side->name;
    g_array_append_val(builds, build);
    return true;
}

/* The tree's own lock, under the first mode, is always the baseline. */
static bool
list_builds(Comparing *comparing, GArray *builds, GError **error)
{
    const CompareOptions *options = comparing->options;
    if (!host_check_runnable(options->host, error) ||
        !host_space_open(&comparing->space, options->host, error) ||
        !host_space_calibrate_for(&comparing->space, options->locks, error) ||
        !add_build(comparing, builds, STOCK, options->atomics ? options->atomics[0] : NULL, error))
        return false;
    for (guint i = 0; i < MAX(strv_count(options->atomics), 1); i++)
        strv_foreach (lock, options->locks ? options->locks : STRV("stock"))
            if (!add_build(comparing, builds, *lock, options->atomics ? options->atomics[i] : NULL,
                           error))
                return false;
    return (builds->len >= 2 && builds->len <= COMPARE_MAX_SIDES) ||
           fail_usage(error, "--locks and --atomics must give 1 to %d servers besides stock",
                      COMPARE_MAX_SIDES - 1);
}

static bool
build_servers(Comparing *comparing, GError **error)
{
    const CompareOptions *options = comparing->options;
    g_autoptr(GArray) builds = g_array_new(false, false, sizeof(CandidateBuild));
    if (!list_builds(comparing, builds, error))
        return false;
    add_planned_work(comparing);
    const Flags *flags = g_array_index(builds, CandidateBuild, 0).flags;
    comparing->installations =
        installations_new(options->host, options->pg_source, options->passed_on, options->workloads,
                          options->progress, error);
    const Tree *tree = comparing->installations
                           ? installations_open_tree(comparing->installations, flags,
                                                     count_running_servers(comparing), error)
                           : NULL;
    if (tree == NULL)
        return false;
    for (guint i = 0; i < comparing->sides->len; i++) {
        CompareSide *side = &g_array_index(comparing->sides, CompareSide, i);
        side->version = g_strconcat("PostgreSQL ", tree_get_release(tree), NULL);
        side->patch = format_built_patch(&side->configuration, options->host->compiler->arch, tree);
    }

    if (!options->in_one_server) {
        comparing->servers =
            installations_new_benchmark(comparing->installations, make_servers_options(comparing),
                                        (CandidateBuild *) builds->data, builds->len, error);
        return comparing->servers != NULL;
    }
    g_array_append_vals(builds, &(CandidateBuild){ CONTROL, flags }, 1);
    comparing->switched = installations_switched(comparing->installations,
                                                 make_servers_options(comparing), flags, error);
    comparing->servers = comparing->switched ? comparing->switched->servers : NULL;
    return comparing->switched &&
           switched_add(comparing->switched, (CandidateBuild *) builds->data, builds->len, error);
}

static void
note_different_releases(const Comparing *comparing)
{
    const Installation *const *opened = (const Installation *const *) comparing->opened->pdata;
    for (guint i = 1; i < comparing->opened->len; i++) {
        if (opened[i]->major == opened[0]->major)
            continue;
        strv_add(&comparing->summary->notes,
                 "the releases differ, so each loaded and analyzed the data itself. The newest "
                 "pgbench drove all of them, and all have the baseline's data_checksums.");
        return;
    }
}

bool
compare_run(Comparing *comparing, const CompareOptions *options, GError **error)
{
    *comparing =
        (Comparing){ .options = options,
                     .sides = g_array_new(false, false, sizeof(CompareSide)),
                     .opened = g_ptr_array_new_with_free_func((GDestroyNotify) installation_free) };
    plan_servers(&comparing->plan, options->workloads,
                 options->prefixes ? PLAN_INSTALLATIONS : PLAN_LOCKS, options->usable_cpus);
    if (!(options->prefixes ? open_prefixes : build_servers)(comparing, error))
        return false;

    comparing->summary = servers_ref_summary(comparing->servers);
    note_different_releases(comparing);
    Benchmark *benchmark = servers_get_benchmark(comparing->servers);
    CompareSide *sides = (CompareSide *) comparing->sides->data;
    g_autoptr(GPtrArray) candidates = g_ptr_array_new();
    for (guint i = 1; i < comparing->sides->len; i++)
        g_ptr_array_add(candidates, (void *) sides[i].name);
    progress_begin_work(estimate_rounds_s(comparing));
    race_init(&comparing->race, benchmark, servers_get_cells(comparing->servers), &options->rules,
              INFINITY, options->progress);
    comparing->race.revises_estimate = true;
    if (!(make_servers_options(comparing).emulated
              ? race_time(&comparing->race, string_intern("emulated"), candidates, 1,
                          "running each", error)
              : race_confirm(&comparing->race, candidates, options->rounds, "comparing",
                             &comparing->decision, error)))
        return false;
    for (guint i = 0; i < comparing->sides->len; i++) {
        sides[i].rejection_reason =
            g_strdup(benchmark_get_rejection_reason(benchmark, sides[i].name));
        sides[i].compiler = comparing->summary->compilers[options->in_one_server ? 0 : i];
        if (options->prefixes)
            sides[i].cflags = g_strdup(comparing->summary->cflags[i]);
    }
    return true;
}

void
comparing_clear(Comparing *comparing)
{
    race_clear(&comparing->race);
    g_clear_pointer(&comparing->decision, decision_free);
    g_clear_pointer(&comparing->summary, server_summary_unref);
    if (comparing->switched)
        switched_free(comparing->switched);
    else
        g_clear_pointer(&comparing->servers, servers_free);
    g_clear_pointer(&comparing->installations, installations_free);
    g_clear_pointer(&comparing->opened, g_ptr_array_unref);
    g_clear_pointer(&comparing->temp_directory, temp_directory_free);
    host_space_clear(&comparing->space);
    plan_servers_clear(&comparing->plan);
    for (guint i = 0; comparing->sides && i < comparing->sides->len; i++) {
        CompareSide *side = &g_array_index(comparing->sides, CompareSide, i);
        g_free(side->version);
        g_free(side->cflags);
        g_free(side->patch);
        g_free(side->profile_id);
        g_free(side->rejection_reason);
    }
    g_clear_pointer(&comparing->sides, g_array_unref);
}
