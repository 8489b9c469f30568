/*
 * debian.c - an unpacked Debian or PGDG source package.
 */
#include <string.h>

#include "probes/os/files.h"
#include "probes/os/process.h"
#include "tuner/package/block.h"
#include "tuner/package/edit.h"
#include "tuner/package/text_file.h"

#define PROFILE_IN_PACKAGE "debian/pg_spintune/" PROFILE_JSON

/* Adds the edited file to the changes.  *result, unless NULL, gets the editor's text. */
static bool
edit_file(Changes *changes, const char *name, PackageEditor *editor, const PackageValues *values,
          char **result, GError **error)
{
    g_autofree char *path = g_build_filename(changes->root, name, NULL);
    g_auto(TextFile) file = {};
    if (!text_file_read(&file, path, error))
        return !file_exists(changes->root, name) &&
               error_append(error, HINT
                            "Give the directory that \"apt-get source postgresql-MAJOR\" unpacks.");
    g_autofree char *edited = editor(file.text, values, error);
    if (edited == NULL)
        return fail_within(error, "cannot follow \"%s\": ", path);
    g_autofree char *restored = text_file_restore(&file, edited);
    changes_add(changes, name, restored);
    if (result)
        *result = g_steal_pointer(&edited);
    return true;
}

static bool
add_preinst(Changes *changes, const PackageValues *values, char ***notes, GError **error)
{
    g_autofree char *name = g_strdup_printf("debian/%s-spintune-guard.preinst", values->package);
    g_autofree char *path = g_build_filename(changes->root, name, NULL);
    g_autofree char *earlier =
        file_exists(changes->root, name) ? file_read(path, PACKAGE_MAX_BYTES, error) : g_strdup("");
    g_autofree char *preinst = earlier ? package_render("preinst", values, NULL, error) : NULL;
    if (preinst == NULL)
        return false;
    g_auto(GStrv) lines = g_strsplit(earlier, "\n", -1);
    if (!block_check_unedited(lines, 0, (int) strv_count(lines), NULL))
        g_free(package_keep_copy(changes, name, earlier, notes));
    changes_add(changes, name, preinst);
    return true;
}

/* `list_name` is the install file, in which an earlier run recorded the digest. */
static bool
keep_edited_profile(Changes *changes, const char *list_name, const char *json, char ***notes,
                    GError **error)
{
    if (!file_exists(changes->root, PROFILE_IN_PACKAGE))
        return true;
    g_autofree char *path = g_build_filename(changes->root, PROFILE_IN_PACKAGE, NULL);
    g_autofree char *earlier = file_read(path, PACKAGE_MAX_BYTES, error);
    if (earlier == NULL)
        return false;
    g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, earlier, -1);
    g_autofree char *list = file_read_value(changes->root, list_name);
    if (!g_str_equal(earlier, json) && !(list && strstr(list, digest)))
        g_free(package_keep_copy(changes, PROFILE_IN_PACKAGE, earlier, notes));
    return true;
}

/* The guard package installs it. */
static bool
add_profile(Changes *changes, const Profile *profile, const PackageValues *values, char ***notes,
            GError **error)
{
    g_autofree char *name = g_strdup_printf("debian/%s-spintune-guard.install", values->package);
    g_autofree char *json = json_format(profile->json);
    g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, json, -1);
    json_t *more = json_pack("{ss ss ss}", "major", strchr(values->package, '-') + 1, "directory",
                             PROFILE_IN_PREFIX, "profile_digest", digest);
    g_autofree char *list = package_render_checksummed("guard.install", values, more, "", error);
    if (list == NULL || !keep_edited_profile(changes, name, json, notes, error))
        return false;
    changes_add(changes, PROFILE_IN_PACKAGE, json);
    return package_add_checksummed(changes, name, list, notes, error);
}

PackageResult *
package_debian(const PackageOptions *options, const char *directory, GError **error)
{
    g_autoptr(PackageResult) result = g_new0(PackageResult, 1);
    g_autoptr(Changes) changes = changes_new(directory);
    g_auto(PackageValues) values = {};
    g_autofree char *changelog = NULL;
    if (!package_values_init(&values, options, &result->notes, error) ||
        !edit_file(changes, "debian/changelog", debian_edit_changelog, &values, &changelog,
                   error) ||
        !debian_read_heading(changelog, &values.package, &result->version, error))
        return NULL;
    values.release =
        strchr(result->version, ':') ? strchr(result->version, ':') + 1 : result->version;
    if (!edit_file(changes, "debian/control", debian_edit_control, &values, NULL, error) ||
        !edit_file(changes, "debian/rules", debian_edit_rules, &values, NULL, error))
        return NULL;
    g_autofree char *format = file_read_value(directory, "debian/source/format");
    if (g_strcmp0(format, "3.0 (quilt)") != 0)
        return fail_null(error, "\"%s\" is not in the source format \"3.0 (quilt)\"", directory);

    bool applied;
    ProcessSpec forget_backups = { .argv = STRV("rm", "-rf", ".pc/" PACKAGE_PATCH),
                                   .directory = directory,
                                   .timeout_s = 60 };
    if (!debian_add_patch(changes, options->profile, &values, &applied, &result->notes, error) ||
        !add_preinst(changes, &values, &result->notes, error) ||
        !add_profile(changes, options->profile, &values, &result->notes, error) ||
        !package_add_pgo_script(changes, "debian", options, &values, &result->notes, error) ||
        !changes_make(changes, error) || (!applied && !process_run(&forget_backups, error)))
        return NULL;

    g_autofree char *quoted = shell_quote_word(directory);
    result->command = g_strdup_printf(
        "(cd %s && dpkg-buildpackage --build=any --no-sign --jobs-force=auto)", quoted);
    result->changed = g_strdupv(changes->made);
    return g_steal_pointer(&result);
}
