/*
 * store.h - the cache on disk, which anyone may delete and several runs may share.
 *
 * It holds two kinds of entry.  An archive is one file that appears by a rename,
 * so it is whole or absent.  A workspace is a directory that builds change in place,
 * under a lock.  Each finished build records a checksum of its files, and it
 * is used again only if it still matches.  So a build that was killed, or a
 * deletion that stopped half way, leaves nothing that could be trusted.
 */
#pragma once

#include "probes/os/directories.h"

/* Room for about ten build directories with their servers. */
#define STORE_LIMIT_BYTES ((guint64) 4 << 30)

typedef struct {
    char *path;
    char *tree; /* inside it, under a name that no other build has had */
    bool fresh; /* the tree is still empty */
    DirectoryLock lock;
} Workspace;

char *store_default_root(void);

/* Makes it, with mode 0700.  False if it cannot be made, or is not ours to trust or build in. */
bool store_prepare(const char *root);

bool store_has_archive(const char *root, const char *name);
bool store_has_workspace(const char *root, const char *name);

/* False with no error if there is no such archive, or a damaged one. */
[[nodiscard]] bool store_unpack(const char *root, const char *name, const char *directory,
                                GError **error);

/* Archives these paths of `directory`. */
[[nodiscard]] bool store_pack(const Workspace *workspace, const char *name, const char *directory,
                              char *const *paths, GError **error);

/* Waits for other runs. */
[[nodiscard]] bool workspace_lock(Workspace *workspace, const char *root, const char *name,
                                  Progress *progress, GError **error);

/*
 * Takes up the checksummed tree or starts a new one.  Files written after this are newer than all
 * in it.
 */
[[nodiscard]] bool workspace_begin(Workspace *workspace, GError **error);
[[nodiscard]] bool workspace_record_checksum(const Workspace *workspace, GError **error);

/* Asked after a failed build.  It waits a moment, as a build fails before "rm -r" has finished. */
bool workspace_is_being_deleted(const Workspace *workspace);

/* Unlocks it, and removes it unless it is checksummed. */
void workspace_clear(Workspace *workspace);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Workspace, workspace_clear)

/* Removes what killed runs left, then the least recently used entries beyond the limit. */
void store_trim(const char *root);
