#include "tuner/cli/profile_output.h"
#include "tuner/report/tuning.h"
#include "tuner/source/release.h"

typedef struct {
    HostOptions host;
    char *output, *lock, *atomics, *pg_source;
    gboolean list;
} Arguments;

static bool
parse_arguments(Invocation *call, Arguments *arguments, GError **error)
{
    const GOptionEntry entries[] = {
        OPTION_OUTPUT(&arguments->output),
        OPTION_TEXT("lock", &arguments->lock, "NAME",
                    "The lock, then any +PARAMETER=VALUE; \"stock\" is the tree's own"),
        OPTION_TEXT("atomics", &arguments->atomics, "MODE",
                    "On AArch64: llsc, outline or lse (default: as probe chooses)"),
        OPTION_FLAG("list", &arguments->list, "Print the names of locks for this CPU"),
        OPTION_TEXT("pg-source", &arguments->pg_source, "DIR",
                    "Record this tree's lock as the one that is replaced"),
        OPTIONS_HOST(arguments->host),
        OPTIONS_END,
    };
    if (!cli_parse(call, entries, error))
        return false;
    if (arguments->list)
        return !(arguments->output || arguments->lock || arguments->atomics) ||
               fail_usage(error, "--list writes nothing, so it takes no -o, --lock or --atomics");
    if (arguments->lock == NULL && arguments->atomics == NULL)
        return fail_usage(error,
                          "no lock is named" HINT "Add --lock NAME; --list lists the names.");
    if (arguments->output == NULL)
        return fail_usage(error, "no output directory is given" HINT "Add \"-o profile\".");
    return profile_check_destination(arguments->output, error);
}

static void
print_names(const Invocation *call, const Space *space)
{
    g_auto(GStrv) known = NULL, grid = NULL, modes = NULL;
    for (guint i = 0; i < space->candidates->len; i++) {
        const Candidate *candidate = space->candidates->pdata[i];
        if (name_index(atomics_names, candidate->name) >= 0)
            strv_add(&modes, candidate->name);
        else if (candidate->name != CONTROL && candidate->lwlock_spec == NULL)
            strv_add(candidate->well_known || candidate->name == STOCK ? &known : &grid,
                     candidate->name);
    }
    strv_add(&known, LWLOCK_SPIN_NAME);
    g_auto(GStrv) all = strv_concat(known, grid);
    g_autoptr(json_t) result = json_pack("{so so so so sb}", "locks", json_strv(all), "well_known",
                                         json_strv(known), "grid", json_strv(grid), "atomics",
                                         json_strv(modes), "has_atomics", modes != NULL);
    json_t *rows = json_array();
    for (const Parameter *parameter = parameters; parameter->name; parameter++)
        json_array_append_new(rows, json_pack("{ss si si si}", "name", parameter->name, "stock",
                                              parameter->stock_value, "min", parameter->min_value,
                                              "max", parameter->max_value));
    json_object_set_new(result, "parameters", rows);
    cli_print(call, result, NULL, STRV("locks"));
}

static bool
write_picked_profile(const Invocation *call, const Arguments *arguments, HostSpace *space,
                     GError **error)
{
    const Host *host = space->host;
    char *name = arguments->lock ? arguments->lock : "stock";
    if (!host_check_runnable(host, error) || !host_space_calibrate_for(space, STRV(name), error))
        return false;
    CandidateBuild build = candidate_get_build(space_get(&space->space, name, NULL));
    if (arguments->atomics &&
        !(build.flags = space_atomics(&space->space, arguments->atomics, error)))
        return false;

    g_autoptr(Tree) tree =
        arguments->pg_source ? tree_open(arguments->pg_source, error) : tree_open_reference();
    g_autofree char *stock_lock =
        tree && tree_check_hooks(tree, hook_select_for_configuration(&build.configuration), error)
            ? tree_describe_lock(tree, host->cpu->arch, host->compiler->argv, error)
            : NULL;
    if (stock_lock == NULL)
        return false;
    const char *release = tree_get_release(tree);
    g_autoptr(Profile) profile = picked_profile(host, &build, release, stock_lock);
    json_t *extra =
        json_pack("{so so}", "cc", cli_quoted(arguments->host.cc), "release", json_text(release));
    g_auto(GStrv) notes = NULL;
    release_add_note(release, &notes);
    json_object_set_new(extra, "notes", json_strv(notes));
    if (arguments->pg_source)
        json_object_set_new(extra, "pg_source", cli_quoted(arguments->pg_source));
    return cli_store_profile(call, profile, "", arguments->output, extra, error);
}

static bool
run_command(Invocation *call, GError **error)
{
    Arguments arguments = {};
    g_autoptr(Host) host =
        parse_arguments(call, &arguments, error) ? host_probe(&arguments.host, error) : NULL;
    g_auto(HostSpace) space = {};
    if (host == NULL || !host_space_open(&space, host, error))
        return false;
    if (arguments.list)
        print_names(call, &space.space);
    return arguments.list || write_picked_profile(call, &arguments, &space, error);
}

const Command command_pick = {
    .name = "pick",
    .operands = "-o DIR --lock NAME",
    .summary = "Write a profile for a named lock, with no contest",
    .example = "-o no-isb --lock no-delay --cpuinfo graviton3.cpuinfo",
    .run = run_command,
};
