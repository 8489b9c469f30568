/*
 * debian_patch.c - our patch in a quilt series.
 *
 * It is added at the end, unapplied, and dpkg-buildpackage applies it.  After
 * that it keeps its place, since the user's later patches may build on it.  If
 * it is applied, it is taken out of the tree again; but under later patches it
 * stays, and only the two files that differ between profiles are replaced.
 */
#include <string.h>

#include "probes/os/files.h"
#include "probes/os/text.h"
#include "tuner/package/edit.h"
#include "tuner/package/text_file.h"
#include "tuner/source/tree.h"

#define PATCHES "debian/patches/"
#define BACKUPS ".pc/" PACKAGE_PATCH

typedef struct {
    Changes *changes;
    char ***notes;
    Tree *tree;
    char *earlier; /* our patch of an earlier run, or "" */
    char **later;  /* the names of the patches that follow ours */
} Series;

static void
series_clear(Series *series)
{
    g_clear_pointer(&series->tree, tree_free);
    g_free(series->earlier);
    g_strfreev(series->later);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Series, series_clear)

/* As it is, or "" if there is no such file. */
static char *
read_optional(const Series *series, const char *name, GError **error)
{
    g_autofree char *path = g_build_filename(series->changes->root, name, NULL);
    return g_file_test(path, G_FILE_TEST_EXISTS) ? file_read(path, PACKAGE_MAX_BYTES, error)
                                                 : g_strdup("");
}

/* Adds our patch to the series unless it is there, and finds those after it. */
static bool
list_patch(Series *series, GError **error)
{
    g_autofree char *path = g_build_filename(series->changes->root, PATCHES "series", NULL);
    g_auto(TextFile) file = {};
    if (g_file_test(path, G_FILE_TEST_EXISTS) && !text_file_read(&file, path, error))
        return false;
    g_auto(GStrv) lines = g_strsplit(file.text ? file.text : "", "\n", -1);
    bool is_listed = false;
    strv_foreach (line, lines) {
        g_auto(GStrv) strv = strv_split(*line);
        if (is_listed && strv[0] && *strv[0] != '#')
            strv_add(&series->later, strv[0]);
        is_listed |= g_strcmp0(strv[0], PACKAGE_PATCH) == 0;
    }
    if (!is_listed) {
        g_autofree char *edited = g_strconcat(file.text ? file.text : "", PACKAGE_PATCH "\n", NULL);
        g_autofree char *restored = text_file_restore(&file, edited);
        changes_add(series->changes, PATCHES "series", restored);
    }
    return true;
}

/* The files that a patch changes, without their first directory. */
static char **
patched_files(const char *patch)
{
    g_autoptr(GRegex) regex =
        g_regex_new("^--- (?:[^/\\s]+/(\\S+))?[^\n]*\n\\+\\+\\+ (?:[^/\\s]+/(\\S+))?",
                    G_REGEX_RAW | G_REGEX_MULTILINE, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    char **files = NULL;
    for (g_regex_match(regex, patch, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        /* The new name, or the old one of a file that is removed. */
        g_autofree char *name = g_match_info_fetch(match, g_match_info_get_match_count(match) - 1);
        strv_add(&files, name);
    }
    return files;
}

/* "quilt refresh" puts the user's changes into the top patch, which may be ours. */
static bool
check_only_generated_files(const Series *series, GError **error)
{
    g_auto(GStrv) files = patched_files(series->earlier);
    strv_foreach (file, files)
        if (!g_str_equal(*file, PACKAGE_MAKEFILE) && !strv_contains(tree_list_paths(), *file))
            return fail(error,
                        PATCHES PACKAGE_PATCH " also changes \"%s\", and this run replaces it" HINT
                                              "Move that change to a patch of its own.",
                        *file);
    return true;
}

/* Sets *name to a later patch that changes this file, if there is one. */
static bool
find_later_change(const Series *series, const char *file, const char **name, GError **error)
{
    strv_foreach (later, series->later) {
        g_autofree char *path = g_strconcat(PATCHES, *later, NULL);
        g_autofree char *patch = read_optional(series, path, error);
        if (patch == NULL)
            return false;
        g_auto(GStrv) files = patched_files(patch);
        if (strv_contains(files, file))
            *name = *later;
    }
    return true;
}

/* Makes way for the new text of a file that our patch creates. */
static bool
renew_file(Series *series, const char *file, const char *text, bool stays_applied, GError **error)
{
    const char *later = NULL;
    g_autofree char *present = read_optional(series, file, error);
    if (present == NULL || !find_later_change(series, file, &later, error))
        return false;
    if (later)
        return package_patch_creates(series->earlier, text) ||
               fail(error,
                    PATCHES
                    "%s changes the earlier profile's \"%s\", and would not fit this one's" HINT
                    "Unapply it and take it out of the series, then write it again after "
                    "this run.",
                    later, file);

    bool is_header = g_str_equal(file, tree_list_paths()[TREE_HEADER]);
    if (*present && !is_header && !strstr(present, "pg_spintune"))
        return fail(error, "the tree has a " PACKAGE_MAKEFILE
                           " of its own, and the profile's flags need that name");
    if (*present && !g_str_equal(present, text) &&
        !package_patch_creates(series->earlier, present) &&
        !(is_header && tree_header_is_unedited(series->tree, NULL))) {
        /* dpkg-source refuses new files outside debian/. */
        g_autofree char *name = g_strconcat("debian", strrchr(file, '/'), NULL);
        g_free(package_keep_copy(series->changes, name, present, series->notes));
    }
    changes_add(series->changes, file, stays_applied ? text : NULL);
    return true;
}

static bool
unapply_hooks(Series *series, GError **error)
{
    for (guint file = strv_count(tree_list_paths()) - 1; file > TREE_HEADER; file--)
        changes_add(series->changes, tree_list_paths()[file], series->tree->stock.of[file]);
    g_autofree char *applied = read_optional(series, ".pc/applied-patches", error);
    if (applied == NULL)
        return false;
    g_autoptr(GString) kept = g_string_new(NULL);
    bool was_applied = false;
    for (char *next = applied, *line; (line = text_next_line(&next));) {
        if (g_str_equal(line, PACKAGE_PATCH))
            was_applied = true;
        else
            g_string_append_printf(kept, "%s\n", line);
    }
    if (was_applied)
        changes_add(series->changes, ".pc/applied-patches", kept->str);
    return true;
}

/* The lock's files as our patch found them, from quilt's backups. */
static Tree *
open_backups(const Series *series, GError **error)
{
    g_autofree char *root = g_build_filename(series->changes->root, BACKUPS, NULL);
    if (!file_exists(root, tree_list_paths()[TREE_S_LOCK_C]))
        return fail_null(error,
                         PACKAGE_PATCH " was applied without quilt, and \"%s\" follows it" HINT
                                       "Unapply them, the last one first.",
                         series->later[0]);
    return tree_open(root, error);
}

/* A hook cannot be added or removed under later patches, whose context may include it. */
static bool
check_same_hooks(const Series *series, const Profile *profile, GError **error)
{
    g_auto(GStrv) patched_paths = patched_files(series->earlier);
    HookSet hooks = hook_select_for_profile(profile);
    for (int hook = HOOK_LWLOCK; hook_get(hook).path; hook++)
        if (!hook_get(hook).only_with &&
            (hooks >> hook & 1) != strv_contains(patched_paths, hook_get(hook).path))
            return fail(error,
                        "only one of this profile and the applied " PACKAGE_PATCH
                        " hooks \"%s\", and \"%s\" is applied after it" HINT
                        "Unapply the later patches (\"quilt pop " PACKAGE_PATCH
                        "\"), and run this again.",
                        hook_get(hook).path, series->later[0]);
    return true;
}

bool
debian_add_patch(Changes *changes, const Profile *profile, const PackageValues *values,
                 bool *stays_applied, char ***notes, GError **error)
{
    g_auto(Series) series = { changes, notes, tree_open(changes->root, error) };
    series.earlier = series.tree ? read_optional(&series, PATCHES PACKAGE_PATCH, error) : NULL;
    if (!series.earlier || !check_only_generated_files(&series, error) ||
        !list_patch(&series, error))
        return false;
    *stays_applied = series.later && series.tree->current.of[TREE_HEADER];
    g_autoptr(Tree) backups = *stays_applied ? open_backups(&series, error) : NULL;
    if (*stays_applied ? backups == NULL : !unapply_hooks(&series, error))
        return false;

    /* Without the header's digest the hooks stay the same, as later patches need. */
    const Tree *base = backups ? backups : series.tree;
    g_auto(TreeTexts) hooked = {};
    if ((backups && !check_same_hooks(&series, profile, error)) ||
        !tree_hook_profile(base, profile, &hooked, error))
        return false;
    g_autofree char *parts = tree_diff(&base->stock, &hooked, error);
    g_autofree char *patch = parts ? package_patch_new(values, parts, error) : NULL;
    g_autofree char *makefile =
        patch ? package_render("Makefile.custom", values, NULL, error) : NULL;
    tree_add_notes(series.tree, profile, NULL, notes);
    return makefile && renew_file(&series, PACKAGE_MAKEFILE, makefile, *stays_applied, error) &&
           renew_file(&series, tree_list_paths()[TREE_HEADER], profile->header, *stays_applied,
                      error) &&
           package_add_checksummed(changes, PATCHES PACKAGE_PATCH, patch, notes, error);
}
