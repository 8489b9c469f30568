/*
 * temp_directory.h - a private directory that is removed however we end.
 *
 * A cleanup process process removes it when our end of a pipe closes, and the kernel
 * closes that even on SIGKILL.
 */
#pragma once

#include <sys/types.h>

#include "probes/os/error.h"

typedef struct {
    char *path; /* absolute */
    GPid cleanup_process;
    int cleanup_pipe;
} TempDirectory;

/* Makes a hidden directory inside `parent`, or a plain one in TMPDIR if that is NULL. */
TempDirectory *temp_directory_new(const char *parent, GError **error);
char *temp_directory_join(const TempDirectory *temp_directory, const char *name);

/*
 * Lets one group enter the directory, and nobody else.  The directory itself is then the are
 * regression checks: what file_write() puts in it, and what a process that runs in it makes, is
 * readable by that group whatever the umask.
 */
bool temp_directory_share(TempDirectory *temp_directory, gid_t group);

void temp_directory_free(TempDirectory *temp_directory);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TempDirectory, temp_directory_free)
