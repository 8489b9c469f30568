#include "tuner/workload/database.h"

#include <linux/magic.h>
#include <sys/vfs.h>

#include "probes/os/embedded.h"
#include "probes/os/files.h"
#include "tuner/workload/preflight.h"
#include "tuner/workload/setup.h"

#define SQL(name) embedded_get_text("tuner/workload/sql/" name ".sql")

/* A regular expression for how the built-in workloads' tables and indexes are named. */
#define BUILT_IN_TABLE_PREFIXES "(pgbench_|spintune_|sbtest|k_1$)"

/* A dump's subscriptions and pg_cron's jobs would run beside the workload. */
static char *const no_background_jobs[] = { "max_logical_replication_workers=0",
                                            "cron.launch_active_jobs=off",
                                            "cron.max_running_jobs=0", NULL };

static const SetupScan *
get_scan(const Database *database)
{
    return database->archive_scan ? database->archive_scan : database->choice->scan;
}

/* The scan's line numbers must be those of the pg_restore that will load the archive. */
static bool
scan_archive(Database *database, const Installation *clients, GError **error)
{
    const WorkloadChoice *choice = database->choice;
    return choice->setup == NULL || !choice->setup->is_archive ||
           (choice->scan && !file_exists(clients->bindir, "pg_restore")) ||
           (database->archive_scan = setup_scan(choice->setup, clients, choice->variables, error));
}

bool
database_prepare(Database *database, const GPtrArray *installations, const Installation *clients,
                 guint server_count, GError **error)
{
    const WorkloadChoice *choice = database->choice;
    if (!choice->setup && !choice->settings)
        return true;
    g_autoptr(GPtrArray) inventories =
        g_ptr_array_new_with_free_func((GDestroyNotify) inventory_free);
    for (guint i = 0; i < installations->len; i++)
        g_ptr_array_add(inventories, inventory_read_installation(installations->pdata[i]));
    return scan_archive(database, clients, error) &&
           preflight_check(choice, get_scan(database), inventories, server_count, error);
}

bool
database_start(Database *database, Cluster *cluster, GError **error)
{
    const WorkloadChoice *choice = database->choice;
    if (choice->is_sandboxed) {
        g_auto(GStrv) input_files = choice_list_named_files(choice);
        g_autofree char *sysbench = g_find_program_in_path("sysbench");
        strv_extend(&input_files, STRV(sysbench));
        strv_extend(&input_files, choice->setup ? get_scan(database)->server_files : NULL);
        cluster_isolate(cluster, input_files);
        strv_extend(&cluster->sandbox->writable_directories, STRV(database->counts_directory));
    }
    strv_extend(&cluster->settings, no_background_jobs);
    settings_merge(cluster->users_settings, choice->settings, NULL);
    settings_merge(cluster->overrides, choice->overrides, NULL);
    settings_override(cluster->users_settings, cluster->overrides);
    return cluster_start(cluster, error) &&
           (choice->settings == NULL || cluster_read_search_path(cluster, error));
}

/* Unless the setup has made them. */
static bool
make_pgbench_tables(const Database *database, const Cluster *cluster, GError **error)
{
    if (database->scale == 0)
        return true;
    g_autofree char *found =
        cluster_query(cluster, "SELECT to_regclass('pgbench_accounts')", error);
    if (found == NULL || *found)
        return found != NULL;
    g_autofree char *size = g_strdup_printf("--scale=%d", database->scale);
    return cluster_run_client(
        cluster, STRV("pgbench", "--initialize", "--no-vacuum", "--quiet", size), error);
}

static bool
make_tables(const Database *database, const Cluster *cluster, const GArray *workloads,
            GError **error)
{
    bool has_sysbench_table = false;
    bool done = (cluster->search_path == NULL ||
                 cluster_execute(cluster, "CREATE SCHEMA IF NOT EXISTS public", error)) &&
                make_pgbench_tables(database, cluster, error);
    for (guint i = 0; done && i < workloads->len; i++) {
        const Workload *workload = &g_array_index(workloads, Workload, i);
        if (workload->setup)
            done = cluster_execute(cluster, workload->setup, error);
        if (workload->is_sysbench && !has_sysbench_table) {
            g_auto(GStrv) argv = workload_sysbench_argv(cluster, workload->arguments);
            strv_add(&argv, "prepare");
            done = has_sysbench_table = cluster_run_client(cluster, argv, error);
        }
    }
    return done || fail_within(error, "cannot load the tables on %s: ", cluster->name);
}

/* A dump of a pgbench database has a scale of its own. */
static void
adopt_scale(Database *database, const Cluster *cluster)
{
    g_autofree char *branches =
        cluster_query(cluster, "SELECT count(*) FROM pgbench_branches", NULL);
    if (branches && database->choice->scale == 0 && !g_str_equal(branches, "0"))
        database->scale = (int) g_ascii_strtoll(branches, NULL, 10);
}

/* A setup's ALTER DATABASE or ALTER ROLE would take precedence over --set and --vary. */
static bool
reset_overridden_defaults(const Cluster *cluster, GError **error)
{
    g_auto(GStrv) names = NULL;
    for (guint i = 0; i < cluster->overrides->len; i++)
        strv_add(&names, ((Setting *) cluster->overrides->pdata[i])->name);
    g_autofree char *list = strv_join(",", names);
    g_autofree char *sql =
        g_strdup_printf("SET spintune.names = '{%s}';\n%s", list, SQL("reset_defaults"));
    return names == NULL || cluster_execute(cluster, sql, error);
}

/* SQL that a person wrote may build on our tables.  A dump may hold tables of the same names. */
static bool
load(Database *database, Cluster *cluster, const GArray *workloads, GError **error)
{
    const WorkloadChoice *choice = database->choice;
    bool is_dump = choice->setup && get_scan(database)->is_dump;
    if (!is_dump && !make_tables(database, cluster, workloads, error))
        return false;
    if (choice->setup) {
        g_autofree char *first = g_strdup(cluster->database);
        g_auto(GStrv) variables = NULL;
        strv_addf(&variables, "scale=%d", MAX(database->scale, 1));
        strv_extend(&variables, choice->variables);
        if (!setup_load(cluster, choice->setup, get_scan(database), variables, error) ||
            !reset_overridden_defaults(cluster, error) || !cluster_read_search_path(cluster, error))
            return false;
        if (is_dump)
            adopt_scale(database, cluster);
        if ((is_dump || !g_str_equal(first, cluster->database)) &&
            !make_tables(database, cluster, workloads, error))
            return false;
    }
    return cluster_run_script(cluster, SQL("vacuum"), error) ||
           fail_within(error, "cannot vacuum the tables on %s: ", cluster->name);
}

typedef struct {
    Cluster *original;
    int scale;
} CachedSnapshot;

static void
free_cached_snapshot(void *cached)
{
    cluster_free(((CachedSnapshot *) cached)->original);
    g_free(cached);
}

SnapshotCache *
snapshot_cache_new(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_cached_snapshot);
}

static char *
read_snapshot_key(const Cluster *cluster, const GArray *workloads, GError **error)
{
    g_autofree char *format = cluster_query(cluster, SQL("data_format"), error);
    if (format == NULL)
        return NULL;
    GString *key = g_string_new(format);
    for (guint i = 0; i < workloads->len; i++)
        g_string_append_printf(key, "/%s", g_array_index(workloads, Workload, i).name);
    return g_string_free(key, false);
}

static bool
fill_from_snapshot(Database *database, Cluster *cluster, const GArray *workloads, GError **error)
{
    g_autofree char *key = read_snapshot_key(cluster, workloads, error);
    if (key == NULL)
        return false;
    const CachedSnapshot *cached = g_hash_table_lookup(database->snapshots, key);
    if (cached) {
        database->scale = cached->scale;
        cluster_share_snapshot(cluster, cached->original);
        return cluster_stop(cluster, error);
    }
    if (!load(database, cluster, workloads, error) || !cluster_take_snapshot(cluster, error))
        return false;
    CachedSnapshot loaded = { cluster_keep_snapshot(cluster), database->scale };
    g_hash_table_insert(database->snapshots, g_steal_pointer(&key),
                        g_memdup2(&loaded, sizeof loaded));
    return true;
}

bool
database_fill(Database *database, Cluster *cluster, const GArray *workloads, GError **error)
{
    if (!(database->snapshots
              ? fill_from_snapshot(database, cluster, workloads, error)
              : load(database, cluster, workloads, error) && cluster_stop(cluster, error)))
        return false;
    cluster->uses_postgres_defaults = choice_has_settings_file(database->choice);
    return true;
}

bool
database_warm(const GPtrArray *clusters, WarmTables tables, bool indexes, GError **error)
{
    g_autofree char *sql = g_strdup_printf("SET spintune.warm_names = '^%s%s';\n%s%s",
                                           tables & WARM_ACCOUNTS ? "" : "(?!pgbench_accounts)",
                                           tables & WARM_USER_TABLES ? "" : BUILT_IN_TABLE_PREFIXES,
                                           SQL("warm"), indexes ? SQL("warm_indexes") : "");
    return cluster_execute_on_all(clusters, sql, error) || fail_within(error, "cannot warm ");
}

bool
database_read_settings(Cluster *cluster, GError **error)
{
    if (cluster->durability)
        return true;
    g_autofree char *settings = cluster_query(cluster, SQL("durability"), error);
    if (settings == NULL || !cluster_read_search_path(cluster, error))
        return false;
    struct statfs file_system;
    bool is_in_memory =
        statfs(cluster->directory, &file_system) == 0 && file_system.f_type == TMPFS_MAGIC;
    g_autofree char *text = g_strconcat(settings, is_in_memory ? " file_system=tmpfs" : "", NULL);
    cluster->durability = string_intern(text);
    return true;
}

void
database_clear(Database *database)
{
    g_clear_pointer(&database->archive_scan, setup_scan_free);
    g_clear_pointer(&database->counts_directory, g_free);
    g_clear_pointer(&database->snapshots, g_hash_table_unref);
}
