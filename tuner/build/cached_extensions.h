/*
 * cached_extensions.h - add extensions to a server from the cache, and keep them there too.
 */
#pragma once

#include "tuner/build/cache_key.h"

typedef struct {
    const CacheRequest *request;
    const char *store_root;
    char **source_digests; /* for each of request->extensions */
} CachedExtensions;

[[nodiscard]] bool cached_extensions_open(CachedExtensions *extensions, const CacheRequest *request,
                                          const char *store_root, GError **error);

/* The archives that a server with this build key and these hooked files needs. */
char **cached_extensions_list_keys(const CachedExtensions *extensions, const char *build_key,
                                   const TreeTexts *texts);

/* Builds those that the cache lacks against the server in `directory`, and adds all to it. */
[[nodiscard]] bool cached_extensions_install(const CachedExtensions *extensions, char *const *keys,
                                             const char *directory, GError **error);

void cached_extensions_clear(CachedExtensions *extensions);
