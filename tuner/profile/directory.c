/*
 * directory.c - read a profile from disk, and write again the files that follow from it.
 */
#include <errno.h>
#include <unistd.h>

#include "probes/compiler/unsafe_flags.h"
#include "probes/os/changes.h"
#include "probes/os/files.h"
#include "tuner/profile/manifest.h"

/* A few hundred candidates on a large host take about one megabyte. */
constexpr size_t MAX_PROFILE_BYTES = 16 * MEGABYTE;

/* The files that follow from profile.json, to the byte, in every release. */
static const struct {
    const char *name;
    char *(*render)(const Profile *profile);
} derived[] = { { PROFILE_HEADER, profile_header }, { PROFILE_CFLAGS, profile_cflags_line } };

char *
profile_get_directory(const char *path)
{
    if (g_file_test(path, G_FILE_TEST_IS_DIR))
        return g_strdup(path);
    g_autofree char *name = g_path_get_basename(path);
    return g_str_equal(name, PROFILE_JSON) ? g_path_get_dirname(path) : NULL;
}

char *
profile_file(const char *path, const char *name)
{
    g_autofree char *directory = profile_get_directory(path);
    return directory && file_exists(directory, name) ? g_build_filename(directory, name, NULL)
                                                     : NULL;
}

Profile *
profile_read_json(const char *path, GError **error)
{
    g_autofree char *file = g_file_test(path, G_FILE_TEST_IS_DIR)
                                ? g_build_filename(path, PROFILE_JSON, NULL)
                                : g_strdup(path);
    g_autofree char *text = file_read_text(file, MAX_PROFILE_BYTES, error);
    Profile *profile = text ? profile_parse(text, error) : NULL;
    if (text && profile == NULL)
        g_prefix_error(error, "cannot use \"%s\": ", file);
    if (text == NULL && !g_file_test(file, G_FILE_TEST_EXISTS))
        error_append(error, HINT "Give a directory that \"pg_spintune tune -o\" wrote, or its "
                                 "profile.json.");
    return profile;
}

static bool
same_but_for_spacing(const char *a, const char *b)
{
    g_auto(GStrv) left = strv_split(a), right = strv_split(b);
    g_autofree char *left_text = strv_join(" ", left), *right_text = strv_join(" ", right);
    return g_str_equal(left_text, right_text);
}

bool
profile_check_derived(const Profile *profile, const char *path, GError **error)
{
    for (size_t i = 0; i < G_N_ELEMENTS(derived); i++) {
        g_autofree char *file = profile_file(path, derived[i].name);
        if (file == NULL)
            continue;
        g_autofree char *stored = file_read_text(file, MEGABYTE, error);
        g_autofree char *expected = derived[i].render(profile);
        if (stored == NULL)
            return false;
        if (!same_but_for_spacing(stored, expected))
            return fail(error,
                        "\"%s\" is not what profile.json describes" DETAIL
                        "It was edited, has other text pasted in, or belongs to another profile, "
                        "so it was never measured." HINT
                        "\"pg_spintune report --regenerate\" writes it again, and keeps a copy.",
                        file);
    }
    return true;
}

Profile *
profile_read(const char *path, GError **error)
{
    g_autoptr(Profile) profile = profile_read_json(path, error);
    if (profile == NULL || !profile_check_derived(profile, path, error))
        return NULL;
    return g_steal_pointer(&profile);
}

char *
profile_read_samples(const Profile *profile, const char *path, GError **error)
{
    g_autofree char *file = profile_file(path, PROFILE_SAMPLES);
    g_autofree char *text = file ? file_read_text(file, SAMPLES_MAX_BYTES, error) : g_strdup("");
    if (file && text && manifest_lists(profile, PROFILE_SAMPLES) &&
        !manifest_matches(profile, PROFILE_SAMPLES, text))
        return fail_null(error,
                         "\"%s\" is not what profile.json describes" DETAIL
                         "It was edited, or belongs to another profile." HINT
                         "Restore it, or move it away: profile.json alone is enough.",
                         file);
    return g_steal_pointer(&text);
}

/* Whether replacing the file with `fresh` would lose something that we did not write. */
static bool
may_be_edited(const Profile *profile, const char *file, const char *name, const char *fresh)
{
    g_autofree char *stored = file_read_text(file, MAX_PROFILE_BYTES, NULL);
    return stored == NULL ||
           !(same_but_for_spacing(stored, fresh) || manifest_matches(profile, name, stored));
}

/* A hard link takes no space, fails rather than overwrite, and outlasts the file's replacement. */
static char *
keep_file(const char *file, GError **error)
{
    for (int number = 1;; number++) {
        g_autofree char *copy = kept_name(file, number);
        if (link(file, copy) == 0)
            return g_steal_pointer(&copy);
        if (errno != EEXIST)
            return fail_null(error,
                             "cannot keep a copy of \"%s\": %s" HINT "Move it away, and try again.",
                             file, g_strerror(errno));
    }
}

static bool
regenerate_file(const Profile *profile, const char *directory, const ProfileFile *fresh,
                char ***kept, GError **error)
{
    g_autofree char *file = g_build_filename(directory, fresh->name, NULL);
    bool keeps = g_file_test(file, G_FILE_TEST_IS_REGULAR) &&
                 may_be_edited(profile, file, fresh->name, fresh->text);
    g_autofree char *copy = keeps ? keep_file(file, error) : NULL;
    if (keeps && copy == NULL)
        return false;
    if (!file_replace(file, fresh->text, error)) {
        if (copy)
            unlink(copy);
        return false;
    }
    if (copy)
        strv_add(kept, copy);
    return true;
}

bool
profile_regenerate(const Profile *profile, const char *path, const char *page, char ***kept,
                   GError **error)
{
    g_autofree char *directory = profile_get_directory(path);
    if (directory == NULL)
        return fail(error,
                    "\"%s\" has no directory of its own" DETAIL
                    "The files beside it may belong to another profile." HINT
                    "Copy it into a new directory as profile.json, and name that directory.",
                    path);
    for (size_t i = 0; i < G_N_ELEMENTS(derived); i++) {
        g_autofree char *text = derived[i].render(profile);
        if (!regenerate_file(profile, directory, &(ProfileFile){ derived[i].name, text }, kept,
                             error))
            return false;
    }
    return regenerate_file(profile, directory, &(ProfileFile){ PROFILE_PAGE, page }, kept, error);
}

Profile *
profile_read_safe(const char *path, GError **error)
{
    g_autoptr(Profile) profile = profile_read(path, error);
    g_autoptr(UnsafeFlag) unsafe_flag =
        profile ? unsafe_flag_find_in_recipe(profile->arch, profile->cflags, profile->required)
                : NULL;
    if (unsafe_flag)
        return fail_null(error,
                         "\"%s\" is unsafe: it has %s" DETAIL "%s" HINT
                         "Tune again. \"tune --candidate\" confirms its lock under safe flags.",
                         path, unsafe_flag->cause, unsafe_flag->harm);
    return g_steal_pointer(&profile);
}
