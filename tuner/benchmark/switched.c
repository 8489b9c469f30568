#include "tuner/benchmark/switched.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "probes/os/embedded.h"
#include "probes/os/files.h"
#include "tuner/build/builder.h"
#include "tuner/profile/format.h"
#include "tuner/render/template.h"

#define DIRECTORY_VARIABLE "SPINTUNE_LOCKS"

/* Several times the largest space of candidates. */
constexpr int MAX_LOCKS = 2000;

/* The snippet that would be shipped, with calls in place of its values. */
static char *
render_header(Arch arch, GError **error)
{
    Configuration configuration = {};
    configuration.values[parameter_find_index(LWLOCK_SPIN_COUNT)].is_set = true;
    g_autofree char *header = format_render_candidate_header(&configuration, arch, error);
    return header ? g_strconcat(embedded_get_text("tuner/benchmark/templates/switch_header.h.in"),
                                header, NULL)
                  : NULL;
}

static bool
install_server(Switched *switched, ServerCache *cache, const TempDirectory *temp_directory,
               GError **error)
{
    g_autoptr(json_t) data =
        json_pack("{ss si}", "variable", DIRECTORY_VARIABLE, "max_locks", MAX_LOCKS);
    g_autofree char *after =
        template_render_code("tuner/benchmark/templates/switch_after.c.in", data, error);
    g_autofree char *directory = temp_directory_join(temp_directory, "switching");
    g_autofree char *header =
        after ? render_header(switched->request->compiler->arch, error) : NULL;
    bool has_anchors = switched->has_lwlock_hooks =
        tree_check_hooks(switched->tree, LWLOCK_HOOKS, NULL);
    ServerVariant variant = { .name = "the server that switches locks",
                              .header = has_anchors ? header : NULL,
                              .hooks = has_anchors ? LWLOCK_HOOKS : 0,
                              .before_lock_c =
                                  embedded_get_text("tuner/benchmark/templates/switch_before.c.in"),
                              .after_lock_c = after };
    switched->installation =
        header ? server_cache_install(cache, &variant, directory, error) : NULL;
    return switched->installation != NULL;
}

static bool
map_word(Switched *switched, GError **error)
{
    g_autofree char *path = g_build_filename(switched->directory, "word", NULL);
    if (!file_write(switched->directory, "word", "word", error))
        return false;
    int file = open(path, O_RDWR | O_CLOEXEC);
    void *word = mmap(NULL, sizeof *switched->word, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    int cause = errno;
    close(file);
    if (word == MAP_FAILED)
        return fail(error, "cannot map \"%s\": %s", path, g_strerror(cause));
    switched->word = word;
    *switched->word = 0;
    return true;
}

Switched *
switched_new(ServerCache *cache, const CacheRequest *request, const ServersOptions *options,
             GError **error)
{
    g_autoptr(Switched) switched = g_new(Switched, 1);
    *switched = (Switched){ .request = request,
                            .tree = server_cache_tree(cache),
                            .directory = temp_directory_join(options->temp_directory, "locks"),
                            .builds = g_array_new(false, false, sizeof(CandidateBuild)) };
    g_auto(TreeTexts) hooked = {};
    if (!tree_hook(switched->tree, SPINLOCK_HOOKS, NULL, &hooked, error) ||
        !install_server(switched, cache, options->temp_directory, error) ||
        !map_word(switched, error) ||
        !file_write(switched->directory, "tree/storage/s_lock.h", hooked.of[TREE_S_LOCK_H], error))
        return NULL;
    g_autofree char *library =
        g_strconcat(hooked.of[TREE_S_LOCK_C],
                    embedded_get_text("tuner/benchmark/templates/switch_library.c.in"), NULL);
    if (!file_write(switched->directory, "tree/s_lock.c", library, error))
        return NULL;
    g_autofree char *variable = g_strconcat(DIRECTORY_VARIABLE "=", switched->directory, NULL);
    Side side = { STOCK, switched->installation, STRV(variable), "the server that switches locks" };
    switched->servers = servers_new(options, &side, 1, error);
    return switched->servers ? g_steal_pointer(&switched) : NULL;
}

static json_t *
describe_build(const Switched *switched)
{
    json_t *locks = json_array();
    for (guint slot = 0; slot < switched->builds->len; slot++) {
        const Flags *flags = g_array_index(switched->builds, CandidateBuild, slot).flags;
        g_auto(GStrv) cflags = builder_complete_cflags(switched->request->compiler,
                                                       switched->tree->version, flags->strv);
        json_array_append_new(locks, json_pack("{so so}", "prefix", json_textf("c%u", slot),
                                               "flags", candidate_build_ninja_strv(cflags)));
    }
    return json_pack(
        "{so so so}", "cc", candidate_build_ninja_strv(switched->request->compiler->argv),
        "includes",
        candidate_build_ninja_strv(STRV("-I", switched->installation->includedir_server)), "locks",
        locks);
}

bool
switched_add(Switched *switched, const CandidateBuild *builds, guint count, GError **error)
{
    guint first = switched->builds->len;
    g_assert(first + count <= MAX_LOCKS);
    for (guint i = 0; !switched->has_lwlock_hooks && i < count; i++)
        if (configuration_has_lwlock_spin(&builds[i].configuration))
            return tree_check_hooks(switched->tree, LWLOCK_HOOKS, error);
    if (!candidate_build_append(switched->builds, builds, count, switched->directory,
                                switched->request->compiler->arch, error))
        return false;
    g_autoptr(json_t) data = describe_build(switched);
    if (!candidate_build_write_template(switched->directory, "build.ninja",
                                        "tuner/benchmark/templates/switch.ninja.in", data, error) ||
        !candidate_build_run(switched->directory, switched->request->jobs, count, error))
        return fail_within(error, "cannot build the locks: ");

    for (guint i = 0; i < count; i++) {
        g_autofree char *digest = candidate_build_digest(
            switched->directory, first + i, STRV("lock"), &builds[i].configuration, error);
        if (digest == NULL)
            return false;
        servers_add_switched(switched->servers, builds[i].name, switched->word, first + i + 1,
                             digest);
    }
    return true;
}

void
switched_free(Switched *switched)
{
    g_clear_pointer(&switched->servers, servers_free);
    g_clear_pointer(&switched->installation, installation_free);
    if (switched->word)
        munmap((void *) switched->word, sizeof *switched->word);
    g_array_unref(switched->builds);
    g_free(switched->directory);
    g_free(switched);
}
