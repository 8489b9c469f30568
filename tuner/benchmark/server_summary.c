#include "tuner/benchmark/server_summary.h"

#include "probes/os/embedded.h"
#include "tuner/server/connection.h"

ServerSummary *
server_summary_new(void)
{
    ServerSummary *summary = g_rc_box_new0(ServerSummary);
    summary->latencies = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    return summary;
}

bool
server_summary_add_server(ServerSummary *summary, const Cluster *cluster, GError **error)
{
    g_autofree char *cflags =
        cluster_query(cluster, "SELECT setting FROM pg_config WHERE name = 'CFLAGS'", error);
    g_autofree char *compiler =
        cflags
            ? cluster_query(cluster, "SELECT substring(version() FROM 'compiled by (.*), ')", error)
            : NULL;
    if (compiler == NULL)
        return false;
    strv_add(&summary->cflags, cflags);
    strv_add(&summary->compilers, compiler);
    return true;
}

/* In a session without our own options, which would hide the user's values. */
bool
server_summary_read_settings(ServerSummary *summary, const Cluster *cluster, GError **error)
{
    Address address = { cluster->directory, CLUSTER_PORT, CLUSTER_USER, cluster->database,
                        "-c statement_timeout=0" };
    summary->public_settings = connection_query(
        &address, embedded_get_text("tuner/workload/sql/public_settings.sql"), error);
    return summary->public_settings != NULL;
}

Latencies *
server_summary_get_latencies(const ServerSummary *summary, const char *name, Cell cell)
{
    g_autofree char *key = g_strdup_printf("%s\n%s\n%d", name, cell.scenario, cell.workers);
    if (!g_hash_table_contains(summary->latencies, string_intern(key)))
        g_hash_table_insert(summary->latencies, (void *) string_intern(key), g_new0(Latencies, 1));
    return g_hash_table_lookup(summary->latencies, string_intern(key));
}

static void
clear_summary(void *data)
{
    ServerSummary *summary = data;
    g_strfreev(summary->skipped);
    g_strfreev(summary->notes);
    g_strfreev(summary->cflags);
    g_strfreev(summary->compilers);
    g_free(summary->public_settings);
    g_clear_pointer(&summary->settings, g_ptr_array_unref);
    g_hash_table_unref(summary->latencies);
}

void
server_summary_unref(ServerSummary *summary)
{
    g_rc_box_release_full(summary, clear_summary);
}
