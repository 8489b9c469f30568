/*
 * installation.h - an installed PostgreSQL, and how to run its programs safely.
 *
 * The server refuses to be root, so under root its programs run as "nobody".
 * They never see the user's PG* variables or home directory.
 */
#pragma once

#include "probes/os/process.h"
#include "probes/os/temp_directory.h"

typedef struct {
    char *bindir;
    char *destdir;           /* NULL unless it is staged */
    char *includedir_server; /* holds postgres.h; NULL unless it is staged, with headers */
    char *version;           /* as "postgres --version" prints it */
    int major;
    char **environment;
    char **runner_paths;       /* what its programs need where they run under an emulator */
    const struct passwd *user; /* NULL unless we are root */
} Installation;

/*
 * A temporary directory that only we and the servers can enter.  They can read what file_write() or
 * file_make_directory() puts there, and what is made by a process whose `directory` is inside it.
 */
TempDirectory *installation_new_temp_directory(GError **error);

/* Makes a directory that only the servers' user can use. */
[[nodiscard]] bool installation_make_directory(const Installation *installation, const char *path,
                                               GError **error);

/* A prefix, or its bin directory.  If the servers' user cannot reach it, a copy at `spare` is used.
 */
Installation *installation_open(const char *prefix, const char *spare, GError **error);

/* An installation somewhere below a DESTDIR, running on its own libraries. */
Installation *installation_open_staged(const char *destdir, GError **error);

/* The directory below `top` that holds a file of this name. */
char *installation_find_directory(const char *top, const char *name, GError **error);

/* argv[0] is one of its programs, or a path.  Fills in the user and the environment. */
Process *installation_start(const Installation *installation, ProcessSpec spec, GError **error);
char *installation_run(const Installation *installation, ProcessSpec spec, GError **error);

/* Our environment, less what would steer PostgreSQL's programs or its build. */
char **installation_clean_environment(void);

void installation_free(Installation *installation);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Installation, installation_free)
