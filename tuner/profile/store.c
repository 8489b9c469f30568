/*
 * store.c - put a new profile in place, and lose nothing of the one that was there.
 */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "probes/os/files.h"
#include "probes/os/paths.h"
#include "probes/os/process.h"
#include "probes/os/temp_directory.h"
#include "tuner/profile/manifest.h"

/* `earlier` is NULL if its JSON cannot be read. */
static bool
is_part_of(const Profile *earlier, const char *name)
{
    char **usual =
        STRV(PROFILE_JSON, PROFILE_HEADER, PROFILE_CFLAGS, PROFILE_SAMPLES, PROFILE_PAGE);
    return strv_contains(usual, name) || is_kept_name(name) ||
           (earlier && manifest_lists(earlier, name));
}

static bool
check_replaceable(const char *directory, GError **error)
{
    g_autoptr(GDir) listing = g_dir_open(directory, 0, error);
    if (listing == NULL)
        return false;
    g_autofree char *json = file_read_value(directory, PROFILE_JSON);
    bool is_profile = json && strstr(json, "\"pg_spintune ");
    g_autoptr(Profile) earlier = is_profile ? profile_read_json(directory, NULL) : NULL;
    for (const char *name; (name = g_dir_read_name(listing));) {
        g_autofree char *path = g_build_filename(directory, name, NULL);
        if (!is_profile || !is_part_of(earlier, name) || g_file_test(path, G_FILE_TEST_IS_DIR))
            return fail(error,
                        "it holds \"%s\", which is no part of an earlier profile" HINT
                        "Move that away, or name a new directory.",
                        name);
    }

    /* A directory is replaced by renaming it, which would strand the user's shell. */
    struct stat target_status, above, current;
    g_autofree char *parent = g_path_get_dirname(directory);
    if (stat(directory, &target_status) != 0 || stat(parent, &above) != 0 ||
        access(directory, W_OK) != 0)
        return fail(error, "%s", g_strerror(errno));
    if (target_status.st_dev != above.st_dev ||
        (stat(".", &current) == 0 && current.st_dev == target_status.st_dev &&
         current.st_ino == target_status.st_ino))
        return fail(error, "it is the current directory or a mount point" HINT
                           "Name a directory inside it.");
    return true;
}

/* Makes a staging directory beside the destination, and gives the destination's real path. */
static TempDirectory *
create_staging_directory(const char *directory, char **target, GError **error)
{
    *target = realpath(directory, NULL);
    if (*target && !check_replaceable(*target, error))
        return NULL;
    if (*target == NULL)
        *target = path_make_absolute(directory);
    g_autofree char *parent = g_path_get_dirname(*target);
    if (g_mkdir_with_parents(parent, 0777) != 0)
        return fail_null(error, "cannot make \"%s\": %s", parent, g_strerror(errno));
    return temp_directory_new(parent, error);
}

/* For a profile that was never timed, and whose header and flags are unchanged. */
static bool
is_disposable_file(const Profile *earlier, const char *directory, const char *name)
{
    if (strv_contains(STRV(PROFILE_JSON, PROFILE_HEADER, PROFILE_CFLAGS), name))
        return true;
    g_autofree char *path = g_build_filename(directory, name, NULL);
    g_autofree char *text = file_read_text(path, SAMPLES_MAX_BYTES, NULL);
    if (text && g_str_equal(name, PROFILE_PAGE))
        return !manifest_lists(earlier, name) || manifest_matches(earlier, name, text);
    return text && *text == '\0';
}

/* Whether a moment's work would make all of it again.  In any doubt it would not. */
static bool
is_disposable(const char *directory)
{
    g_autoptr(Profile) earlier = profile_read(directory, NULL);
    g_autoptr(GDir) listing = g_dir_open(directory, 0, NULL);
    if (earlier == NULL || listing == NULL || earlier->evidence != EVIDENCE_NONE)
        return false;
    for (const char *name; (name = g_dir_read_name(listing));)
        if (!is_disposable_file(earlier, directory, name))
            return false;
    return true;
}

static bool
fail_to_rename(GError **error)
{
    if (errno == EINVAL)
        return fail(error, "this file system cannot swap two directories in one step" HINT
                           "Move the earlier profile away, or name a new directory.");
    return fail(error, "%s", g_strerror(errno));
}

/*
 * What was at `target` ends up beside it, at *earlier.  The new directory takes
 * that name first and the two are then swapped, so that the earlier one is
 * never in a staging directory, which is removed even after SIGKILL.
 */
static bool
move_to_target(const char *fresh, const char *target, char **earlier, GError **error)
{
    if (rename(fresh, target) == 0)
        return true;
    for (int number = 1; errno == ENOTEMPTY || errno == EEXIST; number++) {
        g_autofree char *beside = kept_name(target, number);
        if (renameat2(AT_FDCWD, fresh, AT_FDCWD, beside, RENAME_NOREPLACE) != 0)
            continue;
        if (renameat2(AT_FDCWD, beside, AT_FDCWD, target, RENAME_EXCHANGE) != 0) {
            fail_to_rename(error);
            rename(beside, fresh);
            return false;
        }
        *earlier = g_steal_pointer(&beside);
        return true;
    }
    return fail_to_rename(error);
}

/* Makes the same moves inside the staging directory, with the same last name. */
static bool
rehearse_renames(const TempDirectory *staging, const char *target, GError **error)
{
    g_autofree char *name = g_path_get_basename(target);
    g_autofree char *fresh = g_build_filename(staging->path, "fresh", name, NULL);
    g_autofree char *parent = temp_directory_join(staging, "target");
    g_autofree char *rehearsal_target = g_build_filename(parent, name, NULL), *earlier = NULL;
    return file_write(fresh, "file", "\n", error) &&
           file_write(file_exists(target, PROFILE_JSON) ? rehearsal_target : parent, ".file", "\n",
                      error) &&
           move_to_target(fresh, rehearsal_target, &earlier, error);
}

bool
profile_check_destination(const char *directory, GError **error)
{
    if (*directory == '\0')
        return fail_usage(error, "the name of the output directory is empty");
    g_autofree char *target = NULL;
    g_autoptr(TempDirectory) staging = create_staging_directory(directory, &target, error);
    return (staging && rehearse_renames(staging, target, error)) ||
           fail_within(error, "cannot write a profile to \"%s\": ", directory);
}

static bool
write_listed(const Profile *profile, const ProfileFile *files, const char *directory,
             GError **error)
{
    for (const ProfileFile *file = files; file->name; file++) {
        if (!file_write(directory, file->name, file->text, error))
            return false;
        manifest_add(profile, file->name, file->text);
    }
    return true;
}

static bool
write_files(const Profile *profile, const ProfileFile *files, const char *directory, GError **error)
{
    /* Better an error now than a profile that no command opens. */
    g_autoptr(Profile) read_back = profile_from_json(profile->json, error);
    g_autofree char *cflags = profile_cflags_line(profile);
    const ProfileFile derived[] = {
        { PROFILE_HEADER, profile->header },
        { PROFILE_CFLAGS, cflags },
        { NULL, NULL },
    };
    manifest_clear(profile);
    if (read_back == NULL || !write_listed(profile, derived, directory, error) ||
        !write_listed(profile, files, directory, error))
        return false;
    g_autofree char *json = json_format(profile->json);
    return file_write(directory, PROFILE_JSON, json, error);
}

bool
profile_store(const Profile *profile, const ProfileFile *files, const char *directory, char **kept,
              GError **error)
{
    g_autofree char *target = NULL, *earlier = NULL;
    g_autoptr(TempDirectory) staging = create_staging_directory(directory, &target, error);
    g_autofree char *fresh = staging ? temp_directory_join(staging, "profile") : NULL;
    if (staging == NULL || !write_files(profile, files, fresh, error) ||
        !process_check_interruption(error) || !move_to_target(fresh, target, &earlier, error))
        return fail_within(error, "cannot write a profile to \"%s\": ", directory);

    /* Judged only now, as another run may have written there since the check. */
    bool discarded = earlier && is_disposable(earlier) && rename(earlier, fresh) == 0;
    *kept = discarded ? NULL : g_steal_pointer(&earlier);
    return true;
}
