#include "tuner/build/cached_extensions.h"

#include "tuner/build/extension.h"
#include "tuner/build/minimal.h"
#include "tuner/build/source.h"
#include "tuner/build/store.h"

bool
cached_extensions_open(CachedExtensions *extensions, const CacheRequest *request,
                       const char *store_root, GError **error)
{
    *extensions = (CachedExtensions){ request, store_root };
    strv_foreach (source, request->extensions) {
        g_autofree char *digest = source_digest(*source, error);
        if (digest == NULL)
            return false;
        strv_add(&extensions->source_digests, digest);
    }
    return true;
}

char **
cached_extensions_list_keys(const CachedExtensions *extensions, const char *build_key,
                            const TreeTexts *texts)
{
    char **keys = NULL;
    for (guint i = 0; i < strv_count(extensions->source_digests); i++) {
        g_autofree char *key = cache_key_of_extension(i ? keys[i - 1] : build_key, texts,
                                                      extensions->source_digests[i]);
        strv_add(&keys, key);
    }
    return keys;
}

/* An edit during the run must not be kept under the key of the source before it. */
static void
keep_files(const CachedExtensions *extensions, guint index, const char *key, const char *files)
{
    const CacheRequest *request = extensions->request;
    g_autofree char *digest = source_digest(request->extensions[index], NULL);
    g_auto(Workspace) workspace = {};
    if (g_strcmp0(digest, extensions->source_digests[index]) == 0 &&
        workspace_lock(&workspace, extensions->store_root, key, request->progress, NULL) &&
        workspace_begin(&workspace, NULL))
        (void) store_pack(&workspace, key, files, STRV("."), NULL);
}

static bool
build_and_install(const CachedExtensions *extensions, guint index, const char *key,
                  const char *directory, GError **error)
{
    const CacheRequest *request = extensions->request;
    g_auto(Builder) builder = {};
    g_auto(ExtensionSet) set = { STRV(request->extensions[index]),
                                 { request->compiler, .prefix = MINIMAL_PREFIX } };
    if (!builder_open(&builder, request->jobs, request->progress, error))
        return false;
    if (!extension_set_install(&set, &builder, directory, error))
        return builder_fail(&builder, error);
    keep_files(extensions, index, key, set.built_directories[0]);
    return true;
}

bool
cached_extensions_install(const CachedExtensions *extensions, char *const *keys,
                          const char *directory, GError **error)
{
    for (guint i = 0; i < strv_count(keys); i++)
        if (!store_unpack(extensions->store_root, keys[i], directory, NULL) &&
            !build_and_install(extensions, i, keys[i], directory, error))
            return false;
    return true;
}

void
cached_extensions_clear(CachedExtensions *extensions)
{
    g_strfreev(extensions->source_digests);
}
