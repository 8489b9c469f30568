/*
 * cache.h - servers that are built to be timed, and kept for the next run.
 *
 * A server is found again by everything that went into it: the source's content,
 * the compiler itself, the flags, the arguments, the environment and the variant.
 * The build directory is kept too, so another variant compiles only what it changes.
 * These servers skip the regression tests and optional features; `build` makes
 * the one to install.
 *
 * The cache is $XDG_CACHE_HOME/pg_spintune, private, and at most 4 GB.  It may be
 * deleted at any time.  Where it cannot be used, builds last for this run only.
 */
#pragma once

#include "tuner/build/cache_key.h"
#include "tuner/server/installation.h"
#include "tuner/source/tree.h"

typedef struct {
    const char *name;                         /* for progress and errors */
    const char *header;                       /* pg_config_spin.h; NULL if there are no hooks */
    const char *before_lock_c, *after_lock_c; /* put around the tree's s_lock.c; may be NULL */
    HookSet hooks;
} ServerVariant;

typedef struct ServerCache ServerCache;

/* Digests the source, and builds nothing. */
ServerCache *server_cache_open(const CacheRequest *request, GError **error);

/* The source's hookable files and version. */
const Tree *server_cache_tree(const ServerCache *cache);

/* Adds what server_cache_install() would have to build to the run's time estimate. */
void server_cache_add_work(ServerCache *cache, const ServerVariant *variant);

/*
 * Builds the variant if need be, and puts a copy at `directory`: a new one inside an
 * installation_new_temp_directory().  It has contrib, test_shm_mq, the extensions and the server's
 * headers.  Under a runner each program in bin is a script, and the real one is beside it as
 * NAME.target.
 */
Installation *server_cache_install(ServerCache *cache, const ServerVariant *variant,
                                   const char *directory, GError **error);

void server_cache_free(ServerCache *cache);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ServerCache, server_cache_free)
