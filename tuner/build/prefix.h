/*
 * prefix.h - put a finished installation into its prefix.
 *
 * Whatever else is there, such as a cluster or extensions, stays.  Nothing that
 * is there is ever run.
 */
#pragma once

#include "probes/os/error.h"
#include "probes/os/progress.h"

/* Whether a server of this version could go there; asked before any time is spent. */
[[nodiscard]] bool prefix_check(const char *prefix, const char *version, GError **error);

/* The prefix, or else the closest directory above it that exists, if only as a dangling link. */
char *prefix_nearest_directory(const char *prefix);

/*
 * All of it, or none.  Each file is first copied to the file system where it belongs, and then all
 * are renamed into place.  A new file follows the umask, and a replaced one keeps its mode.
 */
[[nodiscard]] bool prefix_install(const char *staged, const char *prefix, Progress *progress,
                                  GError **error);
