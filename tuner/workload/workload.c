#include "tuner/workload/workload.h"

#include <string.h>

#include "probes/os/embedded.h"
#include "probes/os/files.h"

#define SQL(name) embedded_get_text("tuner/workload/sql/" name ".sql")

/* Workers that have just finished still hold their slots when the next ones start. */
constexpr int SLOTS_PER_WORKER = 3;
constexpr int STOCK_WORKER_SLOTS = 8;

/* For our own queries, and for backends of the last load that are still leaving. */
constexpr int SPARE_CONNECTIONS = 20;

/* We cannot know how many sessions a --load command opens, so there is room for a large pool. */
constexpr int COMMAND_CONNECTIONS = 500;

GArray *
workloads_built_in(void)
{
    enum {
        GENERAL = WORKLOADS_GENERAL,
        LOCKS = WORKLOADS_LOCKS,
        REGRESSION_CHECKS = WORKLOADS_REGRESSION_CHECKS,
        LWLOCKS = WORKLOADS_LWLOCKS | LOCKS | GENERAL,
    };
    const Workload all[] = {
        { "wal-records", "-M prepared", SQL("wal_records"), .sets = LOCKS | REGRESSION_CHECKS },
        { "hot-buffer", "-M prepared", SQL("hot_buffer"), SQL("hot_buffer_setup"),
          "-c enable_seqscan=off -c enable_bitmapscan=off", .sets = LOCKS | REGRESSION_CHECKS,
          .last_major = 18,
          .setting = "wal_log_hints=on" /* which checksums imply, as they do from release 18 */ },
        { "key-share", .script = SQL("key_share"), SQL("key_share_setup"), .sets = LWLOCKS },
        { "sequence", .script = SQL("sequence"), SQL("sequence_setup"), .sets = LWLOCKS },
        { "hash-insert", .script = SQL("hash_insert"), SQL("hash_insert_setup"), .sets = LWLOCKS,
          .slows_with_data = true },
        { "select-only", "-b select-only", .sets = GENERAL | REGRESSION_CHECKS,
          .reads_accounts = true },
        { "simple-update", "-b simple-update", .sets = GENERAL, .reads_accounts = true },
        { "tpcb", .script = SQL("tpcb"), .sets = GENERAL | WORKLOADS_OVERSUBSCRIBED_CHECKS,
          .reads_accounts = true },
        { "track-planning", "-b select-only", .module = "pg_stat_statements",
          .options = "-c pg_stat_statements.track=top -c pg_stat_statements.track_planning=on",
          .sets = GENERAL | LOCKS, .reads_accounts = true },
        { "shm-mq", .script = SQL("shm_mq"), .setup = "CREATE EXTENSION test_shm_mq",
          .module = "test_shm_mq", .sets = LOCKS, .has_workers = true },
        { "spinlock-storm", .script = SQL("storm"), .sets = GENERAL },
        { "spinlock-collapse", .script = SQL("spinlock_collapse"), .sets = LOCKS },
        { "logical-reads", "-M prepared", SQL("logical_reads"), SQL("logical_reads_setup"),
          .sets = GENERAL },
        { "analytic", .script = SQL("analytic"), .sets = GENERAL, .reads_accounts = true },
        { "sysbench-read-only", "oltp_read_only", .sets = GENERAL, .is_sysbench = true },
        { "sysbench-write-only", "oltp_write_only", .sets = GENERAL, .is_sysbench = true },
    };
    return g_array_append_vals(g_array_new(false, false, sizeof(Workload)), all, G_N_ELEMENTS(all));
}

const Workload *
workloads_find(const GArray *workloads, const char *name)
{
    for (guint i = 0; i < workloads->len; i++)
        if (g_str_equal(g_array_index(workloads, Workload, i).name, name))
            return &g_array_index(workloads, Workload, i);
    return NULL;
}

bool
workloads_check_names(char *const *names, GError **error)
{
    g_autoptr(GArray) all = workloads_built_in();
    g_auto(GStrv) known = NULL;
    for (guint i = 0; i < all->len; i++)
        strv_add(&known, g_array_index(all, Workload, i).name);
    return strv_check_known("workload", names, known, error);
}

bool
workload_may_use_scale(const Workload *workload)
{
    for (guint i = 0; i < workload->n_scripts; i++)
        if (strcasestr(workload->scripts[i].text, "pgbench_") ||
            strstr(workload->scripts[i].text, ":scale"))
            return true;
    return workload->reads_accounts || workload->command;
}

bool
workload_takes_clients(const Workload *workload)
{
    return workload->command == NULL || strstr(workload->command, "SPINTUNE_CLIENTS");
}

void
workloads_reserve_connections(Cluster *cluster, const GArray *workloads, int max_clients,
                              bool has_settings_file)
{
    for (guint i = 0; i < workloads->len && !has_settings_file; i++)
        if (g_array_index(workloads, Workload, i).command)
            max_clients = MAX(max_clients, COMMAND_CONNECTIONS);
    strv_addf(&cluster->settings, "max_connections=%d", max_clients + SPARE_CONNECTIONS);
}

char *
workload_obstacle(const Cluster *cluster, const Workload *workload)
{
    g_autofree char *sysbench = g_find_program_in_path("sysbench");
    if (workload->is_sysbench && sysbench == NULL)
        return g_strdup("sysbench is not installed");
    g_autofree char *load = g_strconcat("LOAD '", workload->module, "'", NULL);
    return workload->module && !cluster_execute(cluster, load, NULL)
               ? g_strconcat("a server lacks ", workload->module, NULL)
               : NULL;
}

void
workload_configure(Cluster *cluster, const Workload *workload, int max_clients)
{
    if (workload->setting)
        strv_add(&cluster->default_settings, workload->setting);
    if (workload->command) /* for load_command_run() to count them */
        strv_extend(&cluster->settings, STRV("log_connections=on", "log_min_messages=warning"));
    if (workload->has_workers)
        strv_addf(&cluster->settings, "max_worker_processes=%d",
                  SLOTS_PER_WORKER * max_clients + STOCK_WORKER_SLOTS);
    const Setting *preloaded = settings_find(cluster->users_settings, "shared_preload_libraries");
    if (g_strcmp0(workload->module, "pg_stat_statements") != 0 ||
        (preloaded && strstr(preloaded->value, workload->module)))
        return;

    /* It is loaded for all workloads, as it must be, and kept idle in the others. */
    strv_extend(&cluster->settings, STRV("shared_preload_libraries=pg_stat_statements",
                                         "pg_stat_statements.track=none"));
    if (cluster->server->major >= 14)
        strv_add(&cluster->settings, "compute_query_id=off");
}

char **
workload_sysbench_argv(const Cluster *cluster, const char *test)
{
    g_autofree char *program = g_find_program_in_path("sysbench");
    g_autofree char *host = g_strconcat("--pgsql-host=", cluster->directory, NULL);
    g_autofree char *database = g_strconcat("--pgsql-db=", cluster->database, NULL);
    return strv_concat(STRV(program ? program : "sysbench", (char *) test, "--db-driver=pgsql",
                            host, ("--pgsql-port=" CLUSTER_PORT), ("--pgsql-user=" CLUSTER_USER),
                            database, "--table-size=50000", "--rand-type=uniform"),
                       NULL);
}
