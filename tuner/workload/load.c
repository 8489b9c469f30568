#include "tuner/workload/load.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "probes/os/clock.h"
#include "probes/os/files.h"
#include "probes/os/threads.h"
#include "tuner/workload/load_command.h"
#include "tuner/workload/load_program.h"

/* A thousand backends can take this long to start while the first ones already run. */
constexpr int CONNECT_TIMEOUT_S = 120;
constexpr int CONNECT_POLL_US = 2000;

/* How long a run may outlast its time. */
constexpr int LAST_TRANSACTION_S = 3600;

/* How soon a signal or a dead client is noticed during a long slice. */
constexpr int WATCH_US = 100000;

typedef struct {
    gint64 from_us, to_us;
    gint64 earlier_us; /* the length of all those before it */
} Pause;

struct Load {
    const Cluster *cluster;
    const Workload *workload;
    char *directory; /* of the transaction logs, one for each thread */
    char *output_path;
    Process *process;
    GArray *pauses;
    gint64 paused_at_us; /* 0 while it runs */
};

bool
load_run(const Cluster *cluster, const Workload *workload, const LoadSpec *spec, GError **error)
{
    CommandRun run;
    if (workload->command)
        return load_command_run(cluster, workload, spec, &run, error) &&
               load_command_check_commits(cluster, &run, error);
    g_auto(GStrv) argv = load_argv(cluster, workload, spec, error);
    g_autofree char *options = load_session_options(cluster, workload);
    g_autofree char *output =
        argv ? cluster_capture_client(cluster, argv, options, spec->seconds + LAST_TRANSACTION_S,
                                      error)
             : NULL;
    return output || load_explain(cluster, workload, error);
}

static bool
check_running(Load *load, GError **error)
{
    if (!process_check_interruption(error))
        return false;
    if (process_is_running(load->process))
        return true;
    if (process_wait(load->process, error))
        fail(error, "its clients stopped by themselves");
    return load_explain(load->cluster, load->workload, error);
}

/* pgbench opens its logs only once it can be stopped in good order. */
static bool
await_clients(Load *load, const char *application, int count, GError **error)
{
    g_autofree char *sql =
        g_strdup_printf("SELECT count(*) >= %d FROM pg_stat_activity WHERE application_name = '%s'",
                        count, application);
    for (double deadline_s = clock_now_s() + CONNECT_TIMEOUT_S; check_running(load, error);) {
        g_usleep(CONNECT_POLL_US);
        g_autoptr(GDir) logs = g_dir_open(load->directory, 0, NULL);
        g_autofree char *answer =
            logs && g_dir_read_name(logs) ? cluster_query(load->cluster, sql, NULL) : NULL;
        if (g_strcmp0(answer, "t") == 0)
            return true;
        if (clock_now_s() > deadline_s) {
            fail_as(error, ERROR_TIMEOUT, "its clients did not connect within %d s",
                    CONNECT_TIMEOUT_S);
            return load_explain(load->cluster, load->workload, error);
        }
    }
    return false;
}

static char **
session_environment(const Load *load, const char *application, const char *log_prefix)
{
    g_autofree char *options = load_session_options(load->cluster, load->workload);
    char **environment = NULL;
    strv_addf(&environment, "PGAPPNAME=%s", application);
    strv_addf(&environment, "PGOPTIONS=%s", options);
    strv_addf(&environment, "SPINTUNE_LOG=%s", log_prefix);
    return environment;
}

Load *
load_start(const Cluster *cluster, const Workload *workload, const LoadSpec *spec, GError **error)
{
    static guint n_started;
    g_autofree char *application = g_strdup_printf("load-%u", ++n_started);
    g_autoptr(Load) load = g_new(Load, 1);
    *load = (Load){ cluster, workload, g_build_filename(cluster->directory, application, NULL),
                    g_strconcat(cluster->directory, "-clients.log", NULL),
                    .pauses = g_array_new(false, false, sizeof(Pause)) };
    g_auto(GStrv) argv = load_argv(cluster, workload, spec, error);
    if (argv == NULL || !installation_make_directory(cluster->clients, load->directory, error))
        return NULL;
    g_autofree char *prefix = g_build_filename(load->directory, "log", NULL);
    if (!workload->is_sysbench)
        strv_extend(&argv, STRV("--log", "--log-prefix", prefix));

    /* Only SIGKILL reaches a process that is paused. */
    g_auto(GStrv) environment = session_environment(load, application, prefix);
    ProcessSpec clients = { .argv = argv,
                            .environment = environment,
                            .timeout_s = CONNECT_TIMEOUT_S,
                            .stop_signal = SIGKILL,
                            .log_path = load->output_path };
    load->process = cluster_start_client(cluster, clients, error);
    if (!load->process ||
        !await_clients(load, application, load_count_connections(workload, spec), error))
        return NULL;
    if (load_count_connections(workload, spec) >= (int) g_get_num_processors())
        threads_spread(load->process->program_pid);
    return g_steal_pointer(&load);
}

/* For how long the load had been paused in all, at this moment. */
static gint64
paused_us(const GArray *pauses, gint64 moment_us)
{
    guint n_begun = 0;
    for (guint end = pauses->len; n_begun < end;) {
        guint middle = (n_begun + end) / 2;
        if (g_array_index(pauses, Pause, middle).from_us < moment_us)
            n_begun = middle + 1;
        else
            end = middle;
    }
    Pause last = n_begun ? g_array_index(pauses, Pause, n_begun - 1) : (Pause){};
    return last.earlier_us + MIN(moment_us, last.to_us) - last.from_us;
}

void
load_pause(Load *load)
{
    if (load->paused_at_us)
        return;
    process_signal(load->process, SIGSTOP);
    load->paused_at_us = g_get_real_time();
}

void
load_resume(Load *load)
{
    if (load->paused_at_us == 0)
        return;
    Pause pause = { load->paused_at_us, g_get_real_time(),
                    paused_us(load->pauses, load->paused_at_us) };
    g_array_append_val(load->pauses, pause);
    load->paused_at_us = 0;
    process_signal(load->process, SIGCONT);
}

bool
load_continue(Load *load, double seconds, GError **error)
{
    for (double until_s = clock_now_s() + seconds, left_s;
         (left_s = until_s - clock_now_s()) > 0;) {
        g_usleep((gulong) MIN(left_s * G_USEC_PER_SEC + 1, WATCH_US));
        if (!check_running(load, error))
            return false;
    }
    return true;
}

bool
load_parse_line(const char *line, Transaction *transaction)
{
    enum { CLIENT, NUMBER, LENGTH_US, SCRIPT, END_S, END_US, N_FIELDS };
    const guint64 limit = 1ULL << 40; /* above any true field, and safe to scale and add */
    guint64 fields[N_FIELDS];
    bool failed = false;
    for (int i = 0; i < N_FIELDS; i++) {
        const char *start = line;
        for (fields[i] = 0; g_ascii_isdigit(*line) && fields[i] < limit; line++)
            fields[i] = 10 * fields[i] + (guint64) (*line - '0');
        for (; i == LENGTH_US && g_ascii_islower(*line); line++)
            failed = true;
        if (line == start || fields[i] >= limit || (*line != ' ' && *line != '\n'))
            return false;
        line++;
    }
    gint64 end_us = (gint64) (fields[END_S] * G_USEC_PER_SEC + fields[END_US]);
    gint64 length_us = (gint64) fields[LENGTH_US];
    *transaction = (Transaction){ end_us - length_us, end_us, length_us, failed };
    return true;
}

static bool
read_log(const Load *load, const char *path, TransactionReader *reader, void *data, GError **error)
{
    g_autoptr(FILE) file = fopen(path, "re");
    if (file == NULL)
        return fail(error, "cannot read \"%s\": %s", path, g_strerror(errno));
    for (char line[200]; fgets_unlocked(line, sizeof line, file);) {
        Transaction one;
        if (!load_parse_line(line, &one))
            return fail(error, "its log of transactions is garbled or cut short");
        one.length_us -=
            paused_us(load->pauses, one.end_us) - paused_us(load->pauses, one.start_us);
        reader(&one, data);
    }
    unlink(path);
    return true;
}

bool
load_finish(Load *load, double timeout_s, TransactionReader *reader, void *data, GError **error)
{
    /* SIGALRM is how pgbench's own timer ends a run. */
    if (!check_running(load, error))
        return false;
    bool is_sysbench = load->workload->is_sysbench;
    process_signal(load->process, is_sysbench ? SIGKILL : SIGALRM);
    load_resume(load);
    load->process->spec.timeout_s = timeout_s;
    if (!process_wait(load->process, is_sysbench ? NULL : error) && !is_sysbench)
        return load_explain(load->cluster, load->workload, error);

    /* pgbench does not report a log that it could not write, and a short one reads as a stall. */
    if (cluster_is_short_of_space(load->cluster)) {
        fail(error, "its log of transactions may be incomplete");
        return load_explain(load->cluster, load->workload, error);
    }
    g_autoptr(GDir) logs = g_dir_open(load->directory, 0, error);
    for (const char *name; logs && (name = g_dir_read_name(logs));) {
        g_autofree char *path = g_build_filename(load->directory, name, NULL);
        if (!read_log(load, path, reader, data, error))
            return load_explain(load->cluster, load->workload, error);
    }
    return logs != NULL;
}

void
load_free(Load *load)
{
    g_clear_pointer(&load->process, process_free);
    rmdir(load->directory);
    unlink(load->output_path);
    g_free(load->directory);
    g_free(load->output_path);
    g_array_unref(load->pauses);
    g_free(load);
}
