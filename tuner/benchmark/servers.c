/*
 * servers.c - make the clusters of a benchmark of servers, and fill them.
 */
#include "tuner/benchmark/servers.h"

#include <math.h>

#include "probes/os/files.h"
#include "tuner/benchmark/server_sizing.h"
#include "tuner/source/release.h"

/* Room for pgbench's tables, at 15 MB for each unit of scale, and for the user's. */
constexpr int BUFFERS_MB = 400;
constexpr int BUFFERS_MB_PER_SCALE = 20;

/* A --load command is started anew for each turn, so that lasts as long as this many cells. */
constexpr int COMMAND_TURN_CELLS = 10;
constexpr double MIN_TURN_S = 0.25;

/*
 * A new backend first fills its caches, and then faults in the shared buffers
 * that it touches, which grow with the scale.  Until then it is not timed.
 */
constexpr double WARM_S = 0.015;
constexpr double WARM_S_PER_SCALE = 0.003;
constexpr int USER_TABLES_SCALE = 1; /* for a script that does not use pgbench's tables */

/* From this release on, initdb turns data checksums on. */
constexpr int DEFAULT_CHECKSUMS_MAJOR = 18;

static char *
next_directory(const Servers *servers)
{
    static guint n_made;
    return g_strdup_printf("%s/%u", servers->options.temp_directory->path, ++n_made);
}

static void
add_binding(Servers *servers, const ServerBinding *binding, const char *digest)
{
    ServerBinding *copy = g_new(ServerBinding, 1);
    *copy = *binding;
    g_hash_table_insert(servers->bindings, (void *) binding->name, copy);
    benchmark_add_candidate(&servers->benchmark, binding->name, digest);
}

/* An upgrade keeps a cluster's checksums as they are, so every release gets the baseline's. */
static const char *
choose_checksums_option(const Servers *servers, const Installation *installation)
{
    if (servers->clusters->len == 0)
        return NULL;
    const Cluster *baseline = servers->clusters->pdata[0];
    bool has_checksums = baseline->server->major >= DEFAULT_CHECKSUMS_MAJOR;
    return has_checksums == (installation->major >= DEFAULT_CHECKSUMS_MAJOR) ? NULL
           : has_checksums ? "--data-checksums"
                           : "--no-data-checksums";
}

static bool
check_variant_applies(const Cluster *cluster, const Settings *variant, GError **error)
{
    const Setting *varied = variant ? variant->pdata[0] : NULL;
    return varied == NULL || setting_is_default(varied) ||
           settings_find(cluster->users_settings, varied->name) ||
           fail_usage(error, "--vary cannot set %s to %s, as the clients need more", varied->name,
                      varied->value);
}

static bool
add_cluster(Servers *servers, const Side *side, const Installation *clients, GError **error)
{
    g_autofree char *directory = next_directory(servers);
    g_autofree char *title = g_strdup_printf("the server with the lock %s", side->name);
    Cluster *cluster = cluster_new(side->installation, side->title ? side->title : title, directory,
                                   choose_checksums_option(servers, side->installation), error);
    if (cluster == NULL)
        return false;
    g_ptr_array_add(servers->clusters, cluster);
    add_binding(servers, &(ServerBinding){ side->name, cluster }, NULL);
    cluster->clients = clients;
    settings_merge(cluster->overrides, side->variant, NULL);
    cluster->environment = strv_concat(side->environment, NULL);
    const ServerPlan *plan = servers->options.plan;
    workloads_reserve_connections(cluster, plan->workloads, server_plan_count_max_clients(plan),
                                  choice_has_settings_file(plan->choice));
    strv_add(&cluster->settings, "restart_after_crash=off");
    strv_addf(&cluster->default_settings, "shared_buffers=%dMB",
              BUFFERS_MB + BUFFERS_MB_PER_SCALE * MIN(servers->database.scale, MAX_DEFAULT_SCALE));
    strv_extend(&cluster->default_settings,
                STRV("autovacuum=off", "jit=off", "max_parallel_workers_per_gather=0"));
    if (!database_start(&servers->database, cluster, error) ||
        !check_variant_applies(cluster, side->variant, error))
        return false;
    g_autofree char *release = g_strdup_printf("%d", side->installation->major);
    if (servers->summary->notes == NULL)
        release_add_note(release, &servers->summary->notes);
    servers->warms_indexes =
        servers->warms_indexes && cluster_execute(cluster, "LOAD 'pg_prewarm'", NULL);
    return server_summary_add_server(servers->summary, cluster, error);
}

static bool
choose_workloads(Servers *servers, GError **error)
{
    const ServerPlan *plan = servers->options.plan;
    for (guint i = 0; i < plan->workloads->len; i++) {
        const Workload *workload = &g_array_index(plan->workloads, Workload, i);
        g_autofree char *obstacle = NULL;
        for (guint j = 0; obstacle == NULL && j < servers->clusters->len; j++)
            obstacle = workload_obstacle(servers->clusters->pdata[j], workload);
        if (!process_check_interruption(error))
            return false;
        if (obstacle && !plan->may_skip)
            return fail(error, "cannot run the workload \"%s\": %s", workload->name, obstacle);
        if (obstacle)
            strv_addf(&servers->summary->skipped, "%s: %s", workload->name, obstacle);
        else
            g_array_append_vals(servers->workloads, workload, 1);
    }
    return true;
}

/* A turn whose length the user did not give grows as the load needs. */
static double
first_turn_s(const Servers *servers)
{
    double requested_s = servers->options.plan->choice->seconds;
    return requested_s > 0 ? requested_s
                           : fmax(COMMAND_TURN_CELLS * servers->options.cell_s, MIN_TURN_S);
}

static void
choose_cells(Servers *servers)
{
    const ServerPlan *plan = servers->options.plan;
    for (guint i = 0; i < plan->cells->len; i++) {
        Cell cell = g_array_index(plan->cells, Cell, i);
        const Workload *workload = workloads_find(servers->workloads, cell.scenario);
        if (workload == NULL)
            continue;
        const Cluster *baseline = servers->clusters->pdata[0];
        cell.is_regression_check |= plan->may_skip && workload->last_major &&
                                    baseline->server->major > workload->last_major;
        double sharing = ceil((double) cell.workers / plan->usable_cpus);
        int scale_read = workload_may_use_scale(workload) ? servers->database.scale
                         : workload_is_users(workload)    ? USER_TABLES_SCALE
                                                          : 0;
        ServerCell timed = { cell, workload, servers->database.scale,
                             WARM_S +
                                 sharing * WARM_S_PER_SCALE * MIN(scale_read, MAX_DEFAULT_SCALE) };
        if (workload->command)
            timed.slice_s = first_turn_s(servers);
        g_array_append_val(servers->timed, timed);
        g_array_append_val(servers->cells, cell);
    }
}

static bool
fill_clusters(Servers *servers, GError **error)
{
    const ServerPlan *plan = servers->options.plan;
    for (guint i = 0; i < servers->clusters->len; i++) {
        Cluster *cluster = servers->clusters->pdata[i];
        if (plan->choice->setup) {
            g_autofree char *step = g_strdup_printf("loading %s", cluster->name);
            servers->options.progress(step, -1);
        }
        if (!database_fill(&servers->database, cluster, servers->workloads, error))
            return false;
        for (guint j = 0; j < servers->workloads->len; j++)
            workload_configure(cluster, &g_array_index(servers->workloads, Workload, j),
                               server_plan_count_max_clients(plan));
    }
    if (!servers->options.has_control)
        return true;
    g_autofree char *directory = next_directory(servers);
    Cluster *control =
        cluster_copy(servers->clusters->pdata[0], "the control server", directory, error);
    if (control) {
        g_ptr_array_add(servers->clusters, control);
        add_binding(servers, &(ServerBinding){ CONTROL, control }, NULL);
    }
    return control != NULL;
}

/*
 * One pgbench drives every server, or a faster client would pass for a faster server.  The newest
 * release's programs can talk to older servers, and read every dump.
 */
static const Installation *
choose_clients(const Side *sides, guint n_sides)
{
    const Installation *chosen = NULL;
    for (guint i = 0; i < n_sides; i++)
        if (file_exists(sides[i].installation->bindir, "pgbench") &&
            (chosen == NULL || sides[i].installation->major > chosen->major))
            chosen = sides[i].installation;
    return chosen ? chosen : sides->installation;
}

static bool
add_clusters(Servers *servers, const Side *sides, guint n_sides, GError **error)
{
    const Installation *clients = choose_clients(sides, n_sides);
    g_autoptr(GPtrArray) installations = g_ptr_array_new();
    for (guint i = 0; i < n_sides; i++)
        if (!g_ptr_array_find(installations, sides[i].installation, NULL))
            g_ptr_array_add(installations, (void *) sides[i].installation);
    if (!database_prepare(&servers->database, installations, clients,
                          n_sides + servers->options.has_control, error))
        return false;
    servers->options.progress("making the clusters", -1);
    for (guint i = 0; i < n_sides; i++)
        if (!add_cluster(servers, &sides[i], clients, error))
            return false;
    return true;
}

Servers *
servers_new(const ServersOptions *options, const Side *sides, guint n_sides, GError **error)
{
    g_autoptr(Servers) servers = g_new(Servers, 1);
    *servers =
        (Servers){ .options = *options,
                   .workloads = g_array_new(false, false, sizeof(Workload)),
                   .cells = g_array_new(false, false, sizeof(Cell)),
                   .database = { options->plan->choice, server_plan_choose_scale(options->plan),
                                 .snapshots = options->snapshots
                                                  ? g_hash_table_ref(options->snapshots)
                                                  : snapshot_cache_new() },
                   .warms_indexes = options->plan->choice->setup != NULL,
                   .timed = g_array_new(false, false, sizeof(ServerCell)),
                   .clusters = g_ptr_array_new_with_free_func((GDestroyNotify) cluster_free),
                   .bindings = g_hash_table_new_full(NULL, NULL, NULL, g_free),
                   .summary = server_summary_new() };
    benchmark_init(&servers->benchmark, &server_round_methods);

    bool is_loaded = g_hash_table_size(servers->database.snapshots) > 0;
    progress_begin_work(
        (is_loaded ? 0 : server_plan_estimate_loading_s(options->plan)) +
        server_plan_estimate_clusters_s(options->plan, n_sides + options->has_control));
    if (!add_clusters(servers, sides, n_sides, error) || !choose_workloads(servers, error) ||
        !fill_clusters(servers, error))
        return NULL;
    choose_cells(servers);
    servers->summary->scale = servers->database.scale;
    servers->summary->settings =
        g_ptr_array_ref(((Cluster *) servers->clusters->pdata[0])->users_settings);

    /* Where candidates may be rejected, one that fails is left for its first round to name. */
    options->progress("warming up", -1);
    for (guint i = 0; i < (options->rejects ? 1 : n_sides); i++)
        if (!server_sizing_run(servers, sides[i].name, error))
            return NULL;
    if (options->has_control && !server_sizing_run(servers, CONTROL, error))
        return NULL;
    return g_steal_pointer(&servers);
}

void
servers_add_switched(Servers *servers, const char *name, volatile guint32 *lock_word, guint32 lock,
                     const char *digest)
{
    add_binding(servers, &(ServerBinding){ name, servers->clusters->pdata[0], lock_word, lock },
                digest);
}

void
servers_enable_fsync(Servers *servers)
{
    for (guint i = 0; i < servers->clusters->len; i++) {
        Cluster *cluster = servers->clusters->pdata[i];
        strv_add(&cluster->default_settings, "fsync=on");
        cluster->durability = NULL;
    }
}

Benchmark *
servers_get_benchmark(Servers *servers)
{
    return &servers->benchmark;
}

const GArray *
servers_get_cells(const Servers *servers)
{
    return servers->cells;
}

bool
servers_cell_inserts_wal(const Servers *servers, guint cell_index)
{
    return g_array_index(servers->timed, ServerCell, cell_index).inserts_wal;
}

ServerSummary *
servers_ref_summary(Servers *servers)
{
    return g_rc_box_acquire(servers->summary);
}

void
servers_free(Servers *servers)
{
    g_ptr_array_unref(servers->clusters);
    g_array_unref(servers->workloads);
    g_array_unref(servers->cells);
    g_array_unref(servers->timed);
    database_clear(&servers->database);
    g_hash_table_unref(servers->bindings);
    server_summary_unref(servers->summary);
    benchmark_clear(&servers->benchmark);
    g_free(servers);
}
