/*
 * directories.h - lock, scan and remove whole directories.
 */
#pragma once

#include <fts.h>

#include "probes/os/error.h"
#include "probes/os/progress.h"

/* Held until it is cleared, or until we end, however we end. */
typedef struct {
    int descriptor;
    bool held;
} DirectoryLock;

/* False at once if another run holds it; errno then says EWOULDBLOCK. */
bool directory_try_lock(DirectoryLock *lock, const char *path);

/* Makes the directory if need be, and waits for other runs.  `progress` hears of any wait. */
[[nodiscard]] bool directory_lock(DirectoryLock *lock, const char *path, Progress *progress,
                                  GError **error);

/* False once the directory has been removed, even if another has taken its name. */
bool directory_lock_covers(const DirectoryLock *lock, const char *path);

void directory_unlock(DirectoryLock *lock);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(DirectoryLock, directory_unlock)

/* In the order of names.  Symbolic links are not followed. */
FTS *directory_open_walk(const char *path);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FTS, fts_close)

/* A digest of the name, size and time of each file at or below `path`.  Adds their sizes up. */
char *directory_scan(const char *path, guint64 *bytes);

/* Removes as much as it can, also after a signal. */
void directory_remove(const char *path);
