#include "tuner/inspect/login.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/openat2.h>
#include <pwd.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "probes/os/files.h"
#include "tuner/inspect/sleepers.h"

/* The limits keep a session of ours from lingering on a server that is in trouble. */
#define SESSION_SETTINGS                                                                           \
    "SET search_path = pg_catalog; SET default_transaction_read_only = on; SET jit = off; "        \
    "SET statement_timeout = '10s'; SET lock_timeout = '1s'; SET max_parallel_workers_per_gather " \
    "= 0"
constexpr int SETTINGS_TIMEOUT_S = 10;

/* Of postmaster.pid. */
enum { PORT_LINE = 3, SOCKET_LINE };

/* As the server sees it: in a container, a link such as /var/run must not lead to the host's
 * socket. */
static int
open_socket_directory(const Target *target, const char *directory)
{
    g_autofree char *link = g_strdup_printf("/proc/%d/cwd", target->pid);
    g_autofree char *data_directory = g_file_read_link(link, NULL);
    g_autofree char *path =
        g_canonicalize_filename(directory, data_directory ? data_directory : "/");
    struct open_how how = { .flags = O_PATH | O_DIRECTORY | O_CLOEXEC, .resolve = RESOLVE_IN_ROOT };
    return (int) syscall(SYS_openat2, target->root_directory, path, &how, sizeof how);
}

static Connection *
connect_as_role(const Login *login, const char *role, const char *database, GError **error)
{
    const Target *target = login->target;
    g_autofree char *data_directory = g_strdup_printf("/proc/%d/cwd", target->pid);
    g_autofree char *status = file_read_value(data_directory, "postmaster.pid");
    g_auto(GStrv) lines = g_strsplit(status ? status : "", "\n", -1);
    struct stat owner;
    if (strv_count(lines) <= SOCKET_LINE || stat(data_directory, &owner) != 0)
        return fail_null(error, "its postmaster.pid cannot be read");

    /* A comma would make libpq take the rest for another host. */
    const char *socket = lines[SOCKET_LINE], *port = g_strstrip(lines[PORT_LINE]);
    if (*socket == '\0' || strchr(socket, ',') || strchr(port, ','))
        return fail_null(error, "it has no usable Unix socket");
    int descriptor = *socket == '@' ? -1 : open_socket_directory(target, socket);
    if (*socket != '@' && descriptor < 0)
        return fail_null(error, "its socket directory cannot be opened: %s", g_strerror(errno));
    g_autofree char *host =
        descriptor < 0 ? g_strdup(socket) : g_strdup_printf("/proc/self/fd/%d", descriptor);
    Connection *connection = connection_open_as_owner(&(Address){ host, port, role, database },
                                                      owner.st_uid, target->pid, error);
    if (descriptor >= 0)
        close(descriptor);
    return connection;
}

static char **
list_roles(const Target *target)
{
    g_autofree char *directory = g_strdup_printf("/proc/%d", target->pid);
    struct stat status;
    const struct passwd *owner = stat(directory, &status) == 0 ? getpwuid(status.st_uid) : NULL;
    return strv_concat(owner && !g_str_equal(owner->pw_name, "postgres") ? STRV(owner->pw_name)
                                                                         : NULL,
                       STRV("postgres"));
}

/*
 * Each refusal is a line in the server's log, so there are at most four tries.  template1 is never
 * used, as a session there makes CREATE DATABASE fail.
 */
static Connection *
connect_first(Login *login, GError **error)
{
    g_auto(GStrv) roles = list_roles(login->target);
    g_autoptr(GError) cause = NULL;
    for (int attempt = 0; attempt < 2; attempt++) {
        g_auto(GStrv) in_use = attempt ? sleepers_list_databases(login->target) : NULL;
        g_auto(GStrv) others = set_subtract(in_use, STRV("postgres", "template1"));
        const char *database = attempt == 0 ? "postgres" : others ? others[0] : NULL;
        strv_foreach (role, database ? roles : NULL) {
            g_clear_error(&cause);
            login->role = string_intern(*role);
            Connection *connection = connect_as_role(login, *role, database, &cause);
            if (connection)
                return connection;
            if (!error_is(cause, ERROR_FAILED))
                break;
        }
        if (!error_is(cause, ERROR_FAILED))
            break;
    }
    g_propagate_error(error, g_steal_pointer(&cause));
    return NULL;
}

Connection *
login_connect(Login *login, const char *database, GError **error)
{
    Connection *connection = login->connection_string
                                 ? connection_open_named(login->connection_string, database, error)
                             : database ? connect_as_role(login, login->role, database, error)
                                        : connect_first(login, error);
    if (connection &&
        !connection_each_row(connection, SESSION_SETTINGS, SETTINGS_TIMEOUT_S, NULL, NULL, error))
        g_clear_pointer(&connection, connection_close);
    return connection;
}
