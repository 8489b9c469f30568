#include "tuner/workload/setup.h"

#include <math.h>
#include <string.h>
#include <unistd.h>

#include "probes/os/embedded.h"
#include "probes/os/files.h"
#include "probes/os/output.h"
#include "probes/os/text.h"

constexpr int BLOCK_BYTES = 65536; /* what a pipe holds */
#define QUOTED_LINES 6
#define DATABASE_MARK "pg_spintune-database "

typedef struct {
    Process *psql;
    GString *block;
    const long *next_skipped_line, *skipped_lines_end; /* those that become comments */
    bool has_stopped;
} Feeder;

static bool
flush_input(Feeder *feeder, GError **error)
{
    feeder->has_stopped = !process_feed(feeder->psql, feeder->block->str, feeder->block->len);
    g_string_truncate(feeder->block, 0);
    return !feeder->has_stopped || fail(error, "psql has stopped reading");
}

static bool
feed_piece(const Piece *piece, void *data, GError **error)
{
    Feeder *feeder = data;
    if (feeder->next_skipped_line < feeder->skipped_lines_end &&
        piece->line == *feeder->next_skipped_line) {
        g_string_append(feeder->block, "-- ");
        feeder->next_skipped_line++;
    }
    g_string_append_len(feeder->block, piece->text, (gssize) piece->length);
    return feeder->block->len < BLOCK_BYTES || flush_input(feeder, error);
}

/* Patterns of psql's error, each with its hint. */
static const char *const hints[][2] = {
    { "invalid (\\w+ )?locale|ICU is not supported",
      "Install the locale, or build with ICU. Or dump as SQL without --create, for a database in "
      "the C locale." },
    { "ERROR:  directory \".*\" does not exist|could not set permissions on directory",
      "For a tablespace, dump with --no-tablespaces, or dump one database with pg_dump." },
    { "extension \".*\" is not available|could not open extension control file",
      "With --pg-source, give its source with --extension DIR. An installation needs its "
      "package." },
    { "invalid command \\\\restrict",
      "This psql is older than the pg_dump. Use a current minor release, or delete the \\restrict "
      "and \\unrestrict lines." },
};

static void
add_hint(const SetupScan *scan, long line, const char *message, GError **error)
{
    if (line <= scan->last_drop_line && strstr(message, "does not exist"))
        error_append(error, HINT "It was dumped with --clean, and a new cluster has nothing to "
                                 "drop. Dump it without --clean, or with --if-exists too.");
    for (size_t i = 0; i < G_N_ELEMENTS(hints); i++)
        if (g_regex_match_simple(hints[i][0], message, G_REGEX_RAW, 0))
            error_append(error, HINT "%s", hints[i][1]);
}

/* psql calls the setup "<stdin>", and notices may come before its error. */
static bool
explain_failure(const Cluster *cluster, const SetupFile *file, const SetupScan *scan,
                const char *log, GError **error)
{
    enum { FIELD_FILE = 1, FIELD_LINE, FIELD_MESSAGE };
    g_autoptr(GRegex) regex = g_regex_new(
        "^psql:(.+?):(\\d+): (?!NOTICE|WARNING|INFO|LOG|DEBUG)((?:.*\n?){1," G_STRINGIFY(
            QUOTED_LINES) "})",
        G_REGEX_RAW | G_REGEX_MULTILINE, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    if (!error_is(*error, ERROR_EXIT_STATUS) || !g_regex_match(regex, log, 0, &match)) {
        g_prefix_error(error, "\"%s\" failed on %s: ", file->name, cluster->name);
        return cluster_explain_failure(cluster, error);
    }
    g_auto(GStrv) fields = g_match_info_fetch_all(match);
    long line = g_ascii_strtoll(fields[FIELD_LINE], NULL, 10);
    bool is_included = !g_str_equal(fields[FIELD_FILE], "<stdin>");
    g_autofree char *location = is_included
                                    ? g_strdup_printf("line %ld of \"%s\", which \"%s\" includes,",
                                                      line, fields[FIELD_FILE], file->name)
                                    : setup_file_format_location(file, line);
    g_clear_error(error);
    fail(error, "%s failed on %s", location, cluster->name);
    g_autofree char *message = g_strdup(fields[FIELD_MESSAGE]);
    for (char *rest = fields[FIELD_MESSAGE], *text; (text = text_next_line(&rest));)
        error_append(error, DETAIL "%.400s", text);
    cluster_explain_failure(cluster, error);
    add_hint(scan, is_included ? G_MAXLONG : line, message, error);
    return false;
}

/* pg_dumpall may end in a "postgres" that holds nothing. */
static bool
choose_database(Cluster *cluster, const char *log, GError **error)
{
    const char *mark = g_strrstr(log, DATABASE_MARK);
    const char *last = mark ? mark + strlen(DATABASE_MARK) : NULL;
    if (last)
        cluster_use_database(cluster, g_strndup(last, strcspn(last, "\n")));
    char *chosen =
        cluster_query(cluster, embedded_get_text("tuner/workload/sql/choose_database.sql"), error);
    if (chosen)
        cluster_use_database(cluster, chosen);
    return chosen != NULL;
}

/* A setup that reads the user's files runs as the user. */
static Process *
start_psql(const Cluster *cluster, const SetupScan *scan, char *const *variables,
           const char *log_path, GError **error)
{
    g_auto(GStrv) argv = strv_concat(STRV("psql", "-Xq", "-o", "/dev/null"), NULL);
    strv_foreach (variable, variables)
        strv_extend(&argv, STRV("-v", *variable));
    strv_extend(
        &argv, STRV("-v", "ON_ERROR_STOP=1", "-f", "-", "-c", ("\\echo " DATABASE_MARK ":DBNAME")));
    g_autofree char *options = cluster_format_options(
        cluster, SESSION_WRITES | SESSION_HAS_NO_TIMEOUT | SESSION_PUBLIC_LAST);
    g_autofree char *options_variable = g_strconcat("PGOPTIONS=", options, NULL);
    ProcessSpec spec = { .argv = argv,
                         .environment = STRV(options_variable),
                         .directory = scan->files_directory,
                         .timeout_s = INFINITY,
                         .log_path = log_path,
                         .is_fed = true };
    if (scan->files_directory == NULL)
        return cluster_start_client(cluster, spec, error);
    g_auto(GStrv) paths = NULL, sandbox = NULL;
    if (cluster->sandbox) {
        paths = strv_concat(cluster->sandbox->readable_paths, scan->psql_files);
        spec.sandbox = sandbox = sandbox_build_argv(
            &(Sandbox){ paths, cluster->sandbox->writable_directories }, spec.directory, NULL);
    }
    return cluster_start_as_user(cluster, spec, error);
}

static bool
prepare_database(Cluster *cluster, const SetupScan *scan, GError **error)
{
    if (*scan->prerequisites && !cluster_run_script(cluster, scan->prerequisites, error))
        return fail_within(error,
                           "cannot make the setup's roles and tablespaces on %s: ", cluster->name);
    if (!scan->makes_postgres)
        return true;
    cluster_use_database(cluster, g_strdup(CLUSTER_SPARE_DATABASE));
    return cluster_execute(cluster, "DROP DATABASE postgres WITH (FORCE)", error);
}

bool
setup_load(Cluster *cluster, const SetupFile *file, const SetupScan *scan, char *const *variables,
           GError **error)
{
    g_autofree char *log_path = g_strconcat(cluster->directory, "-setup.log", NULL);
    g_autoptr(Process) psql = prepare_database(cluster, scan, error)
                                  ? start_psql(cluster, scan, variables, log_path, error)
                                  : NULL;
    if (psql == NULL)
        return false;
    g_autoptr(GString) block = g_string_new(NULL);
    Feeder feeder = { psql, block };
    if (cluster->server->major < TRANSACTION_TIMEOUT_MAJOR && scan->timeout_lines->len > 0) {
        feeder.next_skipped_line = (const long *) scan->timeout_lines->data;
        feeder.skipped_lines_end = feeder.next_skipped_line + scan->timeout_lines->len;
    }
    if (!setup_file_read(file, cluster->clients, feed_piece, &feeder, error) ||
        !flush_input(&feeder, error)) {
        if (!feeder.has_stopped)
            return false;
        g_clear_error(error); /* psql knows why, and "\quit" is no error */
    }

    bool done = process_wait(psql, error);
    g_autofree char *log = output_read_end(log_path, 0);
    unlink(log_path);
    g_autofree char *location = g_strdup_printf("ALTER SYSTEM in \"%s\"", file->name);
    return done ? choose_database(cluster, log, error) &&
                      cluster_adopt_altered(cluster, location, error)
                : explain_failure(cluster, file, scan, log, error);
}
