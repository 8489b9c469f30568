/*
 * cache_key.h - name a build after everything that could change its result.
 */
#pragma once

#include "probes/compiler/compiler.h"
#include "probes/os/progress.h"
#include "tuner/server/features.h"
#include "tuner/source/tree.h"

/* All that it points to must outlive the cache. */
typedef struct {
    const char *source; /* a tree or a tarball */
    const Compiler *compiler;
    char *const *cflags;
    char *const *passed_on; /* to configure or Meson */
    int jobs;
    Progress *progress;
    FeatureSet features;
    char *const *extensions; /* their source directories, absolute */
} CacheRequest;

/* For a configured build directory.  The hooked files are not part of it, as each variant sets
 * them.
 */
char *cache_key_of_build(const CacheRequest *request, const char *source_digest, GError **error);

/* For a server from that directory, with these texts of the hooked files. */
char *cache_key_of_server(const char *build_key, const TreeTexts *texts);

/* For an extension of that server.  `base_key` is the build's, or the previous extension's. */
char *cache_key_of_extension(const char *base_key, const TreeTexts *texts,
                             const char *source_digest);

/* For the files of tree_list_paths() and of an inventory, taken from a tarball. */
char *cache_key_of_tarball_files(const char *source_digest);
