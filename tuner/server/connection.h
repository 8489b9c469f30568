/*
 * connection.h - run SQL through libpq, on a server of ours or one that the user names.
 */
#pragma once

#include <sys/types.h>

#include "probes/os/error.h"

typedef struct {
    const char *socket_directory, *port, *user, *database, *options;
} Address;

typedef struct pg_conn Connection;

/* Opens a session and sends one or more statements.  PG* variables have no say. */
Connection *connection_begin_query(const Address *address, const char *sql, GError **error);

/* Returns the first value of their last row, or "".  A signal ends the wait. */
char *connection_finish_query(Connection *connection, GError **error);

/* Both, in a session of its own. */
char *connection_query(const Address *address, const char *sql, GError **error);

/*
 * As psql would take it: a connection string, a URI or a database's name, with PG* filling the
 * gaps. `database`, if it is not NULL, replaces the one that this names.
 */
Connection *connection_open_named(const char *connection_string, const char *database,
                                  GError **error);

/*
 * Connects to a Unix socket, as the user `owner` if we are root.  Sends nothing unless that
 * postmaster listens there, and never a password: a server that asks for one gives ERROR_USAGE.
 */
Connection *connection_open_as_owner(const Address *address, uid_t owner, int postmaster_pid,
                                     GError **error);

/* Runs one or more statements.  A null is given as "". */
typedef void RowFunction(const char *const *row, void *data);
[[nodiscard]] bool connection_each_row(Connection *connection, const char *sql, double timeout_s,
                                       RowFunction *take, void *data, GError **error);

void connection_close(Connection *connection);
