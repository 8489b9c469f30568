#include "probes/cpu/cpu_read.h"
#include "probes/os/files.h"
#include "tuner/cli/command_line.h"
#include "tuner/cli/lists.h"
#include "tuner/cli/workload_options.h"
#include "tuner/profile/describe.h"
#include "tuner/report/comparing.h"
#include "tuner/report/report.h"
#include "tuner/report/samples_file.h"
#include "tuner/server/input_files.h"

constexpr int MAX_ROUNDS = 1000;

typedef struct {
    WorkloadOptions workload;
    HostOptions host;
    char *pg_source, *locks, *atomics, *rounds, *margin, *require, *html, *samples;
    gboolean one_server, markdown;
} Arguments;

static bool
check_sides(const Invocation *call, const Arguments *arguments, GError **error)
{
    const HostOptions *host = &arguments->host;
    bool builds = arguments->locks || arguments->atomics || arguments->one_server || host->cc ||
                  host->cflags || host->portable || host->runner || call->passed_on;
    if (arguments->pg_source && call->operands)
        return fail_usage(error, "give installations or --pg-source, not both");
    if (arguments->workload.variation && strv_count(call->operands) != 1)
        return fail_usage(
            error, "--vary needs exactly one installation" HINT
                   "For example: pg_spintune compare /usr/lib/postgresql/18 --vary jit=on,off");
    if (arguments->workload.extensions && !arguments->pg_source)
        return fail_usage(error, "--extension goes with --pg-source" HINT
                                 "An installation is not changed. Install the extension's package, "
                                 "or build the installation with \"build --extension\".");
    if (arguments->pg_source)
        return arguments->locks || arguments->atomics ||
               fail_usage(error, "--pg-source needs --locks or --atomics" HINT
                                 "\"pg_spintune pick --list\" lists the names.");
    if (builds)
        return fail_usage(error,
                          "--locks, --atomics and the options for building go with --pg-source");
    return strv_count(call->operands) >= 2 || arguments->workload.variation ||
           fail_usage(error, "an argument is missing" DETAIL "Usage: pg_spintune compare %s",
                      call->command->operands);
}

static bool
parse_arguments(Invocation *call, Arguments *arguments, GError **error)
{
    const GOptionEntry entries[] = {
        OPTIONS_TIMED_WORKLOAD(arguments->workload),
        OPTION_TEXT("vary", &arguments->workload.variation, "NAME=V1,V2",
                    "Compare these values of a setting on one installation"),
        OPTION_TEXT("rounds", &arguments->rounds, "N",
                    "Paired rounds (default: " G_STRINGIFY(COMPARE_ROUNDS) ")"),
        OPTION_MARGIN(&arguments->margin),
        OPTION_TEXT("require", &arguments->require, "faster|not-slower",
                    "Exit with 3 unless every other server is shown to be that"),
        OPTION_TEXT("html", &arguments->html, "FILE", "Write the report there too"),
        OPTION_MARKDOWN(&arguments->markdown),
        OPTION_TEXT("samples", &arguments->samples, "FILE",
                    "Write the samples there, for \"decide\""),
        OPTION_TEXT("pg-source", &arguments->pg_source, "DIR",
                    "Build the servers from this tree, with its own lock as the baseline"),
        OPTION_TEXT("locks", &arguments->locks, "A,B", "The locks to build"),
        OPTION_TEXT("atomics", &arguments->atomics, "A,B",
                    "The modes to build: llsc, outline, lse"),
        OPTION_FLAG("one-server", &arguments->one_server,
                    "Build one server that switches between the locks"),
        OPTION_EXTENSION(arguments->workload),
        OPTIONS_TOOLCHAIN(arguments->host),
        OPTIONS_END,
    };
    call->passes_on = strv_find_prefix(call->arguments, "--pg-source") != NULL;
    if (!cli_parse(call, entries, error) || !check_sides(call, arguments, error) ||
        !cli_check_markdown(call, arguments->markdown, error))
        return false;
    return arguments->require == NULL ||
           strv_contains(STRV("faster", "not-slower"), arguments->require) ||
           fail_usage(error, "--require must be faster or not-slower, not \"%.40s\"",
                      arguments->require);
}

static bool
meets_requirement(const Comparing *comparing, const char *require)
{
    const Decision *decision = comparing->decision;
    for (guint i = 1; i < comparing->sides->len; i++) {
        const char *name = g_array_index(comparing->sides, CompareSide, i).name;
        const Comparison *comparison =
            decision ? comparisons_find(decision->comparisons, name) : NULL;
        if (!comparison ||
            !decision_meets(decision, comparison, g_str_equal(require, "not-slower")))
            return false;
    }
    return true;
}

static char **
list_inputs(const Arguments *arguments, const CompareOptions *options)
{
    char **inputs = choice_list_inputs(options->workloads);
    g_autofree char *toolchain =
        g_strjoin(" ", arguments->host.cc ? arguments->host.cc : "", arguments->host.cflags, NULL);
    input_files_scan(&inputs, toolchain, STRV("."));
    strv_extend(&inputs, STRV((char *) options->pg_source));
    strv_foreach (prefix, options->prefixes)
        strv_foreach (part, STRV("bin", "lib", "share", "postgres", "initdb", "pgbench", "psql"))
            strv_addf(&inputs, "%s/%s", *prefix, *part);
    return inputs;
}

static bool
run_comparison(Invocation *call, const Arguments *arguments, CompareOptions *options,
               GError **error)
{
    g_autofree char *page_path = NULL, *samples_path = NULL;
    g_auto(GStrv) inputs = list_inputs(arguments, options);
    if (!cli_resolve_output(arguments->html, inputs, &page_path, error) ||
        !cli_resolve_output(arguments->samples, inputs, &samples_path, error) ||
        !workload_check_sandbox(options->workloads, error))
        return false;
    if (page_path && g_strcmp0(page_path, samples_path) == 0)
        return fail_usage(error, "--html and --samples name one file");
    g_autoptr(Cpu) cpu = cpu_read(NULL, error);
    g_autoptr(Topology) topology = cpu ? topology_read(cpu, false, error) : NULL;
    g_autoptr(Host) host =
        topology && arguments->pg_source ? host_probe(&arguments->host, error) : NULL;
    if (topology == NULL || (arguments->pg_source && host == NULL))
        return false;
    options->host = host;
    options->usable_cpus = topology->usable_cpus;

    g_auto(Comparing) comparing = {};
    if (!compare_run(&comparing, options, error))
        return false;
    g_autoptr(json_t) result = comparing_to_json(&comparing);
    json_object_set_new(result, "cpu", describe_cpu(host ? host->cpu : cpu, topology));
    call->mismatch = arguments->require && !meets_requirement(&comparing, arguments->require);
    if (arguments->require)
        json_absorb(result, json_pack("{ss sb}", "require", arguments->require, "requirement_met",
                                      !call->mismatch));
    json_object_set_new(result, "command", command_line_format_public(call));
    g_autofree char *markdown = comparing_format_markdown(&comparing, result);
    json_object_set_new(result, "markdown", comparing.decision ? json_text(markdown) : json_null());
    g_autoptr(json_t) view = report_view(result);
    if (arguments->markdown)
        cli_print_markdown(result, markdown);
    else
        cli_print(call, result, view, STRV("settings", "compare"));

    g_autofree char *page = page_path ? report_html(result) : NULL;
    g_autofree char *samples = samples_path ? samples_format(comparing.race.samples) : NULL;
    return (page == NULL || file_replace(page_path, page, error)) &&
           (samples == NULL || file_replace(samples_path, samples, error));
}

static bool
run_command(Invocation *call, GError **error)
{
    Arguments arguments = {};
    g_auto(WorkloadChoice) workloads = {};
    g_auto(GStrv) locks = NULL, atomics = NULL;
    double rounds = COMPARE_ROUNDS;
    Rules rules;
    if (!parse_arguments(call, &arguments, error) ||
        !workload_options_read(&arguments.workload, &workloads, error) ||
        (arguments.pg_source && !choice_scan_archive(&workloads, error)) ||
        !list_parse_names("--locks", arguments.locks, &locks, error) ||
        !list_parse_names("--atomics", arguments.atomics, &atomics, error) ||
        !number_parse("--rounds", arguments.rounds, "", MIN_ROUNDS, MAX_ROUNDS, &rounds, error) ||
        !cli_read_rules(&(RuleOptions){ .margin = arguments.margin }, &rules, error))
        return false;
    rules.min_rounds = MIN_ROUNDS;
    CompareOptions options = { .prefixes = call->operands,
                               .pg_source = arguments.pg_source,
                               .locks = locks,
                               .atomics = atomics,
                               .passed_on = call->passed_on,
                               .in_one_server = arguments.one_server,
                               .workloads = &workloads,
                               .rounds = (int) rounds,
                               .rules = rules,
                               .progress = cli_progress };
    return run_comparison(call, &arguments, &options, error);
}

const Command command_compare = {
    .name = "compare",
    .operands =
        "PREFIX_A PREFIX_B [PREFIX...] | PREFIX --vary NAME=V1,V2 | --pg-source DIR --locks A,B",
    .summary = "Time real servers side by side: installations, releases, settings or locks",
    .example = "/usr/lib/postgresql/18 /opt/pg-tuned --clients 8,64 --html compare.html",
    .max_operands = COMPARE_MAX_SIDES,
    .run = run_command,
};
