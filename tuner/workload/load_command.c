#include "tuner/workload/load_command.h"

#include <math.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "probes/os/clock.h"
#include "probes/os/files.h"
#include "probes/os/output.h"
#include "tuner/workload/load_program.h"

constexpr int POLL_US = 1000;
constexpr int LEAVE_TIMEOUT_S = 60;

/* Before release 15, statistics may be half a second old. */
constexpr int FRESH_STATISTICS_MAJOR = 15;
constexpr int STATISTICS_AGE_US = 550000;

/* Beside a hundred times as many failures, commits are a driver's handshake and not the load. */
constexpr double MIN_COMMITS_PER_ROLLBACK = 0.01;

#define OTHER_SESSIONS                                                                             \
    "FROM pg_stat_activity WHERE backend_type = 'client backend' AND pid <> pg_backend_pid()"
#define OTHER_DATABASES "FROM pg_stat_database WHERE datname <> current_database()"

static bool
query_number(const Cluster *cluster, const char *sql, double *number, GError **error)
{
    Cluster apart = *cluster;
    apart.database = CLUSTER_SPARE_DATABASE;
    g_autofree char *text = cluster_query(&apart, sql, error);
    *number = text ? g_ascii_strtod(text, NULL) : 0;
    return text != NULL;
}

/* A session reports its last transactions as it leaves. */
static bool
count_transactions(const Cluster *cluster, CommandRun *totals, GError **error)
{
    double n_left = 1;
    for (double deadline_s = clock_now_s() + LEAVE_TIMEOUT_S; n_left > 0;) {
        if (clock_now_s() > deadline_s)
            return fail_as(error, ERROR_TIMEOUT, "its sessions did not end within %d s",
                           LEAVE_TIMEOUT_S);
        if (!query_number(cluster,
                          "SELECT count(pg_terminate_backend(pid)) " OTHER_SESSIONS
                          " AND datname <> current_database()",
                          &n_left, error))
            return false;
    }
    if (cluster->server->major < FRESH_STATISTICS_MAJOR)
        g_usleep(STATISTICS_AGE_US);
    return query_number(cluster, "SELECT sum(xact_commit) " OTHER_DATABASES, &totals->n_committed,
                        error) &&
           query_number(cluster, "SELECT sum(xact_rollback) " OTHER_DATABASES,
                        &totals->n_rolled_back, error);
}

/* Each session commits one transaction as it starts.  Only the log counts them in release 13. */
static double
count_connections(const Cluster *cluster, off_t log_offset)
{
    g_autoptr(FILE) log = fopen(cluster->log_path, "re");
    g_autofree char *line = NULL;
    size_t capacity = 0;
    double count = 0;
    if (log && fseeko(log, log_offset, SEEK_SET) == 0)
        while (getline(&line, &capacity, log) > 0)
            count += strstr(line, " connection authorized: ") &&
                     !strstr(line, " database=" CLUSTER_SPARE_DATABASE);
    return count;
}

static Process *
start_command(const Cluster *cluster, const Workload *workload, const LoadSpec *spec,
              const char *log_path, GError **error)
{
    g_auto(GStrv) environment = NULL;
    strv_addf(&environment, "SPINTUNE_CLIENTS=%d", spec->clients);
    strv_addf(&environment, "SPINTUNE_SCALE=%d", MAX(spec->scale, 1));
    g_autofree char *options = load_session_options(cluster, workload);
    if (*options)
        strv_addf(&environment, "PGOPTIONS=%s", options);
    g_autofree char *current_directory = g_get_current_dir();
    g_auto(GStrv) sandbox =
        cluster->sandbox ? sandbox_build_load_argv(cluster->directory, cluster->clients->bindir)
                         : NULL;
    ProcessSpec shell = { .argv = STRV("/bin/sh", "-c", (char *) workload->command),
                          .environment = environment,
                          .sandbox = sandbox,
                          .directory = current_directory,
                          .timeout_s = LEAVE_TIMEOUT_S,
                          .stop_signal = SIGKILL,
                          .log_path = log_path };
    return cluster_start_as_user(cluster, shell, error);
}

/* *n_cut gets the transactions that were under way, and that stopping it will roll back. */
static bool
wait_for_command(const Cluster *cluster, Process *process, double limit_s, CommandRun *run,
                 double *n_cut, GError **error)
{
    double started_s = clock_now_s();
    while (!(run->has_ended = !process_is_running(process)) &&
           clock_now_s() - started_s < limit_s) {
        if (!process_check_interruption(error))
            return false;
        g_usleep(POLL_US);
    }
    run->seconds = clock_now_s() - started_s;
    if (run->has_ended)
        return process_wait(process, error);
    kill(-process->program_pid, SIGSTOP);
    bool counted = query_number(cluster, "SELECT count(xact_start) " OTHER_SESSIONS, n_cut, error);
    for (double deadline_s = clock_now_s() + LEAVE_TIMEOUT_S;
         cluster->sandbox && process_is_running(process) && clock_now_s() < deadline_s;
         g_usleep(POLL_US)) {
        process_signal(process, SIGTERM);
        process_signal(process, SIGCONT);
    }
    return counted;
}

static char **
list_children(void)
{
    g_autofree char *pids = file_read_value("/proc/thread-self", "children");
    return strv_split(pids);
}

/* Outside a sandbox, what the command leaves behind becomes our child, daemons included. */
static void
kill_orphans(char *const *earlier_children)
{
    for (bool found = true; found;) {
        g_auto(GStrv) children = list_children();
        g_auto(GStrv) orphans = set_subtract(children, earlier_children);
        found = orphans != NULL;
        strv_foreach (orphan, orphans) {
            pid_t pid = (pid_t) g_ascii_strtoll(*orphan, NULL, 10);
            kill(pid, SIGKILL);
            waitpid(pid, NULL, 0);
        }
    }
}

/* Reaping what it started also keeps that CPU time from passing for other work on the host. */
static bool
run_once(const Cluster *cluster, const Workload *workload, const LoadSpec *spec, CommandRun *run,
         double *n_cut, GError **error)
{
    g_autofree char *log_path = g_strconcat(cluster->directory, "-command.log", NULL);
    g_auto(GStrv) earlier_children = list_children();
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    Process *process = start_command(cluster, workload, spec, log_path, error);
    bool done =
        process && wait_for_command(cluster, process, spec->seconds > 0 ? spec->seconds : INFINITY,
                                    run, n_cut, error);
    g_clear_pointer(&process, process_free);
    kill_orphans(earlier_children);
    prctl(PR_SET_CHILD_SUBREAPER, 0);
    unlink(log_path);
    return done;
}

bool
load_command_run(const Cluster *cluster, const Workload *workload, const LoadSpec *spec,
                 CommandRun *run, GError **error)
{
    CommandRun before;
    double n_cut = 0;
    struct stat log = {};
    if (!count_transactions(cluster, &before, error))
        return load_explain(cluster, workload, error);
    stat(cluster->log_path, &log);
    if (!run_once(cluster, workload, spec, run, &n_cut, error) ||
        !count_transactions(cluster, run, error))
        return load_explain(cluster, workload, error);
    run->log_offset = (size_t) log.st_size;
    run->n_rolled_back = fmax(run->n_rolled_back - before.n_rolled_back - n_cut, 0);
    run->n_committed -= before.n_committed + count_connections(cluster, log.st_size);
    if (run->n_committed <= MIN_COMMITS_PER_ROLLBACK * run->n_rolled_back)
        run->n_committed = 0;
    return (!run->has_ended && run->n_rolled_back == 0) ||
           load_command_check_commits(cluster, run, error);
}

bool
load_command_check_commits(const Cluster *cluster, const CommandRun *run, GError **error)
{
    if (run->n_committed > 0)
        return true;
    if (run->n_rolled_back == 0)
        return fail(error,
                    "the --load command made no transaction on %s within %.3g s" HINT
                    "It must connect to $PGHOST and $PGPORT, or to $DATABASE_URL.%s%s",
                    cluster->name, run->seconds,
                    cluster->sandbox ? " The sandbox stops it from reaching anything else." : "",
                    run->has_ended ? "" : " If it is slow to start, raise --seconds.");
    fail(error, "every transaction of the --load command failed on %s", cluster->name);
    g_autofree char *log = output_read_end(cluster->log_path, run->log_offset);
    const char *cause = strstr(log, "ERROR:  ");
    if (cause)
        error_append(error, DETAIL "%.*s", (int) MIN(strcspn(cause, "\n"), 400), cause);
    return cluster_explain_failure(cluster, error);
}
