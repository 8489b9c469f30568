#include "tuner/build/cache.h"

#include "probes/os/files.h"
#include "probes/os/paths.h"
#include "tuner/build/cached_extensions.h"
#include "tuner/build/extension.h"
#include "tuner/build/minimal.h"
#include "tuner/build/runner.h"
#include "tuner/build/source.h"
#include "tuner/build/store.h"
#include "tuner/server/inventory.h"

/* For the time left: about this much of a tree includes s_lock.h. */
constexpr double SHARE_WITH_LOCK_HEADER = 0.5;

/* A build starts again if the cache is deleted under it, but not for ever. */
constexpr int MAX_ATTEMPTS = 3;

struct ServerCache {
    char *source, *source_digest;
    char *unpacked; /* a tarball's tree, if it had to be unpacked */
    CacheRequest request;
    Tree *tree;
    char *root, *build_key;
    TempDirectory *temp_directory;
    CachedExtensions extensions;
    bool has_planned_build; /* server_cache_add_work() has counted a whole one */
};

/* A variant as the texts of the tree's hooked files. */
typedef struct {
    const char *name;
    TreeTexts texts;
    bool hooks_spinlock;
    char *key;
    char **extension_keys;
} RequestedServer;

static void
requested_server_clear(RequestedServer *requested)
{
    tree_texts_clear(&requested->texts);
    g_free(requested->key);
    g_strfreev(requested->extension_keys);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(RequestedServer, requested_server_clear)

static void
choose_root(ServerCache *cache)
{
    g_autofree char *usual = store_default_root();
    if (store_prepare(usual)) {
        cache->root = g_steal_pointer(&usual);
        return;
    }
    g_autofree char *notice =
        g_strdup_printf("\"%s\" cannot hold builds, so none is kept; set XDG_CACHE_HOME", usual);
    cache->request.progress(notice, -1);
    cache->root = temp_directory_join(cache->temp_directory, "cache");
}

/* Unpacking a release takes longer than all else in a cache hit, so its hookable files are kept. */
static Tree *
unpack_tarball(ServerCache *cache, const char *key, const char *directory, GError **error)
{
    g_auto(Builder) builder = {};
    if (!builder_open(&builder, cache->request.jobs, cache->request.progress, error))
        return NULL;
    builder_step(&builder, "unpacking the source");
    g_autoptr(Tree) tree =
        source_copy(&builder, cache->source, directory, error) ? tree_open(directory, error) : NULL;
    if (tree == NULL)
        return NULL;
    cache->unpacked = g_strdup(directory);

    g_auto(GStrv) paths = inventory_list_tree_files(directory);
    g_auto(GStrv) needed = strv_concat(STRV("configure.ac", "configure.in"), tree_list_paths());
    strv_foreach (path, needed)
        if (file_exists(directory, *path))
            strv_add(&paths, *path);
    g_auto(Workspace) workspace = {};
    if (workspace_lock(&workspace, cache->root, key, cache->request.progress, NULL) &&
        workspace_begin(&workspace, NULL))
        (void) store_pack(&workspace, key, directory, paths, NULL);
    return g_steal_pointer(&tree);
}

static Tree *
open_tarball(ServerCache *cache, GError **error)
{
    g_autofree char *directory = temp_directory_join(cache->temp_directory, "source");
    g_autofree char *key = cache_key_of_tarball_files(cache->source_digest);
    return store_unpack(cache->root, key, directory, NULL)
               ? tree_open(directory, error)
               : unpack_tarball(cache, key, directory, error);
}

ServerCache *
server_cache_open(const CacheRequest *request, GError **error)
{
    g_autoptr(ServerCache) cache = g_new(ServerCache, 1);
    *cache = (ServerCache){ .source = path_make_absolute(request->source), .request = *request };

    /* A mistaken directory, such as a home, is refused before it is read whole. */
    bool tarball = source_is_tarball(cache->source);
    if (!builder_check_passed_on(request->passed_on, error) ||
        (!tarball && !(cache->tree = tree_open(request->source, error))) ||
        !(cache->temp_directory = temp_directory_new(NULL, error)))
        return NULL;
    choose_root(cache);
    if (!(cache->source_digest = source_digest(cache->source, error)) ||
        (tarball && !(cache->tree = open_tarball(cache, error))) ||
        !(cache->build_key = cache_key_of_build(request, cache->source_digest, error)) ||
        !cached_extensions_open(&cache->extensions, &cache->request, cache->root, error))
        return NULL;
    return g_steal_pointer(&cache);
}

const Tree *
server_cache_tree(const ServerCache *cache)
{
    return cache->tree;
}

static bool
copy_source(const ServerCache *cache, const Builder *builder, const char *copy, GError **error)
{
    if (!source_copy(builder, cache->unpacked ? cache->unpacked : cache->source, copy, error))
        return false;

    /* Otherwise an edit during the run would be kept under the key of the source before it. */
    g_autofree char *digest = source_digest(cache->source, error);
    if (digest && !g_str_equal(digest, cache->source_digest))
        return fail(error,
                    "\"%s\" has changed since this run began" HINT
                    "Run it again, and write logs and results outside that tree.",
                    cache->source);
    return digest && minimal_prune(copy, error);
}

/* Only files that differ are written, so that only what they reach is compiled again. */
static bool
write_tree_files(const char *tree, const RequestedServer *requested, bool *header_changed,
                 GError **error)
{
    g_autoptr(Changes) changes = changes_new(tree);
    tree_add_changes(changes, &requested->texts);
    bool written = changes_make(changes, error);
    *header_changed = (requested->hooks_spinlock &&
                       strv_contains(changes->made, tree_list_paths()[TREE_HEADER])) ||
                      strv_contains(changes->made, tree_list_paths()[TREE_S_LOCK_H]);
    return written;
}

static bool
run_steps(const ServerCache *cache, Builder *builder, const Workspace *workspace,
          const RequestedServer *requested, const char *compiling, GError **error)
{
    ConfigureOptions configure_options = { .compiler = cache->request.compiler,
                                           .cflags = cache->request.cflags,
                                           .release = cache->tree->version,
                                           .prefix = MINIMAL_PREFIX,
                                           .passed_on = cache->request.passed_on,
                                           .minimal = true,
                                           .features = cache->request.features };
    const char *tree = workspace->tree;
    bool header_changed;
    if (workspace->fresh)
        builder_step(builder, "copying the source");
    if ((workspace->fresh && !copy_source(cache, builder, tree, error)) ||
        !write_tree_files(tree, requested, &header_changed, error))
        return false;
    builder_use_tree(builder, tree, &configure_options);
    if (workspace->fresh) {
        builder_step(builder, "configuring");
        if (!builder_configure(builder, &configure_options, error))
            return false;
    }

    builder_step_compiling(builder, compiling,
                           workspace->fresh ? 1
                           : header_changed ? SHARE_WITH_LOCK_HEADER
                                            : 0);
    g_autofree char *destdir = temp_directory_join(builder->temp_directory, "staged");
    g_autofree char *staged = g_build_filename(destdir, MINIMAL_PREFIX, NULL);
    return (!header_changed || minimal_forget_untracked(builder, error)) &&
           minimal_make(builder, tree, error) && minimal_install(builder, tree, destdir, error) &&
           store_pack(workspace, requested->key, staged, STRV("."), error) &&
           workspace_record_checksum(workspace, error);
}

/* True when the caller should look in the cache again. */
static bool
build_requested(const ServerCache *cache, Workspace *workspace, const RequestedServer *requested,
                GError **error)
{
    g_autofree char *compiling = g_strdup_printf("building the server \"%s\"", requested->name);
    g_auto(Builder) builder = {};
    g_autoptr(GError) cause = NULL;
    if (!builder_open(&builder, cache->request.jobs, cache->request.progress, error))
        return false;
    store_trim(cache->root);
    if (workspace_begin(workspace, &cause) &&
        run_steps(cache, &builder, workspace, requested, compiling, &cause))
        return true;
    if (!process_interruption() && workspace_is_being_deleted(workspace))
        return true;
    g_propagate_error(error, g_steal_pointer(&cause));
    return builder_fail(&builder, error);
}

/* True if it was there, or on an error. */
static bool
try_unpacking(const ServerCache *cache, const RequestedServer *requested, const char *directory,
              GError **cause)
{
    return store_unpack(cache->root, requested->key, directory, cause) || *cause;
}

static void
fetch_server(const ServerCache *cache, const RequestedServer *requested, const char *directory,
             GError **cause)
{
    for (int attempt = 0; attempt < MAX_ATTEMPTS; attempt++) {
        /* The run that we waited for may have built this very server. */
        g_auto(Workspace) workspace = {};
        if (try_unpacking(cache, requested, directory, cause) ||
            !workspace_lock(&workspace, cache->root, cache->build_key, cache->request.progress,
                            cause) ||
            try_unpacking(cache, requested, directory, cause) ||
            !build_requested(cache, &workspace, requested, cause))
            return;
        if (try_unpacking(cache, requested, directory, cause)) {
            store_trim(cache->root);
            return;
        }
    }
    fail(cause, "\"%s\" keeps being deleted", cache->root);
}

static bool
describe_request(const ServerCache *cache, const ServerVariant *variant, RequestedServer *requested,
                 GError **error)
{
    *requested =
        (RequestedServer){ variant->name, .hooks_spinlock = variant->hooks & SPINLOCK_HOOKS };

    /* With s_lock.h unhooked, the header's first part would be read in the middle of a function. */
    g_autofree char *header =
        variant->header ? g_strconcat(requested->hooks_spinlock ? "" : "#define PG_CONFIG_SPIN_H\n",
                                      variant->header, NULL)
                        : NULL;
    if (!tree_hook(cache->tree, variant->hooks, header, &requested->texts, error))
        return false;
    g_autofree char *s_lock_c = requested->texts.of[TREE_S_LOCK_C];
    requested->texts.of[TREE_S_LOCK_C] =
        g_strconcat(variant->before_lock_c ? variant->before_lock_c : "", s_lock_c,
                    variant->after_lock_c, NULL);
    requested->key = cache_key_of_server(cache->build_key, &requested->texts);
    requested->extension_keys =
        cached_extensions_list_keys(&cache->extensions, cache->build_key, &requested->texts);
    return true;
}

void
server_cache_add_work(ServerCache *cache, const ServerVariant *variant)
{
    g_auto(RequestedServer) requested = {};
    if (!describe_request(cache, variant, &requested, NULL))
        return;
    strv_foreach (key, requested.extension_keys)
        progress_add_work(store_has_archive(cache->root, *key) ? 0 : EXTENSION_BUILD_S);
    if (store_has_archive(cache->root, requested.key))
        return;
    bool is_whole =
        !cache->has_planned_build && !store_has_workspace(cache->root, cache->build_key);
    cache->has_planned_build = true;
    double share = is_whole ? 1 : requested.hooks_spinlock ? SHARE_WITH_LOCK_HEADER : 0;
    progress_add_work(is_whole * CONFIGURE_S + estimate_compilation_s(share, cache->request.jobs));
}

Installation *
server_cache_install(ServerCache *cache, const ServerVariant *variant, const char *directory,
                     GError **error)
{
    g_auto(RequestedServer) requested = {};
    if (!describe_request(cache, variant, &requested, error))
        return NULL;
    g_autoptr(GError) cause = NULL;
    fetch_server(cache, &requested, directory, &cause);
    if (cause) {
        g_propagate_prefixed_error(error, g_steal_pointer(&cause),
                                   "cannot make the server \"%s\": ", variant->name);
        return NULL;
    }
    g_autofree char *bindir = g_build_filename(directory, "bin", NULL);
    if (cache->request.compiler->runner &&
        !runner_wrap_programs(cache->request.compiler, bindir, error))
        return NULL;
    if (!cached_extensions_install(&cache->extensions, requested.extension_keys, directory, error))
        return NULL;
    Installation *installation = installation_open_staged(directory, error);
    if (installation && cache->request.compiler->runner)
        installation->runner_paths = runner_list_paths(cache->request.compiler);
    return installation;
}

void
server_cache_free(ServerCache *cache)
{
    g_free(cache->source);
    g_free(cache->source_digest);
    g_free(cache->unpacked);
    cached_extensions_clear(&cache->extensions);
    g_clear_pointer(&cache->tree, tree_free);
    g_free(cache->root);
    g_free(cache->build_key);
    g_clear_pointer(&cache->temp_directory, temp_directory_free);
    g_free(cache);
}
