/*
 * profile.h - what a tuning run decided, and the directory that stores it.
 *
 * Profiles travel between machines, so one that is read is data: the fields
 * that reach C, a shell, a package or a decision are checked and held in
 * typed form, and the header and flags are made again from those.  The rest of
 * the JSON is only ever shown, escaped.
 */
#pragma once

#include "tuner/profile/profile_fields.h"

#define PROFILE_MARK "pg_spintune profile " /* comes before the id in a server */

#define PROFILE_JSON "profile.json"
#define PROFILE_HEADER "pg_config_spin.h"
#define PROFILE_CFLAGS "cflags"
#define PROFILE_SAMPLES "samples.jsonl"
#define PROFILE_PAGE "report.html"

/* The directory in which an installed prefix keeps its profile. */
#define PROFILE_IN_PREFIX "share/pg_spintune/profile"

/* What a profile makes a build do. */
typedef struct {
    Arch arch;
    Atomics atomics;
    const Configuration *configuration;
    char *const *cflags, *const *added_flags, *const *required_by_flags;
} Recipe;

/*
 * `description` gives the rest of the JSON: the host, the verdict, the evidence, the figures.
 * The evidence is "none" if the verdict says that nothing was timed, and "kernels" by default.
 */
Profile *profile_new(const Recipe *recipe, json_t *description);

/* Of any format.  Lines that were pasted before or after the JSON are passed over. */
Profile *profile_parse(const char *text, GError **error);
Profile *profile_from_json(const json_t *json, GError **error);

/* What this CPU lacks to run the profile: features, or the architecture.  NULL if nothing. */
char **profile_missing(const Profile *profile, const Cpu *cpu);

char *profile_header(const Profile *profile);
char *profile_cflags_line(const Profile *profile);

/*
 * A `path` is a directory, its profile.json, or a copy of that under another name.
 * Such a copy stands alone: the files beside it may be another profile's.
 */

/* Fails if the header or flags of its directory were edited. */
Profile *profile_read(const char *path, GError **error);

/* The same for a command that builds with its flags.  Release 0.2.0 let unsafe ones through. */
Profile *profile_read_safe(const char *path, GError **error);

/* The id in a server's program, or NULL. */
char *profile_id_of_server(const char *program);

/* The directory of the profile that an installed prefix keeps.  Fails unless its server has that
 * one.
 */
char *profile_find_in_prefix(const char *prefix, GError **error);

/* Reads the JSON and nothing else. */
Profile *profile_read_json(const char *path, GError **error);

/* NULL for a copy that stands alone. */
char *profile_get_directory(const char *path);

/* The path of one of the profile's files; NULL if it has no such file. */
char *profile_file(const char *path, const char *name);

/* "" if they are not there.  Fails if the manifest shows that they were changed. */
char *profile_read_samples(const Profile *profile, const char *path, GError **error);

/* The first of the header and cflags that is not what the profile gives is an error. */
[[nodiscard]] bool profile_check_derived(const Profile *profile, const char *path, GError **error);

/*
 * Writes the header, the flags and this page again.  A file that may have been
 * edited is first copied, and *kept gets the copies' paths.
 */
[[nodiscard]] bool profile_regenerate(const Profile *profile, const char *path, const char *page,
                                      char ***kept, GError **error);

/* Whether profile_store() could use this directory; asked before any time is spent. */
[[nodiscard]] bool profile_check_destination(const char *directory, GError **error);

typedef struct {
    const char *name, *text;
} ProfileFile;

/*
 * Writes the JSON, the header, the flags and `files`, which end with a row that
 * has no name, and adds their manifest to profile->json.  The directory appears
 * whole or not at all, and replaces nothing but an earlier profile.  If that
 * holds measurements or edits it moves to a new name, which *kept gets.
 */
[[nodiscard]] bool profile_store(const Profile *profile, const ProfileFile *files,
                                 const char *directory, char **kept, GError **error);

void profile_free(Profile *profile);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Profile, profile_free)
