#include <string.h>

#include "probes/cpu/cpu_read.h"
#include "probes/os/files.h"
#include "tuner/cli/cli.h"
#include "tuner/cli/lists.h"
#include "tuner/render/template.h"
#include "tuner/report/diagnosis.h"

constexpr int MIN_SECONDS = 1;
constexpr int MAX_SECONDS = 600;
constexpr int MAX_PID = 4194304; /* the kernel's limit */

typedef struct {
    char *data_directory, *pid, *seconds, *connection_string, *recording, *html;
} Arguments;

/* The process list shows our arguments, and a connection string may hold a password. */
static void
hide_argument(const Invocation *call, const char *value)
{
    strv_foreach (argument, value ? call->arguments : NULL)
        if (g_str_has_suffix(*argument, value))
            memset(*argument + strlen(*argument) - strlen(value), '*', strlen(value));
}

static bool
parse_arguments(Invocation *call, Arguments *arguments, GError **error)
{
    const GOptionEntry entries[] = {
        OPTION_TEXT("pgdata", &arguments->data_directory, "DIR",
                    "The server's data directory (default: the only server that runs)"),
        OPTION_TEXT("pid", &arguments->pid, "N", "Any of the server's processes"),
        OPTION_TEXT("seconds", &arguments->seconds, "S",
                    "How long to sample (default: " G_STRINGIFY(DIAGNOSE_SECONDS) ")"),
        { "dbname", 'd', 0, G_OPTION_ARG_FILENAME, &arguments->connection_string,
          "Connect as psql would (default: as its owner, over its socket)", "CONNINFO" },
        OPTION_TEXT("perf-data", &arguments->recording, "FILE",
                    "Read what \"perf record\" wrote earlier on this host"),
        OPTION_TEXT("html", &arguments->html, "FILE", "Write the report there too"),
        OPTIONS_END,
    };
    if (!cli_parse(call, entries, error))
        return false;
    hide_argument(call, arguments->connection_string);
    if (arguments->data_directory && arguments->pid)
        return fail_usage(error, "--pgdata and --pid both name the server" HINT "Give one.");
    return !(arguments->recording && (arguments->seconds || arguments->connection_string)) ||
           fail_usage(error, "--seconds and --dbname are for a live server, not for --perf-data");
}

static bool
run_command(Invocation *call, GError **error)
{
    Arguments arguments = {};
    double seconds = DIAGNOSE_SECONDS, pid = 0;
    g_autofree char *page_path = NULL;
    if (!parse_arguments(call, &arguments, error) ||
        !number_parse("--seconds", arguments.seconds, "s", MIN_SECONDS, MAX_SECONDS, &seconds,
                      error) ||
        !number_parse("--pid", arguments.pid, "", 1, MAX_PID, &pid, error) ||
        !cli_resolve_output(
            arguments.html,
            STRV(arguments.recording ? arguments.recording : arguments.data_directory), &page_path,
            error))
        return false;
    g_autoptr(Cpu) cpu = cpu_read(NULL, error);
    DiagnoseOptions options = { arguments.data_directory,
                                arguments.recording,
                                arguments.connection_string,
                                (int) pid,
                                seconds,
                                cli_progress };
    g_auto(Diagnosis) diagnosis = {};
    if (cpu == NULL || !diagnosis_run(&diagnosis, &options, error))
        return false;

    g_autoptr(json_t) result =
        diagnosis_to_json(&diagnosis, call->self, strv_contains(cpu->features, "atomics"));
    g_autoptr(json_t) view = diagnosis_view(result);
    cli_print(call, result, view, STRV("diagnose"));
    g_autofree char *page =
        page_path ? template_render("tuner/report/templates/diagnose.html.in", view, ESCAPE_HTML)
                  : NULL;
    return page == NULL || file_replace(page_path, page, error);
}

const Command command_diagnose = {
    .name = "diagnose",
    .operands = "[--pgdata DIR | --pid N | --perf-data FILE]",
    .summary = "Say what a running server waits for, and what would help",
    .example = "--pgdata /var/lib/postgresql/18/main --dbname 'host=/run/postgresql user=postgres'",
    .run = run_command,
};
