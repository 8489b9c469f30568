/*
 * login.h - open read-only sessions on the server that is being diagnosed.
 */
#pragma once

#include "tuner/inspect/target.h"
#include "tuner/server/connection.h"

typedef struct {
    const Target *target;
    const char *connection_string; /* NULL connects as the server's owner, over its own socket */
    const char *role;              /* that worked for the owner; interned */
} Login;

/* `database` is NULL for the first session, which takes the one that is named, or any. */
Connection *login_connect(Login *login, const char *database, GError **error);
