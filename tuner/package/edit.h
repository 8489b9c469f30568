/*
 * edit.h - what the editors of Debian's and RPM's files share.
 */
#pragma once

#include "probes/os/files.h"
#include "tuner/package/package.h"

#define PACKAGE_PATCH "pg_spintune.patch"
#define PACKAGE_PATCH_NUMBER                                                                       \
    "9000" /* in a spec: above any distribution's own, so ours is the last */
#define PACKAGE_PGO_SCRIPT "pg_spintune-pgo.sh"
#define PACKAGE_MAKEFILE "src/Makefile.custom"
constexpr size_t PACKAGE_MAX_BYTES =
    16 * MEGABYTE; /* the longest real spec or changelog has under 1 MB */

/* What the templates are filled from.  Every value means only itself to a shell, make and rpm. */
typedef struct {
    const char *id, *tool;
    Arch arch;
    bool pgo, bolt, picked;
    bool has_script; /* PACKAGE_PGO_SCRIPT has more to tell "build" */
    char *const *required;
    char **cflags;
    char *suffix;        /* of the version */
    char *package;       /* Debian's name for the server; else NULL */
    const char *release; /* in a Debian package, its version without an epoch; else NULL */
} PackageValues;

/* Fails on a flag that is not safe in a package. */
[[nodiscard]] bool package_values_init(PackageValues *values, const PackageOptions *options,
                                       char ***notes, GError **error);
void package_values_clear(PackageValues *values);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(PackageValues, package_values_clear)

/* Fills a template.  `more` has the values that only this one needs; it is released, or NULL. */
char *package_render(const char *name, const PackageValues *values, json_t *more, GError **error);

/* Those of a profile's flags that go into a package.  Notes the ones that are left out. */
[[nodiscard]] bool package_select_flags(char *const *flags, char ***selected, char ***notes,
                                        GError **error);

/* Our patch: a heading, these parts, and one that creates PACKAGE_MAKEFILE. */
char *package_patch_new(const PackageValues *values, const char *parts, GError **error);

/* Fills a template that has a digest of the whole text, with this body after it.  Releases `more`.
 */
char *package_render_checksummed(const char *name, const PackageValues *values, json_t *more,
                                 const char *body, GError **error);

/* Adds such a text to the changes; NULL removes the file.  An earlier one that may have been edited
 * is kept as a copy. */
[[nodiscard]] bool package_add_checksummed(Changes *changes, const char *name, const char *text,
                                           char ***notes, GError **error);

/* Adds PACKAGE_PGO_SCRIPT in this directory, or removes an earlier one that is not needed now. */
[[nodiscard]] bool package_add_pgo_script(Changes *changes, const char *directory,
                                          const PackageOptions *options,
                                          const PackageValues *values, char ***notes,
                                          GError **error);

/* Whether a patch creates a file with just this text. */
bool package_patch_creates(const char *patch, const char *text);

/* An editor does no I/O, and running it on its own result changes nothing. */
typedef char *PackageEditor(const char *text, const PackageValues *values, GError **error);
PackageEditor debian_edit_changelog, debian_edit_control, debian_edit_rules, rpm_edit_spec;

/* The major release that all of a spec's Version lines give, or 0. */
int rpm_find_major(const char *text);

/* The package and the version of a changelog's first entry.  Either pointer may be NULL. */
[[nodiscard]] bool debian_read_heading(const char *changelog, char **package, char **version,
                                       GError **error);

/* Adds the changes to debian/patches, and to the tree where our patch is applied. */
[[nodiscard]] bool debian_add_patch(Changes *changes, const Profile *profile,
                                    const PackageValues *values, bool *stays_applied, char ***notes,
                                    GError **error);

/* Refuses an edit that rpmspec cannot follow.  Notes it where rpmspec cannot be asked. */
[[nodiscard]] bool rpm_check_edit(const char *before, const char *after,
                                  const PackageValues *values, char ***notes, GError **error);
