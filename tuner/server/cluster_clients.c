/*
 * cluster_clients.c - run programs and SQL against a cluster.
 */
#include <math.h>
#include <string.h>

#include "probes/os/files.h"
#include "tuner/server/cluster.h"
#include "tuner/server/connection.h"

char *
cluster_format_options(const Cluster *cluster, SessionFlags flags)
{
    GString *options = g_string_new(NULL);
    if (flags & SESSION_WRITES)
        g_string_append(options, " -c default_transaction_read_only=off");
    if (flags & SESSION_HAS_NO_TIMEOUT)
        g_string_append(options, " -c statement_timeout=0");
    if (flags & SESSION_HAS_NO_TIMEOUT && cluster->server->major >= TRANSACTION_TIMEOUT_MAJOR)
        g_string_append(options, " -c transaction_timeout=0");
    if (cluster->search_path == NULL || !(flags & (SESSION_PUBLIC_FIRST | SESSION_PUBLIC_LAST)))
        return g_string_free(options, false);
    g_autoptr(GString) path = g_string_new(cluster->search_path);
    g_string_replace(path, "\\", "\\\\", 0);
    g_string_replace(path, " ", "\\ ", 0);
    g_string_append_printf(options,
                           flags & SESSION_PUBLIC_FIRST ? " -c search_path=public,%s"
                                                        : " -c search_path=%s,public",
                           path->str);
    return g_string_free(options, false);
}

bool
cluster_read_search_path(Cluster *cluster, GError **error)
{
    g_clear_pointer(&cluster->search_path, g_free);
    g_autofree char *schema = cluster_query(cluster, "SELECT current_schema()", error);
    if (schema == NULL)
        return false;
    cluster->has_no_schema = *schema == '\0';
    return g_str_equal(schema, "public") ||
           (cluster->search_path = cluster_query(
                cluster, "SELECT coalesce(nullif(current_setting('search_path'), ''), '\"\"')",
                error));
}

static char **
client_environment(const Cluster *cluster, char *const *more)
{
    char **environment = strv_concat(STRV("PGPORT=" CLUSTER_PORT, "PGUSER=" CLUSTER_USER), more);
    strv_addf(&environment, "PGDATABASE=%s", cluster->database);
    strv_addf(&environment, "PGHOST=%s", cluster->directory);
    return environment;
}

Process *
cluster_start_client(const Cluster *cluster, ProcessSpec spec, GError **error)
{
    g_auto(GStrv) environment = client_environment(cluster, spec.environment);
    spec.environment = environment;
    spec.directory = cluster->directory;
    g_auto(GStrv) sandbox = cluster->sandbox ? sandbox_build_argv(cluster->sandbox, spec.directory,
                                                                  cluster->clients->user)
                                             : NULL;
    spec.sandbox = sandbox;
    return installation_start(cluster->clients, spec, error);
}

Process *
cluster_start_as_user(const Cluster *cluster, ProcessSpec spec, GError **error)
{
    g_auto(GStrv) environment = client_environment(cluster, spec.environment);
    spec.environment = environment;
    g_autofree char *path = g_strjoin(":", cluster->clients->bindir, g_getenv("PATH"), NULL);
    g_auto(GStrv) client_environment =
        g_environ_setenv(g_strdupv(cluster->clients->environment), "PATH", path, true);
    client_environment = g_environ_setenv(client_environment, "HOME", g_get_home_dir(), true);
    g_autofree char *database = g_uri_escape_string(cluster->database, NULL, false);
    g_autofree char *host = g_uri_escape_string(cluster->directory, "/", false);
    g_autofree char *url = g_strdup_printf(
        "postgresql:///%s?host=%s&port=" CLUSTER_PORT "&user=" CLUSTER_USER, database, host);
    client_environment = g_environ_setenv(client_environment, "DATABASE_URL", url, true);
    return installation_start(
        &(Installation){ .bindir = cluster->clients->bindir, .environment = client_environment },
        spec, error);
}

char *
cluster_capture_client(const Cluster *cluster, char *const *argv, const char *options,
                       double timeout_s, GError **error)
{
    g_autofree char *variable = options ? g_strconcat("PGOPTIONS=", options, NULL) : NULL;
    ProcessSpec spec = { .argv = argv, .environment = STRV(variable), .timeout_s = timeout_s };
    g_autoptr(Process) process = cluster_start_client(cluster, spec, error);
    return process && process_wait(process, error) ? g_strdup(process->output->str) : NULL;
}

bool
cluster_run_client(const Cluster *cluster, char *const *argv, GError **error)
{
    g_autofree char *options = cluster_format_options(cluster, SESSION_OWN);
    g_autofree char *output = cluster_capture_client(cluster, argv, options, INFINITY, error);
    return output || cluster_explain_failure(cluster, error);
}

char *
cluster_share(const Cluster *cluster, const char *text, const char *extension, GError **error)
{
    g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, text, -1);
    g_autofree char *path = g_strdup_printf("%s-%.16s.%s", cluster->directory, digest, extension);
    return g_file_test(path, G_FILE_TEST_EXISTS) || file_write("/", path, text, error)
               ? g_steal_pointer(&path)
               : NULL;
}

bool
cluster_run_script(const Cluster *cluster, const char *text, GError **error)
{
    g_autofree char *path = cluster_share(cluster, text, "sql", error);
    char **argv = STRV("psql", "-Xq", "-v", "ON_ERROR_STOP=1", "-o", "/dev/null", "-f", path);
    return path && cluster_run_client(cluster, argv, error);
}

static Address
get_address(const Cluster *cluster, const char *options)
{
    return (Address){ cluster->directory, CLUSTER_PORT, CLUSTER_USER, cluster->database, options };
}

char *
cluster_query(const Cluster *cluster, const char *sql, GError **error)
{
    g_autofree char *options = cluster_format_options(cluster, SESSION_OWN);
    Address address = get_address(cluster, options);
    char *value = connection_query(&address, sql, error);
    if (value == NULL)
        cluster_explain_failure(cluster, error);
    return value;
}

static bool
fail_on_cluster(const Cluster *cluster, GError **error)
{
    g_prefix_error(error, "%s: ", cluster->name);
    return cluster_explain_failure(cluster, error);
}

bool
cluster_execute_on_all(const GPtrArray *clusters, const char *sql, GError **error)
{
    g_autoptr(GPtrArray) connections =
        g_ptr_array_new_with_free_func((GDestroyNotify) connection_close);
    for (guint i = 0; i < clusters->len; i++) {
        g_autofree char *options = cluster_format_options(clusters->pdata[i], SESSION_OWN);
        Address address = get_address(clusters->pdata[i], options);
        Connection *connection = connection_begin_query(&address, sql, error);
        if (connection == NULL)
            return fail_on_cluster(clusters->pdata[i], error);
        g_ptr_array_add(connections, connection);
    }
    for (guint i = 0; i < clusters->len; i++) {
        g_autofree char *value = connection_finish_query(connections->pdata[i], error);
        if (value == NULL)
            return fail_on_cluster(clusters->pdata[i], error);
    }
    return true;
}

bool
cluster_execute(const Cluster *cluster, const char *sql, GError **error)
{
    g_autofree char *rows = cluster_query(cluster, sql, error);
    return rows != NULL;
}
