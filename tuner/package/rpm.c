/*
 * rpm.c - a PGDG or Fedora-style spec file, and the patch beside it.
 */
#include <stdlib.h>
#include <string.h>

#include "probes/os/files.h"
#include "probes/os/paths.h"
#include "tuner/package/edit.h"
#include "tuner/package/text_file.h"
#include "tuner/source/hook.h"
#include "tuner/source/release.h"
#include "tuner/source/tree.h"

/*
 * The source is still a tarball, if it is here at all, so the patch is one that fits every
 * minor release.
 */
static char *
make_patch(const Profile *profile, const PackageValues *values, const char *spec_text,
           GError **error)
{
    int major = rpm_find_major(spec_text);
    if (hook_select_for_profile(profile) & LWLOCK_HOOKS && major == 0)
        return fail_null(error,
                         "cannot tell the spec's release of PostgreSQL" DETAIL
                         "The hooks for " LWLOCK_SPIN_COUNT " differ from release %d on." HINT
                         "Give it one Version line that starts with the major number.",
                         BUFFER_LOCK_MAJOR);
    g_autofree char *parts = tree_format_profile_patch(profile, major, error);
    return parts ? package_patch_new(values, parts, error) : NULL;
}

static char *
source_directory(const char *spec_path)
{
    g_autofree char *directory = g_path_get_dirname(spec_path),
                    *above = g_path_get_dirname(directory);
    return g_str_has_suffix(directory, "/SPECS") && file_exists(above, "SOURCES")
               ? g_build_filename(above, "SOURCES", NULL)
               : g_steal_pointer(&directory);
}

static char *
edit_spec(const char *path, const PackageValues *values, char ***notes, GError **error)
{
    g_auto(TextFile) file = {};
    if (!text_file_read(&file, path, error))
        return NULL;
    g_autofree char *edited = rpm_edit_spec(file.text, values, error);
    if (edited && rpm_check_edit(file.text, edited, values, notes, error))
        return text_file_restore(&file, edited);
    g_prefix_error(error, "cannot follow \"%s\": ", path);
    return NULL;
}

PackageResult *
package_rpm(const PackageOptions *options, const char *spec_path, GError **error)
{
    g_autoptr(PackageResult) result = g_new0(PackageResult, 1);
    g_auto(PackageValues) values = {};
    if (!package_values_init(&values, options, &result->notes, error))
        return NULL;
    g_autofree char *edited = edit_spec(spec_path, &values, &result->notes, error);
    g_autofree char *real_spec = edited ? file_resolve(spec_path, error) : NULL;
    g_autofree char *patch =
        real_spec ? make_patch(options->profile, &values, edited, error) : NULL;
    if (patch == NULL)
        return NULL;
    g_autofree char *release = g_strdup_printf("%d", rpm_find_major(edited));
    release_add_note(release, &result->notes);
    g_autofree char *spec = path_make_absolute(spec_path), *sources = source_directory(spec);
    g_autofree char *patch_path = g_build_filename(sources, PACKAGE_PATCH, NULL);
    g_autoptr(Changes) changes = changes_new("/");
    if (!package_add_checksummed(changes, patch_path, patch, &result->notes, error) ||
        !package_add_pgo_script(changes, sources, options, &values, &result->notes, error))
        return NULL;
    changes_add(changes, real_spec, edited);
    if (!changes_make(changes, error))
        return NULL;

    g_autofree char *definition = g_strconcat("_sourcedir ", sources, NULL);
    result->version = g_strconcat("RELEASE.", values.suffix, NULL);
    result->command = strv_quote_shell(STRV("rpmbuild", "-bb", "--define", definition, spec));
    result->changed = g_strdupv(changes->made);
    return g_steal_pointer(&result);
}
