#include "tuner/server/connection.h"

#include <errno.h>
#include <libpq-fe.h>
#include <poll.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "probes/os/clock.h"
#include "probes/os/process.h"

/* As text, for libpq.  A server that is ready answers at once, unless it is stuck. */
#define CONNECT_TIMEOUT_S "60"

/* The user's own host name may be wrong.  This also ends well within the time that a signal may
 * take. */
#define NAMED_CONNECT_TIMEOUT_S 8

/* Rows are read for a few values each. */
constexpr int MAX_COLUMNS = 8;

/* Warming a large --setup can take this long. */
constexpr int QUERY_TIMEOUT_S = 3600;
constexpr int POLL_MS = 50;

G_DEFINE_AUTOPTR_CLEANUP_FUNC(PGconn, PQfinish)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PGresult, PQclear)

/* libpq fills every gap from the environment, where PGHOSTADDR could lead it to another host. */
static PGconn *
connect_without_environment(typeof(PQconnectdbParams) *connect, const char *const *keywords,
                            const char *const *values)
{
    g_auto(GStrv) environment = g_get_environ(), names = g_listenv();
    strv_foreach (name, names)
        if (g_str_has_prefix(*name, "PG"))
            g_unsetenv(*name);
    PGconn *connection = connect(keywords, values, false);
    strv_foreach (name, names)
        if (g_str_has_prefix(*name, "PG"))
            g_setenv(*name, g_environ_getenv(environment, *name), true);
    return connection;
}

/* With a password, which the server never asks for, the user's .pgpass is not read. */
static PGconn *
connect_to(const Address *address)
{
    return connect_without_environment(
        PQconnectdbParams,
        (const char *[]){ "host", "port", "user", "dbname", "password", "connect_timeout",
                          "options", NULL },
        (const char *[]){ address->socket_directory, address->port, address->user,
                          address->database, "unused", CONNECT_TIMEOUT_S, address->options, NULL });
}

static bool
fail_with(const char *message, GError **error)
{
    return fail(error, "%.*s", (int) strcspn(message, "\n"), message);
}

static void
ignore_notice(void *, const char *)
{
}

static bool
await_result(PGconn *connection, double deadline_s, GError **error)
{
    while (PQconsumeInput(connection) && PQisBusy(connection)) {
        if (!process_check_interruption(error))
            return false;
        if (clock_now_s() > deadline_s)
            return fail_as(error, ERROR_TIMEOUT, "a query did not finish in time");
        poll(&(struct pollfd){ .fd = PQsocket(connection), .events = POLLIN }, 1, POLL_MS);
    }
    return true;
}

static void
give_rows(const PGresult *result, RowFunction *take, void *data)
{
    for (int row = 0; row < PQntuples(result); row++) {
        const char *values[MAX_COLUMNS];
        for (int column = 0; column < MAX_COLUMNS; column++)
            values[column] = column < PQnfields(result) ? PQgetvalue(result, row, column) : "";
        take(values, data);
    }
}

static bool
send_query(Connection *connection, const char *sql, GError **error)
{
    PQsetNoticeProcessor(connection, ignore_notice, NULL);
    return process_check_interruption(error) &&
           ((PQstatus(connection) == CONNECTION_OK && PQsendQuery(connection, sql)) ||
            fail_with(PQerrorMessage(connection), error));
}

static bool
read_rows(Connection *connection, double timeout_s, RowFunction *take, void *data, GError **error)
{
    for (double deadline_s = clock_now_s() + timeout_s;
         await_result(connection, deadline_s, error);) {
        g_autoptr(PGresult) result = PQgetResult(connection);
        if (result == NULL)
            return true;
        if (PQresultStatus(result) == PGRES_FATAL_ERROR)
            return fail_with(PQresultErrorMessage(result), error);
        give_rows(result, take, data);
    }
    return false;
}

bool
connection_each_row(Connection *connection, const char *sql, double timeout_s, RowFunction *take,
                    void *data, GError **error)
{
    return send_query(connection, sql, error) &&
           read_rows(connection, timeout_s, take, data, error);
}

static void
keep_value(const char *const *row, void *value)
{
    g_string_assign(value, row[0]);
}

Connection *
connection_begin_query(const Address *address, const char *sql, GError **error)
{
    g_autoptr(PGconn) connection = connect_to(address);
    return send_query(connection, sql, error) ? g_steal_pointer(&connection) : NULL;
}

char *
connection_finish_query(Connection *connection, GError **error)
{
    g_autoptr(GString) value = g_string_new(NULL);
    return read_rows(connection, QUERY_TIMEOUT_S, keep_value, value, error) ? g_strdup(value->str)
                                                                            : NULL;
}

char *
connection_query(const Address *address, const char *sql, GError **error)
{
    g_autoptr(PGconn) connection = connection_begin_query(address, sql, error);
    return connection ? connection_finish_query(connection, error) : NULL;
}

Connection *
connection_open_named(const char *connection_string, const char *database, GError **error)
{
    /* libpq quotes what it cannot parse, which may be a password. */
    bool is_name = !strchr(connection_string, '=') && !strstr(connection_string, "://");
    PQconninfoOption *parsed = is_name ? NULL : PQconninfoParse(connection_string, NULL);
    bool is_valid = is_name || parsed;
    PQconninfoFree(parsed);
    if (!is_valid) {
        fail_usage(error, "the connection string is malformed" HINT
                          "Write it as for psql, as in \"host=/run/postgresql user=postgres\".");
        return NULL;
    }
    g_autoptr(PGconn) connection =
        PQconnectdbParams((const char *[]){ "connect_timeout", "fallback_application_name",
                                            "dbname", "dbname", NULL },
                          (const char *[]){ G_STRINGIFY(NAMED_CONNECT_TIMEOUT_S), "pg_spintune",
                                            connection_string, database, NULL },
                          true);
    return PQstatus(connection) == CONNECTION_OK || fail_with(PQerrorMessage(connection), error)
               ? g_steal_pointer(&connection)
               : NULL;
}

static bool
check_peer(PGconn *connection, int postmaster_pid, GError **error)
{
    struct ucred peer = {};
    getsockopt(PQsocket(connection), SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){ sizeof peer });
    return peer.pid == postmaster_pid || fail(error, "another process listens on its socket");
}

static bool
finish_connecting(PGconn *connection, GError **error)
{
    double deadline_s = clock_now_s() + NAMED_CONNECT_TIMEOUT_S;
    for (PostgresPollingStatusType status = PGRES_POLLING_WRITING; status != PGRES_POLLING_OK;) {
        if (status == PGRES_POLLING_FAILED)
            return PQconnectionNeedsPassword(connection)
                       ? fail_usage(error, "it asks for a password")
                       : fail_with(PQerrorMessage(connection), error);
        if (!process_check_interruption(error))
            return false;
        if (clock_now_s() > deadline_s)
            return fail_as(error, ERROR_TIMEOUT, "it did not answer within %d s",
                           NAMED_CONNECT_TIMEOUT_S);
        struct pollfd socket = { PQsocket(connection),
                                 status == PGRES_POLLING_READING ? POLLIN : POLLOUT };
        if (poll(&socket, 1, POLL_MS) > 0)
            status = PQconnectPoll(connection);
    }
    return true;
}

/* Peer authentication sees the effective user of connect(), which precedes anything that is sent.
 */
Connection *
connection_open_as_owner(const Address *address, uid_t owner, int postmaster_pid, GError **error)
{
    bool changes_user = geteuid() == 0 && owner != 0;
    if (changes_user && seteuid(owner) != 0)
        return fail_null(error, "cannot act as the user %u: %s", owner, g_strerror(errno));
    g_autoptr(PGconn) connection = connect_without_environment(
        PQconnectStartParams,
        (const char *[]){ "host", "port", "user", "dbname", "passfile", "application_name", NULL },
        (const char *[]){ address->socket_directory, address->port, address->user,
                          address->database, "/dev/null/none", "pg_spintune", NULL });
    if (changes_user && seteuid(0) != 0)
        g_error("cannot become root again");
    if (PQstatus(connection) == CONNECTION_BAD)
        fail_with(PQerrorMessage(connection), error);
    else if (check_peer(connection, postmaster_pid, error) && finish_connecting(connection, error))
        return g_steal_pointer(&connection);
    return NULL;
}

void
connection_close(Connection *connection)
{
    PQfinish(connection);
}
