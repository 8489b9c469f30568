#include "probes/compiler/unsafe_flags.h"
#include "probes/cpu/cpu_read.h"
#include "probes/os/files.h"
#include "tuner/cli/cli.h"
#include "tuner/profile/describe.h"
#include "tuner/profile/profile.h"
#include "tuner/profile/warnings.h"
#include "tuner/source/tree.h"

static void
note_differences(char ***notes, const Profile *profile, const Cpu *cpu, const Topology *topology)
{
    const char *core = profile->core;
    int n_cpus = profile->usable_cpus;
    if (!g_str_equal(core, cpu->core->name))
        strv_addf(notes,
                  "the profile was made on %s and this core is %s, so the best lock may differ.",
                  core, cpu->core->name);
    if (n_cpus != topology->usable_cpus)
        strv_addf(notes,
                  "the profile was made with %d CPUs and this host has %d, so the best lock may "
                  "differ.",
                  n_cpus, topology->usable_cpus);
}

static json_t *
describe_unsafe_flag(const UnsafeFlag *unsafe_flag)
{
    return unsafe_flag ? json_pack("{so ss}", "flag", json_text(unsafe_flag->cause), "why",
                                   unsafe_flag->harm)
                       : json_null();
}

typedef struct {
    char *cpuinfo, *cc, *pg_source;
} Arguments;

/* A merged profile records neither, and then nothing is known to have changed. */
static json_t *
describe_change(const char *what, const char *measured, const char *now)
{
    return json_pack("{ss so so sb}", "what", what, "measured",
                     json_text(*measured ? measured : NULL), "now", json_text(now), "changed",
                     *measured && !g_str_equal(measured, now));
}

/* A lock that won is confirmed again, which is quicker than a new race. */
static json_t *
command_to_measure_again(const Invocation *call, const Arguments *arguments, const Profile *profile,
                         char *directory)
{
    bool in_server = profile->evidence == EVIDENCE_SERVER ||
                     configuration_find_static_parameter(&profile->configuration);
    g_auto(GStrv) argv = strv_concat(STRV((char *) call->self, "tune", "-o", "new-profile"), NULL);
    g_auto(GStrv) user_flags = NULL;
    strv_foreach (flag, profile->cflags)
        strv_extend(&user_flags, strv_contains(profile->added_flags, *flag) ? NULL : STRV(*flag));
    g_autofree char *cflags = strv_quote_shell(user_flags);
    strv_extend(&argv, in_server ? STRV("--server") : NULL);
    strv_extend(&argv, configuration_is_stock(&profile->configuration)
                           ? NULL
                           : STRV("--candidate", directory));
    strv_extend(&argv, profile->is_portable ? STRV("--portable") : NULL);
    strv_extend(&argv, user_flags ? STRV("--cflags", cflags) : NULL);
    strv_extend(&argv, arguments->cc ? STRV("--cc", arguments->cc) : NULL);
    strv_extend(&argv,
                arguments->pg_source || in_server
                    ? STRV("--pg-source", arguments->pg_source ? arguments->pg_source : "PGSOURCE")
                    : NULL);
    return json_joined(argv);
}

/* Adds to `changes` what the options ask about. */
static bool
compare_toolchain(const Arguments *arguments, const Profile *profile, json_t *changes,
                  GError **error)
{
    if (arguments->cc == NULL && arguments->pg_source == NULL)
        return true;
    g_autoptr(Compiler) compiler =
        compiler_open(arguments->cc ? arguments->cc : compiler_default_command(), NULL, error);
    if (compiler && arguments->cc) {
        g_autofree char *now = g_strjoin(" ", compiler->id, compiler->version, NULL);
        g_autofree char *measured =
            g_strjoin(" ", profile->compiler_id, profile->compiler_version, NULL);
        json_array_append_new(changes, describe_change("compiler", g_strstrip(measured), now));
    }
    if (compiler == NULL || arguments->pg_source == NULL)
        return compiler != NULL;
    g_autoptr(Tree) tree = tree_open(arguments->pg_source, error);
    g_autofree char *lock =
        tree ? tree_describe_lock(tree, profile->arch, compiler->argv, error) : NULL;
    if (lock)
        json_array_append_new(changes, describe_change("stock lock", profile->baseline_lock, lock));
    return lock != NULL;
}

static json_t *
check_cpu(const Profile *profile, const Cpu *cpu, const Topology *topology)
{
    g_auto(GStrv) missing = profile_missing(profile, cpu);
    /* Release 0.2.0 wrote profiles with flags that are refused now. */
    g_autoptr(UnsafeFlag) unsafe_flag =
        unsafe_flag_find_in_recipe(profile->arch, profile->cflags, profile->required);
    bool can_run = !missing && !unsafe_flag;

    g_auto(GStrv) notes = profile_list_warnings(profile);
    const char *response_file = strv_find_prefix(profile->cflags, "@");
    if (response_file)
        strv_addf(&notes, "the flags in %s are not in the profile, and were not checked.",
                  response_file);
    if (can_run)
        note_differences(&notes, profile, cpu, topology);
    json_t *result =
        json_pack("{ss sb so so so so so}", "id", profile->id, "ok", can_run, "missing",
                  json_strv(missing), "unsafe", describe_unsafe_flag(unsafe_flag),
                  "required_features", json_strv(profile->required), "notes", json_strv(notes),
                  "cpu", describe_cpu(cpu, topology));
    json_object_set_new(result, "lacks_features", json_boolean(missing != NULL));
    return result;
}

static bool
run_command(Invocation *call, GError **error)
{
    Arguments arguments = {};
    const GOptionEntry entries[] = {
        OPTION_TEXT("cpuinfo", &arguments.cpuinfo, "FILE",
                    "Check another host's /proc/cpuinfo or lscpu output"),
        OPTION_TEXT("cc", &arguments.cc, "COMMAND",
                    "Say whether this is the compiler that was measured"),
        OPTION_TEXT("pg-source", &arguments.pg_source, "DIR",
                    "Say whether this tree has the stock lock that was measured"),
        OPTIONS_END,
    };
    if (!cli_parse(call, entries, error))
        return false;
    const char *path = call->operands[0];
    g_autofree char *directory =
        file_exists(path, "bin/postgres") && !file_exists(path, PROFILE_JSON)
            ? profile_find_in_prefix(path, error)
            : g_strdup(path);
    g_autoptr(Profile) profile = directory ? profile_read(directory, error) : NULL;
    g_autoptr(Cpu) cpu = profile ? cpu_read(arguments.cpuinfo, error) : NULL;
    g_autoptr(Topology) topology = cpu ? topology_read(cpu, false, error) : NULL;
    g_autoptr(json_t) changes = json_array();
    if (topology == NULL || !compare_toolchain(&arguments, profile, changes, error))
        return false;

    bool changed = false;
    for (size_t i = 0; i < json_array_size(changes); i++)
        changed |= json_is_true(json_at(json_array_get(changes, i), "changed"));
    g_autoptr(json_t) result = check_cpu(profile, cpu, topology);
    json_absorb(result,
                json_pack("{so sO sb so}", "profile", json_text(directory), "compared", changes,
                          "changed", changed, "run",
                          changed ? command_to_measure_again(call, &arguments, profile, directory)
                                  : json_null()));
    call->mismatch = changed || !json_is_true(json_at(result, "ok"));
    cli_print(call, result, NULL, STRV("check"));
    return true;
}

const Command command_check = {
    .name = "check",
    .operands = "DIR|PREFIX",
    .summary = "Say whether this CPU can run a profile, and whether it is out of date",
    .example = "/opt/pg-tuned --cc gcc --pg-source postgresql-18.6",
    .min_operands = 1,
    .max_operands = 1,
    .run = run_command,
};
