#include "tuner/benchmark/installations.h"

#include "tuner/profile/format.h"
#include "tuner/workload/preflight.h"

typedef struct {
    CacheRequest request;
    ServerCache *cache;
} OpenCache;

static void
open_cache_free(void *data)
{
    g_clear_pointer(&((OpenCache *) data)->cache, server_cache_free);
    g_free(data);
}

Installations *
installations_new(const Host *host, const char *source, char *const *passed_on,
                  const WorkloadChoice *choice, Progress *progress, GError **error)
{
    g_autoptr(Installations) installations = g_new(Installations, 1);
    *installations =
        (Installations){ .request = { .source = source,
                                      .compiler = host->compiler,
                                      .passed_on = passed_on,
                                      .jobs = host->compiler->runner ? (int) g_get_num_processors()
                                                                     : host->topology->usable_cpus,
                                      .progress = progress,
                                      .features = preflight_find_features(choice),
                                      .extensions = choice->extension_directories },
                         .choice = choice,
                         .temp_directory = installation_new_temp_directory(error),
                         .snapshots = snapshot_cache_new(),
                         .caches = g_hash_table_new_full(NULL, NULL, NULL, open_cache_free),
                         .installed =
                             g_ptr_array_new_with_free_func((GDestroyNotify) installation_free) };
    return installations->temp_directory ? g_steal_pointer(&installations) : NULL;
}

static const OpenCache *
cache_for(Installations *installations, const Flags *flags, GError **error)
{
    OpenCache *open = g_hash_table_lookup(installations->caches, flags);
    if (open == NULL) {
        open = g_new0(OpenCache, 1);
        g_hash_table_insert(installations->caches, (void *) flags, open);
        open->request = installations->request;
        open->request.cflags = flags->strv;
    }
    if (open->cache == NULL)
        open->cache = server_cache_open(&open->request, error);
    return open->cache ? open : NULL;
}

const Tree *
installations_open_tree(Installations *installations, const Flags *flags, guint server_count,
                        GError **error)
{
    const OpenCache *open = cache_for(installations, flags, error);
    const Tree *tree = open ? server_cache_tree(open->cache) : NULL;
    return tree && preflight_check_tree(installations->choice, tree, server_count, error) ? tree
                                                                                          : NULL;
}

static bool
describe_variant(const OpenCache *open, const CandidateBuild *build, ServerVariant *variant,
                 GError **error)
{
    HookSet hooks = hook_select_for_configuration(&build->configuration);
    g_autofree char *header =
        hooks ? format_render_candidate_header(&build->configuration, open->request.compiler->arch,
                                               error)
              : NULL;
    *variant =
        (ServerVariant){ build->name, header ? string_intern(header) : NULL, .hooks = hooks };
    return hooks == 0 || header;
}

/* Sets each side's name and installation. */
static bool
install_servers(Installations *installations, const CandidateBuild *builds, guint count,
                Side *sides, GError **error)
{
    g_autofree ServerVariant *variants = g_new0(ServerVariant, count);
    for (guint i = 0; i < count; i++) {
        const OpenCache *open = cache_for(installations, builds[i].flags, error);
        if (open == NULL || !describe_variant(open, &builds[i], &variants[i], error))
            return false;
        server_cache_add_work(open->cache, &variants[i]);
    }
    for (guint i = 0; i < count; i++) {
        g_autofree char *directory = g_strdup_printf(
            "%s/server-%u", installations->temp_directory->path, installations->installed->len);
        const OpenCache *open = g_hash_table_lookup(installations->caches, builds[i].flags);
        Installation *installation =
            server_cache_install(open->cache, &variants[i], directory, error);
        if (installation == NULL)
            return false;
        g_ptr_array_add(installations->installed, installation);
        sides[i] = (Side){ builds[i].name, installation };
    }
    return true;
}

Servers *
installations_new_benchmark(Installations *installations, ServersOptions options,
                            const CandidateBuild *builds, guint count, GError **error)
{
    g_autofree Side *sides = g_new0(Side, count);
    if (!install_servers(installations, builds, count, sides, error))
        return NULL;
    options.temp_directory = installations->temp_directory;
    options.snapshots = installations->snapshots;
    return servers_new(&options, sides, count, error);
}

/* Stock is built first, as a later step will want it, and the switch is one file away from it. */
Switched *
installations_switched(Installations *installations, ServersOptions options, const Flags *flags,
                       GError **error)
{
    if (!install_servers(installations, &(CandidateBuild){ STOCK, flags }, 1, &(Side){}, error))
        return NULL;
    const OpenCache *open = cache_for(installations, flags, error);
    options.temp_directory = installations->temp_directory;
    options.snapshots = installations->snapshots;
    options.has_control = false; /* there it is one more library */
    return switched_new(open->cache, &open->request, &options, error);
}

void
installations_free(Installations *installations)
{
    g_ptr_array_unref(installations->installed);
    g_hash_table_unref(installations->caches);
    g_hash_table_unref(installations->snapshots);
    g_clear_pointer(&installations->temp_directory, temp_directory_free);
    g_free(installations);
}
