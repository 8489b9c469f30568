#include "probes/os/clock.h"
#include "tuner/cli/command_line.h"
#include "tuner/cli/lists.h"
#include "tuner/cli/profile_output.h"
#include "tuner/cli/workload_options.h"
#include "tuner/report/samples_file.h"
#include "tuner/report/tuning.h"

constexpr int MAX_BUDGET_S = 86400;

typedef struct {
    HostOptions host;
    RuleOptions rules;
    char *output, *pg_source, *budget, *candidate, *cpus;
    WorkloadOptions workload;
    gboolean server, exhaustive, dry_run;
} Arguments;

static bool
check_server_options(const Invocation *call, const Arguments *arguments, GError **error)
{
    g_auto(GStrv) workload = workload_options_strv(&arguments->workload);
    if (!arguments->server)
        return !(workload || arguments->workload.extensions || call->passed_on) ||
               fail_usage(error, "--script, --clients, the other options of a workload, and "
                                 "arguments after \"--\" "
                                 "go with --server");
    if (arguments->pg_source == NULL)
        return fail_usage(error, "--server needs a tree to build" HINT "Add --pg-source DIR.");
    if (arguments->rules.workers || arguments->rules.scenarios)
        return fail_usage(error, "--workers and --scenario are for the kernels" HINT
                                 "With --server, give --clients and --workload.");
    return arguments->host.cpuinfo == NULL || arguments->dry_run ||
           fail_usage(error,
                      "a server cannot run on a CPU that is known only from a cpuinfo file" HINT
                      "Run this on that CPU, or use \"pg_spintune pick\".");
}

static bool
parse_arguments(Invocation *call, Arguments *arguments, GError **error)
{
    const GOptionEntry entries[] = {
        OPTION_OUTPUT(&arguments->output),
        OPTION_TEXT("pg-source", &arguments->pg_source, "DIR",
                    "Take the stock lock from this PostgreSQL tree"),
        OPTION_TEXT("budget", &arguments->budget, "SECONDS",
                    "Time for the whole run; with --server, for all but the builds"),
        OPTION_FLAG("server", &arguments->server,
                    "Race the locks in a real server, built from --pg-source"),
        OPTIONS_TIMED_WORKLOAD(arguments->workload),
        OPTION_EXTENSION(arguments->workload),
        OPTIONS_RULES(arguments->rules),
        OPTION_TEXT("candidate", &arguments->candidate, "NAME|DIR",
                    "Confirm this candidate, or this profile's, without a race"),
        OPTION_FLAG("exhaustive", &arguments->exhaustive, "Time every candidate in every cell"),
        OPTION_FLAG("dry-run", &arguments->dry_run,
                    "Print the cells, the candidates and the expected time"),
        OPTION_TEXT("cpus", &arguments->cpus, "N",
                    "With --dry-run: plan for a host with this many CPUs"),
        OPTIONS_HOST(arguments->host),
        OPTIONS_END,
    };
    call->passes_on = true;
    if (!cli_parse(call, entries, error) || !check_server_options(call, arguments, error))
        return false;
    if (arguments->candidate && arguments->exhaustive)
        return fail_usage(error, "--candidate and --exhaustive exclude each other");
    if (arguments->cpus && !arguments->dry_run)
        return fail_usage(error, "--cpus goes with --dry-run" HINT
                                 "To tune on fewer CPUs, run this under taskset.");
    return arguments->output || arguments->dry_run ||
           fail_usage(error, "no output directory is given" HINT "Add \"-o profile\".");
}

static bool
run_plan(const Invocation *call, const Arguments *arguments, TuningPlan *plan, GError **error)
{
    g_auto(TuningResult) result = {};
    if (!tune_run(plan, &result, error))
        return false;
    g_autoptr(Profile) profile = tuning_profile(&result, command_line_format_public(call));
    g_autofree char *samples = samples_format(result.samples);
    json_t *extra = json_pack("{so so so}", "cc", cli_quoted(arguments->host.cc), "release",
                              json_text(result.release), "again",
                              command_line_format_again(call, profile->json));
    if (arguments->pg_source)
        json_object_set_new(extra, "pg_source", cli_quoted(arguments->pg_source));
    return cli_store_profile(call, profile, samples, arguments->output, extra, error);
}

static bool
run_command(Invocation *call, GError **error)
{
    Arguments arguments = {};
    TuneOptions options = { .started_s = clock_now_s(), .progress = cli_progress };
    g_autoptr(GArray) workers = NULL;
    g_auto(GStrv) names = NULL;
    g_auto(WorkloadChoice) workloads = {};
    double cpus = 0;
    if (!parse_arguments(call, &arguments, error) ||
        !number_parse("--cpus", arguments.cpus, "", 1, CPU_MAX_PROCESSORS, &cpus, error) ||
        !cli_read_rules(&arguments.rules, &options.rules, error) ||
        !number_parse("--budget", arguments.budget, "s", 0.001, MAX_BUDGET_S, &options.budget_s,
                      error) ||
        !list_parse_counts("--workers", arguments.rules.workers, PLAN_MAX_WORKERS, &workers,
                           error) ||
        !list_parse_names("--scenario", arguments.rules.scenarios, &names, error) ||
        !workload_options_read(&arguments.workload, &workloads, error) ||
        !choice_scan_archive(&workloads, error) ||
        (!arguments.dry_run && (!workload_check_sandbox(&workloads, error) ||
                                !profile_check_destination(arguments.output, error))))
        return false;
    options.pg_source = arguments.pg_source;
    options.workers = workers;
    options.scenarios = names;
    options.server = arguments.server ? &workloads : NULL;
    options.passed_on = call->passed_on;
    options.candidate = arguments.candidate;
    options.is_dry_run = arguments.dry_run;
    options.exhaustive = arguments.exhaustive;
    options.planned_cpus = (int) cpus;

    arguments.host.pins_workers = !arguments.server;
    g_autoptr(Host) host = host_probe(&arguments.host, error);
    g_auto(TuningPlan) plan = {};
    if (host == NULL || !tune_make_plan(&plan, host, &options, error))
        return false;
    if (!arguments.dry_run)
        return run_plan(call, &arguments, &plan, error);
    g_autoptr(json_t) preview = tuning_preview(&plan);
    cli_print(call, preview, NULL, STRV("preview"));
    return true;
}

const Command command_tune = {
    .name = "tune",
    .operands = "-o DIR [-- ARGUMENTS FOR A SERVER'S MESON OR CONFIGURE]",
    .summary = "Time ways of waiting for locks on this host, and write a profile",
    .example = "-o profile --pg-source ~/src/postgresql-18.6",
    .run = run_command,
};
