#include "tuner/server/cluster.h"

#include <signal.h>
#include <string.h>
#include <sys/statvfs.h>
#include <sys/un.h>
#include <unistd.h>

#include "probes/os/clock.h"
#include "probes/os/directories.h"
#include "probes/os/files.h"
#include "probes/os/output.h"
#include "probes/os/text.h"
#include "tuner/server/settings_file.h"

constexpr int SERVER_TIMEOUT_S = 300;
constexpr int READY_POLL_US = 2000;
constexpr size_t LOW_DISK_BYTES = 64 * MEGABYTE; /* four WAL segments */

/* Read after postgresql.conf, and the file that ALTER SYSTEM changes. */
#define USERS_SETTINGS "data/postgresql.auto.conf"

static char *const base_settings[] = { "listen_addresses=", ("port=" CLUSTER_PORT),
                                       "unix_socket_permissions=0700", NULL };

/* Durability is off: these servers exist to spend CPU time, not to wait for a disk. */
static char *const base_default_settings[] = { "fsync=off", "max_wal_size=4GB",
                                               "checkpoint_timeout=1h", NULL };

/* What initdb writes for max_connections. */
constexpr int STOCK_MAX_CONNECTIONS = 100;

static bool
check_socket_directory(const char *directory, GError **error)
{
    if (strlen(directory) + strlen("/.s.PGSQL." CLUSTER_PORT) <
            sizeof((struct sockaddr_un){ 0 }).sun_path &&
        !strpbrk(directory, ",:\"$`\\\n"))
        return true;
    return fail(error,
                "a server cannot run in \"%s\"" DETAIL
                "The path is too long for a socket, or has one of , : \" $ ` \\ in it." HINT
                "Set TMPDIR to a short, plain path.",
                directory);
}

static Cluster *
make_directory(const Installation *server, const char *name, const char *directory,
               char *const *settings, GError **error)
{
    g_autoptr(Cluster) cluster = g_new0(Cluster, 1);
    cluster->server = cluster->clients = server;
    cluster->name = string_intern(name);
    cluster->directory = g_strdup(directory);
    cluster->database = g_strdup("postgres");
    cluster->users_settings = settings_new();
    cluster->overrides = settings_new();
    cluster->log_path = g_strconcat(directory, ".log", NULL);
    cluster->settings = strv_concat(settings, NULL);
    return check_socket_directory(directory, error) &&
                   installation_make_directory(server, directory, error)
               ? g_steal_pointer(&cluster)
               : NULL;
}

void
cluster_use_database(Cluster *cluster, char *name)
{
    g_free(cluster->database);
    cluster->database = name;
}

void
cluster_share_snapshot(Cluster *cluster, const Cluster *original)
{
    cluster->snapshot = snapshot_ref(original->snapshot);
    cluster_use_database(cluster, g_strdup(original->database));
    settings_merge(cluster->users_settings, original->users_settings, NULL);
    settings_override(cluster->users_settings, cluster->overrides);
    g_free(cluster->search_path);
    cluster->search_path = g_strdup(original->search_path);
    cluster->has_no_schema = original->has_no_schema;
}

Cluster *
cluster_keep_snapshot(const Cluster *cluster)
{
    Cluster *kept = g_new(Cluster, 1);
    *kept = (Cluster){ .users_settings = settings_new(), .overrides = settings_new() };
    cluster_share_snapshot(kept, cluster);
    return kept;
}

Cluster *
cluster_copy(const Cluster *original, const char *name, const char *directory, GError **error)
{
    Cluster *cluster = make_directory(original->server, name, directory, original->settings, error);
    if (cluster == NULL)
        return NULL;
    cluster_share_snapshot(cluster, original);
    cluster->clients = original->clients;
    settings_merge(cluster->overrides, original->overrides, NULL);
    cluster->environment = g_strdupv(original->environment);
    cluster->default_settings = g_strdupv(original->default_settings);
    cluster->uses_postgres_defaults = original->uses_postgres_defaults;
    if (original->sandbox) {
        cluster->sandbox = g_new0(Sandbox, 1);
        cluster->sandbox->readable_paths = g_strdupv(original->sandbox->readable_paths);
        strv_add(&cluster->sandbox->writable_directories, cluster->directory);
    }
    return cluster;
}

/* Scripts, servers that were built and the locks to switch between are beside the cluster. */
void
cluster_isolate(Cluster *cluster, char *const *input_files)
{
    g_autofree char *parent = g_path_get_dirname(cluster->directory);
    Sandbox *sandbox = cluster->sandbox = g_new0(Sandbox, 1);
    sandbox->readable_paths = strv_concat(STRV(parent), input_files);
    strv_add(&sandbox->writable_directories, cluster->directory);
    sandbox_add_installation(sandbox, cluster->server);
    if (cluster->clients != cluster->server)
        sandbox_add_installation(sandbox, cluster->clients);
}

Cluster *
cluster_new(const Installation *server, const char *name, const char *directory,
            const char *initdb_option, GError **error)
{
    g_autoptr(Cluster) cluster = make_directory(server, name, directory, base_settings, error);
    if (cluster == NULL)
        return NULL;
    cluster->default_settings = g_strdupv((char **) base_default_settings);
    ProcessSpec initdb = { .argv = STRV("initdb", "-D", "data", "-U", CLUSTER_USER,
                                        "--auth-local=trust", "--auth-host=reject", "--no-sync",
                                        "--encoding=UTF8", "--locale=C", (char *) initdb_option),
                           .directory = directory,
                           .timeout_s = SERVER_TIMEOUT_S };
    g_autofree char *output = installation_run(server, initdb, error);
    if (output == NULL)
        g_prefix_error(error, "cannot make a cluster for %s: ", name);
    return output ? g_steal_pointer(&cluster) : NULL;
}

static bool
is_ready(const Cluster *cluster)
{
    g_autofree char *status = file_read_value(cluster->directory, "data/postmaster.pid");
    return status && g_str_has_suffix(status, "\nready");
}

/* What the server's command line must have of a setting of ours: it overrides the user's file. */
static char *
reconcile_setting(const Cluster *cluster, const char *required)
{
    g_auto(GStrv) parts = g_strsplit(required, "=", 2);
    Setting *users = settings_find(cluster->users_settings, parts[0]);
    if (users && g_str_equal(users->name, "shared_preload_libraries"))
        return g_strconcat(required, *users->value ? "," : "", users->value, NULL);
    if (users && strv_contains(STRV("max_connections", "max_worker_processes"), users->name) &&
        g_ascii_strtod(users->value, NULL) < g_ascii_strtod(parts[1], NULL))
        users->override_reason = "the clients need more";
    if (cluster->uses_postgres_defaults && g_str_equal(parts[0], "max_connections") &&
        g_ascii_strtod(parts[1], NULL) <= STOCK_MAX_CONNECTIONS)
        return NULL;
    return users && users->override_reason == NULL ? NULL : g_strdup(required);
}

bool
cluster_adopt_altered(Cluster *cluster, const char *location, GError **error)
{
    g_autofree char *path = g_build_filename(cluster->directory, USERS_SETTINGS, NULL);
    g_autoptr(GPtrArray) altered = settings_new();
    if (!settings_read(altered, path, NULL, NULL, error))
        return false;
    settings_merge(cluster->users_settings, altered, location);
    settings_override(cluster->users_settings, cluster->overrides);
    return true;
}

/* They may hold secrets, so they stay off the command line.  A replayed ALTER SYSTEM is undone. */
static bool
write_users_settings(const Cluster *cluster, GError **error)
{
    g_autofree char *path = g_build_filename(cluster->directory, USERS_SETTINGS, NULL);
    g_autofree char *text = settings_format(cluster->users_settings);
    g_autofree char *present = file_read(path, MEGABYTE, NULL);
    return g_strcmp0(present, text) == 0 || file_replace(path, text, error);
}

/* The server gives its reason for refusing a setting as a mere LOG line. */
static bool
explain_start(const Cluster *cluster, GError **error)
{
    g_autofree char *log = output_read_end(cluster->log_path, cluster->postmaster->log_start);
    for (char *rest = log, *line; (line = text_next_line(&rest));) {
        const char *complaint = strstr(line, ":  ");
        const Setting *failed_setting =
            complaint ? settings_blame(cluster->users_settings, complaint) : NULL;
        if (failed_setting == NULL || process_interruption())
            continue;
        char *generated_file = strstr(line, " in file \"");
        if (generated_file)
            *generated_file = '\0';
        g_clear_error(error);
        return fail(error, "%s does not start with %s, from %s" DETAIL "%s", cluster->name,
                    failed_setting->name, failed_setting->location, complaint + strlen(":  "));
    }
    return fail_within(error, "cannot start %s: ", cluster->name);
}

bool
cluster_take_snapshot(Cluster *cluster, GError **error)
{
    g_autofree char *wal_file =
        cluster_query(cluster, "SELECT pg_walfile_name(pg_current_wal_insert_lsn())", error);
    if (wal_file == NULL || !cluster_stop(cluster, error) || !write_users_settings(cluster, error))
        return false;
    g_autofree char *data = g_build_filename(cluster->directory, "data", NULL);
    g_autofree char *directory = g_strconcat(cluster->directory, "-snapshot", NULL);
    cluster->snapshot = snapshot_take(data, directory, wal_file, error);
    return cluster->snapshot != NULL;
}

bool
cluster_restore_data(Cluster *cluster, GError **error)
{
    g_autofree char *data = g_build_filename(cluster->directory, "data", NULL);
    cluster->is_modified = false;
    if (snapshot_restore(cluster->snapshot, data, cluster->server->user, error))
        return true;
    g_prefix_error(error, "cannot restore the data of %s: ", cluster->name);
    return cluster_explain_failure(cluster, error);
}

bool
cluster_start(Cluster *cluster, GError **error)
{
    if (cluster->snapshot && !cluster_restore_data(cluster, error))
        return false;
    g_auto(GStrv) argv = strv_concat(STRV("postgres", "-D", "data"), NULL);
    g_auto(GStrv) settings = strv_concat(
        cluster->settings, cluster->uses_postgres_defaults ? NULL : cluster->default_settings);
    strv_foreach (setting, settings) {
        g_autofree char *needed = reconcile_setting(cluster, *setting);
        strv_extend(&argv, needed ? STRV("-c", needed) : NULL);
    }
    if (!write_users_settings(cluster, error))
        return false;
    strv_add(&argv, "-c");
    strv_addf(&argv, "unix_socket_directories=\"%s\"", cluster->directory);

    /* A server that was killed leaves its word that it is ready. */
    g_autofree char *status = g_build_filename(cluster->directory, "data/postmaster.pid", NULL);
    unlink(status);

    g_auto(GStrv) sandbox =
        cluster->sandbox
            ? sandbox_build_argv(cluster->sandbox, cluster->directory, cluster->server->user)
            : NULL;

    /* SIGQUIT stops the backends too, which lead process groups of their own. */
    ProcessSpec spec = { .argv = argv,
                         .sandbox = sandbox,
                         .directory = cluster->directory,
                         .environment = cluster->environment,
                         .timeout_s = SERVER_TIMEOUT_S,
                         .stop_signal = SIGQUIT,
                         .log_path = cluster->log_path };
    cluster->postmaster = installation_start(cluster->server, spec, error);
    for (double deadline_s = clock_now_s() + SERVER_TIMEOUT_S;
         cluster->postmaster && !is_ready(cluster); g_usleep(READY_POLL_US)) {
        if (!process_check_interruption(error))
            return false;
        if (!process_is_running(cluster->postmaster) || clock_now_s() > deadline_s) {
            if (process_is_running(cluster->postmaster) || process_wait(cluster->postmaster, error))
                fail(error, "it never became ready");
            return explain_start(cluster, error);
        }
    }
    return cluster->postmaster != NULL;
}

bool
cluster_stop(Cluster *cluster, GError **error)
{
    g_autoptr(Process) postmaster = g_steal_pointer(&cluster->postmaster);
    process_signal(postmaster, cluster->snapshot ? SIGQUIT : SIGINT);
    return process_wait(postmaster, error) || fail_within(error, "cannot stop %s: ", cluster->name);
}

bool
cluster_is_short_of_space(const Cluster *cluster)
{
    struct statvfs disk;
    return statvfs(cluster->directory, &disk) == 0 &&
           disk.f_bavail * disk.f_frsize < LOW_DISK_BYTES;
}

/* A server that cannot write its WAL dies, and its clients see only a lost connection. */
bool
cluster_explain_failure(const Cluster *cluster, GError **error)
{
    if (cluster->sandbox)
        sandbox_explain_error(cluster->directory, error);
    if (cluster_is_short_of_space(cluster))
        error_append(error, HINT "There is little space left in TMPDIR; set it to a larger disk.");
    return false;
}

void
cluster_free(Cluster *cluster)
{
    g_clear_pointer(&cluster->postmaster, process_free);
    if (cluster->snapshot && cluster->directory)
        directory_remove(cluster->directory);
    g_free(cluster->directory);
    g_free(cluster->log_path);
    g_free(cluster->database);
    g_ptr_array_unref(cluster->users_settings);
    g_ptr_array_unref(cluster->overrides);
    g_free(cluster->search_path);
    g_strfreev(cluster->settings);
    g_strfreev(cluster->default_settings);
    g_clear_pointer(&cluster->sandbox, sandbox_free);
    g_clear_pointer(&cluster->snapshot, snapshot_unref);
    g_strfreev(cluster->environment);
    g_free(cluster);
}
