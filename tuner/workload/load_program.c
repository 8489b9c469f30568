#include "tuner/workload/load_program.h"

#include <math.h>
#include <string.h>

#include "tuner/render/template.h"

/* pgbench needs a duration.  It is stopped long before. */
#define ONE_WEEK_S (7 * 24 * 3600)

/*
 * Where a result is there before pgbench waits for it, pgbench reuses the time at which it sent the
 * query, and logs a latency of 0.  A meta-command at the end makes it read the clock again.
 */
#define READ_CLOCK "\n\n\\set spintune_clock 0\n"

int
load_count_connections(const Workload *workload, const LoadSpec *spec)
{
    return workload->has_workers ? 1 : spec->clients;
}

/* The paths at which the clients' user can read the workload's scripts. */
static bool
share_scripts(const Cluster *cluster, const Workload *workload, char ***copies, GError **error)
{
    for (guint i = 0; i < (workload->script ? 1 : workload->n_scripts); i++) {
        g_autofree char *text = g_strconcat(
            workload->script ? workload->script : workload->scripts[i].text, READ_CLOCK, NULL);
        g_autofree char *path = cluster_share(cluster, text, "sql", error);
        if (path == NULL)
            return false;
        strv_add(copies, path);
    }
    return true;
}

static char **
pgbench_argv(const Cluster *cluster, const Workload *workload, const LoadSpec *spec, GError **error)
{
    g_auto(GStrv) copies = NULL, workload_argv = strv_split(workload->arguments);
    if (!share_scripts(cluster, workload, &copies, error))
        return NULL;
    int clients = load_count_connections(workload, spec);
    char **argv = strv_concat(STRV("pgbench", "--no-vacuum"), workload_argv);
    strv_addf(&argv, "--client=%d", clients);
    strv_addf(&argv, "--jobs=%d", MIN(clients, (int) g_get_num_processors()));
    strv_addf(&argv, "--random-seed=%u", spec->seed);
    if (spec->transactions)
        strv_addf(&argv, "--transactions=%ld", spec->transactions);
    else
        strv_addf(&argv, "--time=%.0f", spec->seconds > 0 ? ceil(spec->seconds) : ONE_WEEK_S);
    if (workload->protocol)
        strv_addf(&argv, "--protocol=%s", workload->protocol);
    if (workload->has_workers)
        strv_addf(&argv, "--define=workers=%d", spec->clients);
    strv_foreach (variable, workload->variables)
        strv_addf(&argv, "--define=%s", *variable);

    /* pgbench takes what follows the last "@" for a weight, and sets :scale only for its own. */
    for (guint i = 0; copies && copies[i]; i++) {
        int weight = workload->scripts ? workload->scripts[i].weight : -1;
        strv_addf(&argv, "--file=%s@%d", copies[i], weight < 0 ? 1 : weight);
    }
    if (copies)
        strv_addf(&argv, "--scale=%d", MAX(spec->scale, 1));
    return argv;
}

static char **
sysbench_argv(const Cluster *cluster, const Workload *workload, const LoadSpec *spec,
              GError **error)
{
    g_autoptr(json_t) data = json_pack("{ss}", "test", workload->arguments);
    g_autofree char *lua =
        template_render_code("tuner/workload/templates/sysbench.lua.in", data, error);
    g_autofree char *path = lua ? cluster_share(cluster, lua, "lua", error) : NULL;
    if (path == NULL)
        return NULL;
    char **argv = workload_sysbench_argv(cluster, path);
    strv_addf(&argv, "--threads=%d", spec->clients);
    strv_addf(&argv, "--rand-seed=%u", spec->seed % G_MAXINT + 1);
    strv_addf(&argv, "--time=%.0f", ceil(spec->seconds));
    strv_add(&argv, "run");
    return argv;
}

char **
load_argv(const Cluster *cluster, const Workload *workload, const LoadSpec *spec, GError **error)
{
    return (workload->is_sysbench ? sysbench_argv : pgbench_argv)(cluster, workload, spec, error);
}

char *
load_session_options(const Cluster *cluster, const Workload *workload)
{
    bool needs_ids =
        g_strcmp0(workload->module, "pg_stat_statements") == 0 && cluster->server->major >= 14;

    /* The user's own load keeps the user's search_path, unless it needs tables outside that. */
    g_autofree char *options = cluster_format_options(
        cluster,
        !workload_is_users(workload) ? SESSION_WRITES | SESSION_PUBLIC_FIRST
        : workload_may_use_scale(workload) || (cluster->has_no_schema && workload->has_setup)
            ? SESSION_PUBLIC_LAST
            : 0);
    return g_strconcat(workload->options ? workload->options : "", options,
                       needs_ids ? " -c compute_query_id=on" : "", NULL);
}

bool
load_explain(const Cluster *cluster, const Workload *workload, GError **error)
{
    g_auto(GStrv) copies = NULL;
    g_autofree char *location =
        error && workload->scripts && share_scripts(cluster, workload, &copies, NULL)
            ? scripts_locate_error(workload->scripts, copies, *error)
            : NULL;
    if (location)
        g_prefix_error(error, "%s failed on %s: ", location, cluster->name);
    else
        g_prefix_error(error, "cannot run the workload \"%s\" on %s: ", workload->name,
                       cluster->name);
    return cluster_explain_failure(cluster, error);
}
