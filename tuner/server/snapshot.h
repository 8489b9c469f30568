/*
 * snapshot.h - a stopped cluster's data directory, to which others are reset.
 *
 * Only the blocks that differ are written, and only files with a new modification time are read.
 * So resetting a cluster whose workload wrote nothing costs little more than listing it.
 */
#pragma once

#include <pwd.h>

#include "probes/os/error.h"

typedef struct Snapshot Snapshot;

/*
 * Renames `data_directory` to `directory`.  `wal_file` is the WAL segment that was current just
 * before the shutdown.  Those after the next are only preallocated, and are dropped.
 */
Snapshot *snapshot_take(const char *data_directory, const char *directory, const char *wal_file,
                        GError **error);

/* No process may be using `data_directory`.  It need not exist.  `owner` may be NULL. */
[[nodiscard]] bool snapshot_restore(const Snapshot *snapshot, const char *data_directory,
                                    const struct passwd *owner, GError **error);

/* Its files go with the temporary directory that they are in. */
Snapshot *snapshot_ref(Snapshot *snapshot);
void snapshot_unref(Snapshot *snapshot);
