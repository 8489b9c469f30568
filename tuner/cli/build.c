#include <stdio.h>

#include "probes/compiler/unsafe_flags.h"
#include "probes/cpu/cpu_read.h"
#include "probes/os/files.h"
#include "probes/os/paths.h"
#include "tuner/cli/pgo_options.h"
#include "tuner/render/template.h"
#include "tuner/report/building.h"

typedef struct {
    char *source, *prefix, *profile, *cc, *cflags, *pgo_flags, *in_place, *save_training;
    PgoArguments optimising;
} Arguments;

static bool
parse_arguments(Invocation *call, Arguments *arguments, GError **error)
{
    const GOptionEntry entries[] = {
        OPTION_TEXT("pg-source", &arguments->source, "DIR|TARBALL",
                    "PostgreSQL's source, which is only read"),
        OPTION_TEXT("prefix", &arguments->prefix, "DIR", "Where to install"),
        OPTION_TEXT("profile", &arguments->profile, "DIR",
                    "Use this profile's header and flags (default: a plain build)"),
        OPTION_EXTENSION(arguments->optimising.workload),
        OPTIONS_PGO(arguments->optimising),
        OPTION_TEXT("save-training", &arguments->save_training, "DIR",
                    "Keep what was learnt there, for --training"),
        OPTION_TEXT("pgo-flags", &arguments->pgo_flags, "FLAGS",
                    "More flags for the server alone, kept out of pg_config"),
        OPTION_TEXT("cc", &arguments->cc, "COMMAND", "The compiler (default: $CC, or cc)"),
        OPTION_TEXT("cflags", &arguments->cflags, "FLAGS",
                    "Flags for a build without a profile (default: $CFLAGS)"),
        OPTION_TEXT("in-place", &arguments->in_place, "DIR",
                    "Only do --pgo, in a directory where configure and make have run"),
        OPTIONS_END,
    };
    call->passes_on = true;
    if (!cli_parse(call, entries, error))
        return false;
    if (arguments->in_place && (arguments->source || arguments->prefix || arguments->profile ||
                                arguments->cc || arguments->cflags || call->passed_on))
        return fail_usage(
            error, "--in-place takes the source, the compiler and the flags from its directory");
    if (arguments->in_place && arguments->optimising.workload.extensions)
        return fail_usage(error, "--in-place installs nothing, so it cannot take --extension");
    if (!arguments->in_place && (!arguments->source || !arguments->prefix || !*arguments->prefix))
        return fail_usage(error, "both --pg-source and --prefix are needed");
    if (arguments->profile && arguments->cflags)
        return fail_usage(error, "a profile has its own flags" HINT
                                 "Give --cflags to tune, so that they are timed and checked.");
    const PgoArguments *optimising = &arguments->optimising;
    if (!optimising->pgo && !optimising->training &&
        (arguments->save_training || arguments->pgo_flags || arguments->in_place))
        return fail_usage(error, "--save-training, --pgo-flags and --in-place go with --pgo");
    return !(arguments->save_training && optimising->training) ||
           fail_usage(error, "--training and --save-training exclude each other");
}

/* The server is run here, to be trained and tested.  A saved training can do without both. */
static bool
check_runnable(BuildOptions *options, const Cpu *cpu, GError **error)
{
    const Profile *profile = options->profile;
    g_auto(GStrv) missing = profile ? profile_missing(profile, cpu) : NULL;
    g_autofree char *list = strv_join(" ", missing);
    options->can_run = missing == NULL;
    if (missing && (options->compiling.training == NULL || profile->arch != cpu->arch))
        return fail(error,
                    "this CPU cannot run the profile, so it cannot test such a server" DETAIL
                    "It lacks: %s.",
                    list);
    Arch arch = options->compiling.compiler->arch;
    return arch == cpu->arch ||
           fail_usage(error, "the compiler is for %s, and this host is not", arch_names[arch]);
}

/* A build runs programs that it has compiled, so on a lesser CPU only the server gets the -m flags.
 */
static bool
choose_flags(const Arguments *arguments, const BuildOptions *options, char ***cflags,
             char ***extra_flags, GError **error)
{
    const Profile *profile = options->profile;
    const Compiler *compiler = options->compiling.compiler;
    g_auto(UserFlags) user = {}, extra = {};
    const char *text = profile || arguments->in_place ? NULL
                       : arguments->cflags            ? arguments->cflags
                                                      : g_getenv("CFLAGS");
    if (!user_flags_parse(text ? text : "", compiler, &user, error) ||
        !user_flags_parse(arguments->pgo_flags ? arguments->pgo_flags : "", compiler, &extra,
                          error))
        return false;
    if (profile && user.added_no_contraction && !strv_contains(profile->cflags, NO_CONTRACTION))
        return fail_usage(error,
                          "--cc turns fused multiply-add on, which changes float results" HINT
                          "Give that --cc to tune, so that the profile allows for it.");
    if (user.natives || extra.natives)
        return fail_usage(error,
                          "\"native\" would tie the server to this host without saying how" HINT
                          "Use a profile, whose flags are explicit.");
    strv_foreach (flag, profile ? profile->cflags : user.strv)
        strv_add(!options->can_run && g_regex_match_simple("^-m(?!llvm)", *flag, 0, 0) ? extra_flags
                                                                                       : cflags,
                 *flag);
    strv_foreach (flag, extra.strv)
        if (!extra.added_optimisation || !g_str_equal(*flag, "-O2"))
            strv_add(extra_flags, *flag);
    return true;
}

static void
print_note(const char *note)
{
    g_autoptr(json_t) view = json_pack("{so}", "note", json_text(note));
    g_autofree char *line =
        template_render_text("pg_spintune: note: {{note}}\n", view, ESCAPE_TERMINAL);
    cli_progress_end();
    fputs(line, stderr);
}

static bool
run_build(const Invocation *call, const Arguments *arguments, const Configured *configured,
          BuildOptions options, GError **error)
{
    g_auto(GStrv) cflags = NULL, extra_flags = NULL;
    g_autoptr(Cpu) cpu = cpu_read(NULL, error);
    g_autoptr(Topology) topology = cpu ? topology_read(cpu, false, error) : NULL;
    const Training *training = options.compiling.training;
    if (topology == NULL || !check_runnable(&options, cpu, error) ||
        !choose_flags(arguments, &options, &cflags, &extra_flags, error) ||
        (training &&
         !training_check_fit(training, &(TrainingOrigin){ options.compiling.compiler }, error)) ||
        (arguments->save_training && !training_check_destination(arguments->save_training, error)))
        return false;
    options.compiling.cflags = cflags;
    options.compiling.extra_flags = extra_flags;
    options.jobs = topology->usable_cpus;
    g_autoptr(BuiltServer) built = arguments->in_place ? build_in_place(configured, &options, error)
                                                       : build_server(&options, error);
    if (built == NULL)
        return false;
    g_autoptr(json_t) result = built_to_json(built, &options, arguments->in_place);
    cli_print(call, result, NULL, STRV("settings", "build"));
    return true;
}

static bool
run_command(Invocation *call, GError **error)
{
    Arguments arguments = {};
    g_auto(WorkloadChoice) workloads = {};
    g_auto(Configured) configured = {};
    g_autoptr(Training) training = NULL;
    g_autoptr(Profile) profile = NULL;
    if (!parse_arguments(call, &arguments, error) ||
        !pgo_arguments_read(&arguments.optimising, &workloads, &training, error) ||
        !workload_check_sandbox(&workloads, error) ||
        (arguments.profile && !(profile = profile_read_safe(arguments.profile, error))) ||
        (arguments.in_place && !configured_read(&configured, arguments.in_place, error)))
        return false;

    /* For the features that it needs.  If that fails, the new server's pg_restore may succeed. */
    if (!arguments.in_place)
        (void) choice_scan_archive(&workloads, NULL);
    const char *command = arguments.in_place ? configured.compiler
                          : arguments.cc     ? arguments.cc
                                             : compiler_default_command();
    g_autoptr(Compiler) compiler = compiler_open(command, NULL, error);
    g_autofree char *prefix = arguments.prefix ? path_make_absolute(arguments.prefix) : NULL;
    BuildOptions options = { .source = arguments.source,
                             .prefix = prefix,
                             .profile = profile,
                             .passed_on = call->passed_on,
                             .pgo = arguments.optimising.pgo,
                             .compiling = { .compiler = compiler,
                                            .workloads = &workloads,
                                            .bolt = arguments.optimising.bolt,
                                            .training = training,
                                            .save_training = arguments.save_training },
                             .progress = cli_progress,
                             .on_note = print_note };
    return compiler && run_build(call, &arguments, &configured, options, error);
}

const Command command_build = {
    .name = "build",
    .operands = "--pg-source DIR --prefix DIR [-- ARGUMENTS FOR MESON OR CONFIGURE]",
    .summary = "Build, test and install a server, plain or with a profile and PGO",
    .example = "--pg-source postgresql-18.6.tar.bz2 --prefix /opt/pg-tuned --profile profile --pgo",
    .run = run_command,
};
