#include "tuner/benchmark/server_sizing.h"

#include <math.h>

#include "probes/os/clock.h"
#include "tuner/benchmark/command_cell.h"

/* An idle server logs a record of under 100 bytes every 15 s. */
constexpr int MAX_IDLE_WAL_BYTES = 1024;

typedef struct {
    gint64 next_xid, wal_bytes;
} WriteCounters;

static bool
read_write_counters(const Cluster *cluster, WriteCounters *counters, GError **error)
{
    g_autofree char *row =
        cluster_query(cluster,
                      "SELECT concat_ws(' ', pg_snapshot_xmax(pg_current_snapshot()), "
                      "pg_current_wal_insert_lsn() - '0/0')",
                      error);
    if (row == NULL)
        return false;
    char *rest;
    counters->next_xid = g_ascii_strtoll(row, &rest, 10);
    counters->wal_bytes = g_ascii_strtoll(rest, NULL, 10);
    return true;
}

/* Most built-in workloads do not slow down with what they write, so alone they need no restoring.
 */
static bool
size_cell(const Servers *servers, ServerCell *cell, const ServerBinding *binding, GError **error)
{
    const WorkloadChoice *choice = servers->options.plan->choice;
    WriteCounters before, after;
    if (!read_write_counters(binding->cluster, &before, error) ||
        !(cell->workload->command ? command_cell_size(cell, binding, choice->seconds > 0, error)
                                  : server_cell_size(cell, binding, error)) ||
        !read_write_counters(binding->cluster, &after, error))
        return false;
    cell->modifies_data |= (choice->user_workload_count > 0 || cell->workload->slows_with_data) &&
                           after.next_xid != before.next_xid;
    cell->inserts_wal |= after.wal_bytes - before.wal_bytes > MAX_IDLE_WAL_BYTES;
    binding->cluster->is_modified = cell->modifies_data;
    cell->n_slices =
        cell->workload->command
            ? 1
            : (int) fmax(round(servers->options.cell_s / (cell->slice_s + cell->margin_s)), 1);
    return true;
}

bool
server_sizing_run(Servers *servers, const char *name, GError **error)
{
    const ServerBinding *binding = g_hash_table_lookup(servers->bindings, name);

    /* The first restore copies all the data, and is no part of a restart's cost. */
    if (!cluster_restore_data(binding->cluster, error))
        return false;
    for (guint i = 0; i < servers->timed->len; i++) {
        double started_s = clock_now_s();
        ServerCell *cell = &g_array_index(servers->timed, ServerCell, i);
        if (!server_round_start_clusters(servers, binding, 1, cell->workload, error))
            return false;
        servers->restart_s = i == 0 ? clock_now_s() - started_s : servers->restart_s;
        if (!size_cell(servers, cell, binding, error))
            return false;
    }
    return (name != STOCK ||
            server_summary_read_settings(servers->summary, binding->cluster, error)) &&
           cluster_stop(binding->cluster, error);
}
