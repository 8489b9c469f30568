/*
 * target.h - find a running server through /proc, in a container or not.
 */
#pragma once

#include "probes/os/strv.h"

typedef struct {
    int pid; /* of the postmaster, as we see it */

    /*
     * Paths that stay good if the server stops, or an upgrade replaces its files.  NULL if
     * barred.
     */
    char *program, *root;
    int program_file, root_directory;
} Target;

/* By its data directory, or by any of its processes.  With neither, the only one that runs. */
Target *target_find(const char *data_directory, int pid, GError **error);

bool target_is_running(const Target *target);

/* The postmaster and its children, with commas between. */
char *target_list_processes(const Target *target);

/* Whether a program's path or short name is that of a server. */
bool target_is_server_name(const char *name);

void target_free(Target *target);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Target, target_free)
