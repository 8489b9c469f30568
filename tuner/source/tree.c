#include "tuner/source/tree.h"

#include <string.h>

#include "probes/os/embedded.h"
#include "probes/os/files.h"
#include "tuner/source/diff.h"

constexpr size_t MAX_SOURCE_BYTES = 4 * MEGABYTE;
#define GIVE_A_TREE HINT "Give the top directory of a PostgreSQL source tree, version 13 or later."

char *const *
tree_list_paths(void)
{
    static char **paths;
    if (paths)
        return paths;
    strv_add(&paths, "src/include/storage/" PROFILE_HEADER);
    for (int hook = 0; hook_get(hook).path; hook++)
        if (!strv_contains(paths, hook_get(hook).path))
            strv_add(&paths, hook_get(hook).path);
    return paths;
}

void
tree_texts_clear(TreeTexts *texts)
{
    for (int file = 0; file < MAX_TREE_FILES; file++)
        g_clear_pointer(&texts->of[file], g_free);
}

bool
tree_hook(const Tree *tree, HookSet hooks, const char *header, TreeTexts *texts, GError **error)
{
    for (int file = 0; file < MAX_TREE_FILES; file++)
        texts->of[file] = g_strdup(file == TREE_HEADER ? header : tree->stock.of[file]);
    for (int hook = 0; hook_get(hook).path; hook++) {
        const char *path = hook_get(hook).path, *only_with = hook_get(hook).only_with;
        int file = name_index((const char *const *) tree_list_paths(), path);
        if (!(hooks >> hook & 1) ||
            (only_with && !(texts->of[file] && strstr(texts->of[file], only_with))))
            continue;
        g_autofree char *text = texts->of[file];
        texts->of[file] =
            text ? hook_insert(text, hook, error) : fail_null(error, "the file does not exist");
        if (texts->of[file] == NULL)
            return fail_within(error, "cannot hook \"%s\": ", path);
    }
    return true;
}

bool
tree_hook_profile(const Tree *tree, const Profile *profile, TreeTexts *texts, GError **error)
{
    return tree_hook(tree, hook_select_for_profile(profile), profile->header, texts, error) ||
           error_append(error, HINT "Tune again with --pg-source, which leaves out the parameters "
                                    "that this tree has no anchor for.");
}

bool
tree_check_hooks(const Tree *tree, HookSet hooks, GError **error)
{
    g_auto(TreeTexts) hooked = {};
    return tree->root == NULL || tree_hook(tree, hooks, NULL, &hooked, error);
}

static bool
derive_stock_texts(Tree *tree, GError **error)
{
    char *const *paths = tree_list_paths();
    bool was_hooked = false;
    for (int file = TREE_HEADER + 1; paths[file]; file++) {
        if (tree->current.of[file] == NULL)
            continue;
        tree->stock.of[file] = hook_remove(tree->current.of[file]);
        was_hooked |= !g_str_equal(tree->stock.of[file], tree->current.of[file]);
        if (!hook_check_removed(tree->stock.of[file], error))
            return fail_within(error, "cannot hook \"%s\": ", paths[file]);
    }

    /* A tree that was hooked once is the right directory. */
    g_auto(TreeTexts) hooked = {};
    if (!tree_hook(tree, SPINLOCK_HOOKS, NULL, &hooked, error))
        return !was_hooked && error_append(error, GIVE_A_TREE);

    /* An empty file is how quilt backs up one that did not exist. */
    const char *header = tree->current.of[TREE_HEADER];
    return header == NULL || *header == '\0' || strstr(header, "written by pg_spintune") ||
           fail(error, "\"%s\" was not written by pg_spintune" HINT "Move it away first.",
                paths[TREE_HEADER]);
}

static char *
read_version(const char *root)
{
    static const char start[] = "AC_INIT([PostgreSQL], [";
    g_autofree char *script =
        file_read_value(root, file_exists(root, "configure.ac") ? "configure.ac" : "configure.in");
    const char *found = script ? strstr(script, start) : NULL;
    return found ? g_strndup(found + strlen(start),
                             strspn(found + strlen(start), G_CSET_DIGITS G_CSET_a_2_z "."))
                 : NULL;
}

Tree *
tree_open(const char *root, GError **error)
{
    g_autoptr(Tree) tree = g_new0(Tree, 1);
    tree->root = g_strdup(root);
    tree->version = read_version(root);
    char *const *paths = tree_list_paths();
    for (int file = 0; paths[file]; file++) {
        if (file != TREE_S_LOCK_H && file != TREE_S_LOCK_C && !file_exists(root, paths[file]))
            continue;
        g_autofree char *path = g_build_filename(root, paths[file], NULL);
        tree->current.of[file] = file_read(path, MAX_SOURCE_BYTES, error);
        if (tree->current.of[file] == NULL) {
            error_append(error, GIVE_A_TREE);
            return NULL;
        }
    }
    return derive_stock_texts(tree, error) ? g_steal_pointer(&tree) : NULL;
}

Tree *
tree_open_reference(void)
{
    Tree *tree = g_new0(Tree, 1);
    tree->current.of[TREE_S_LOCK_H] =
        g_strdup(embedded_get_text("kernels/reference/storage/s_lock.h"));
    tree->current.of[TREE_S_LOCK_C] = g_strdup(embedded_get_text("kernels/reference/s_lock.c"));
    if (!derive_stock_texts(tree, NULL))
        g_error("the reference lock has lost an anchor");
    return tree;
}

static char *
header_digest(const char *header)
{
    g_auto(GStrv) strv = strv_split(header);
    g_autofree char *text = strv_join(" ", strv);
    g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, text, -1);
    return g_strndup(digest, PROFILE_ID_DIGITS);
}

void
tree_record_header_digest(const Tree *tree, TreeTexts *texts)
{
    /* A tree that lacks only the digest is left alone: a changed s_lock.h means a full rebuild. */
    if (g_strcmp0(tree->current.of[TREE_HEADER], texts->of[TREE_HEADER]) == 0 &&
        g_str_equal(tree->current.of[TREE_S_LOCK_H], texts->of[TREE_S_LOCK_H]))
        return;
    g_autofree char *digest = header_digest(texts->of[TREE_HEADER]);
    g_autofree char *plain = texts->of[TREE_S_LOCK_H];
    texts->of[TREE_S_LOCK_H] = hook_add_digest(plain, digest);
}

bool
tree_header_is_unedited(const Tree *tree, const Profile *profile)
{
    if (tree->current.of[TREE_HEADER] == NULL || *tree->current.of[TREE_HEADER] == '\0')
        return true;
    g_autofree char *digest = header_digest(tree->current.of[TREE_HEADER]);
    g_autofree char *known_digest = profile ? header_digest(profile->header) : NULL;
    return strstr(tree->current.of[TREE_S_LOCK_H], digest) || g_strcmp0(digest, known_digest) == 0;
}

void
tree_add_changes(Changes *changes, const TreeTexts *texts)
{
    char *const *paths = tree_list_paths();
    guint file_count = strv_count(paths);
    for (guint step = 0; step < file_count; step++) {
        guint file = texts->of[TREE_HEADER] ? step : file_count - 1 - step;
        changes_add(changes, paths[file], texts->of[file]);
    }
}

char *
tree_diff(const TreeTexts *from, const TreeTexts *to, GError **error)
{
    char *const *paths = tree_list_paths();
    g_auto(GStrv) parts = NULL;
    for (int file = 0; paths[file]; file++) {
        g_autofree char *part = diff_texts(paths[file], from->of[file], to->of[file], error);
        if (part == NULL)
            return NULL;
        strv_add(&parts, part);
    }
    return strv_join("", parts);
}

const char *
tree_get_release(const Tree *tree)
{
    return tree->root == NULL ? NULL : tree->version ? tree->version : "source";
}

char *
tree_format_patch(const char *header, HookSet hooks, int major, GError **error)
{
    g_autofree char *creation = diff_texts(tree_list_paths()[TREE_HEADER], NULL, header, error);
    if (creation == NULL)
        return NULL;
    GString *patch = g_string_new(creation);
    for (int hook = 0; hook_get(hook).path; hook++) {
        bool is_needed =
            hooks >> hook & 1 && (hook != HOOK_BUFFER_LOCK || major >= BUFFER_LOCK_MAJOR);
        g_autofree char *part = is_needed ? hook_format_patch(hook) : g_strdup("");
        g_string_append(patch, part);
    }
    return g_string_free(patch, false);
}

char *
tree_format_profile_patch(const Profile *profile, int major, GError **error)
{
    return tree_format_patch(profile->header, hook_select_for_profile(profile), major, error);
}

bool
tree_is_built(const Tree *tree)
{
    if (file_exists(tree->root, "src/backend/storage/lmgr/s_lock.o") ||
        file_exists(tree->root, "src/backend/postgres") || file_exists(tree->root, "config.status"))
        return true;
    g_autoptr(GDir) listing = g_dir_open(tree->root, 0, NULL);
    for (const char *name; listing && (name = g_dir_read_name(listing));) {
        g_autofree char *directory = g_build_filename(tree->root, name, NULL);
        if (file_exists(directory, "build.ninja") || file_exists(directory, "config.status"))
            return true;
    }
    return false;
}

void
tree_free(Tree *tree)
{
    tree_texts_clear(&tree->current);
    tree_texts_clear(&tree->stock);
    g_free(tree->root);
    g_free(tree->version);
    g_free(tree);
}
