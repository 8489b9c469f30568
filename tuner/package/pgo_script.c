/*
 * pgo_script.c - the file that tells a package's build what to train on.
 *
 * The user's words go into a shell script, where neither make nor rpm reads them.  A saved
 * training is packed into it, so that the source package builds anywhere.  A workload's files are
 * only named: a dump must not be shipped.  Nor must a password, so --load commands and the values
 * of variables and settings go into a private file outside the package.
 */
#include <string.h>
#include <sys/stat.h>

#include "probes/os/files.h"
#include "probes/os/paths.h"
#include "probes/os/process.h"
#include "tuner/package/edit.h"

constexpr int PACK_TIMEOUT_S = 600;

/* Room for the script's own lines. */
#define MAX_PACKED_BYTES (PACKAGE_MAX_BYTES - MEGABYTE)

/* The same training gives the same text. */
static char *
pack_training(const char *training, GError **error)
{
    ProcessSpec spec = {
        .argv = STRV(
            "bash", "-o", "pipefail", "-c",
            ("tar -ch --sort=name --mtime=@0 --owner=0 --group=0 --numeric-owner --mode=a=rX,u+w "
             "training.json counts $(find . -maxdepth 1 -name layout.yaml) | gzip -n | base64")),
        .directory = training,
        .timeout_s = PACK_TIMEOUT_S
    };
    g_autofree char *text = process_capture(&spec, error);
    if (text && strlen(text) > MAX_PACKED_BYTES)
        return fail_null(error, "\"%s\" packs to more than the limit of %zu MB", training,
                         MAX_PACKED_BYTES / MEGABYTE);
    return g_steal_pointer(&text);
}

static char *
make_script(const PackageOptions *options, const PackageValues *values, char *const *public_options,
            const char *private_path, GError **error)
{
    g_autofree char *packed =
        options->training ? pack_training(options->training, error) : g_strdup("");
    g_autofree char *here = g_get_current_dir();
    g_auto(GStrv) strv = strv_concat(public_options, options->bolt ? STRV("--bolt") : NULL);
    g_autofree char *directory = shell_quote_word(options->workload ? here : "."),
                    *quoted = strv_quote_shell(strv);
    if (packed == NULL)
        return NULL;
    if (!g_utf8_validate(directory, -1, NULL))
        return fail_null(error, "the current directory's name is not UTF-8");
    json_t *more = json_pack("{sb ss ss so}", "has_training", options->training != NULL,
                             "directory", directory, "options", quoted, "private_path",
                             private_path ? json_joined(STRV((char *) private_path)) : json_null());
    return package_render_checksummed("pgo.sh", values, more, packed, error);
}

/* One file for each package, named by where that is.  Returns its path. */
static char *
write_private_options(const char *script_path, char *const *private_options,
                      const PackageValues *values, char ***notes, GError **error)
{
    g_autofree char *directory =
        g_build_filename(g_get_user_state_dir(), "pg_spintune", "private-options", NULL);
    g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, script_path, -1);
    g_autofree char *path = g_strdup_printf("%s/%.*s.sh", directory, PROFILE_ID_DIGITS, digest);
    g_autofree char *text = package_render_checksummed(
        "private_options.sh", values, json_pack("{so}", "options", json_joined(private_options)),
        "", error);
    g_autoptr(Changes) changes = changes_new("/");
    mode_t mask = umask(077);
    bool written = text && package_add_checksummed(changes, path, text, notes, error) &&
                   changes_make(changes, error);
    umask(mask);
    if (!written) {
        error_append(error, HINT "Set XDG_STATE_HOME to a directory outside the package.");
        return NULL;
    }
    strv_addf(notes,
              "your --load, -D and --set options may hold passwords, so they are kept out of the "
              "package, in \"%s\". Another builder needs a copy, named in "
              "PG_SPINTUNE_PRIVATE_OPTIONS.",
              path);
    return g_steal_pointer(&path);
}

bool
package_add_pgo_script(Changes *changes, const char *directory, const PackageOptions *options,
                       const PackageValues *values, char ***notes, GError **error)
{
    g_autofree char *name = g_build_filename(directory, PACKAGE_PGO_SCRIPT, NULL);
    g_auto(GStrv) public_options = NULL, private_options = NULL;
    strv_foreach (option, options->workload) {
        if (!g_utf8_validate(*option, -1, NULL))
            return fail(error, "the workload's options are not UTF-8");
        bool is_private = g_regex_match_simple("^--(load|define|set)=", *option, G_REGEX_RAW, 0);
        strv_add(is_private ? &private_options : &public_options, *option);
    }
    g_autofree char *joined = g_build_filename(changes->root, name, NULL);
    g_autofree char *path = path_make_absolute(joined), *private_path = NULL, *script = NULL;
    if ((private_options &&
         !(private_path = write_private_options(path, private_options, values, notes, error))) ||
        (values->has_script &&
         !(script = make_script(options, values, public_options, private_path, error))))
        return false;
    if (options->workload && !options->training)
        strv_addf(notes,
                  "%s names your workload's files, which must be on the builder at the same "
                  "paths. To build elsewhere, save a training and give --training.",
                  name);
    return package_add_checksummed(changes, name, script, notes, error);
}
