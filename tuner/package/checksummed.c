/*
 * checksummed.c - files of ours that hold a digest of themselves, so that a later run can tell
 * whether they were edited.
 */
#include <string.h>

#include "probes/os/files.h"
#include "tuner/package/edit.h"

#define DIGEST_FIELD "X-Pg-Spintune-Digest: "

/* Of the whole text, but for the field, its digits and the byte before it. */
static char *
digest_of(const char *text)
{
    const char *field = strstr(text, DIGEST_FIELD);
    if (field == NULL || field == text)
        return NULL;
    const char *digits = field + strlen(DIGEST_FIELD);
    g_autofree char *rest = g_strdup_printf("%.*s%s", (int) (field - text) - 1, text,
                                            digits + strspn(digits, G_CSET_DIGITS "abcdef"));
    g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, rest, -1);
    return g_strndup(digest, PROFILE_ID_DIGITS);
}

char *
package_render_checksummed(const char *name, const PackageValues *values, json_t *more,
                           const char *body, GError **error)
{
    g_autoptr(json_t) data = more ? more : json_object();
    char *text = NULL;
    for (int pass = 0; pass < 2 && (pass == 0 || text); pass++) {
        g_autofree char *draft = text, *digest = draft ? digest_of(draft) : g_strdup("");
        json_object_set_new(data, "digest", json_string(digest));
        g_autofree char *heading = package_render(name, values, json_copy(data), error);
        text = heading ? g_strconcat(heading, body, NULL) : NULL;
    }
    return text;
}

/* Also true of one without a digest that is otherwise the new text, as that loses nothing. */
static bool
is_unedited(const char *earlier, const char *text)
{
    g_autofree char *digest = digest_of(earlier);
    if (digest || text == NULL)
        return digest && strstr(earlier, digest);
    size_t same = (size_t) (strstr(text, DIGEST_FIELD) - text) - 1;
    return strncmp(earlier, text, same) == 0 &&
           g_strcmp0(earlier + same, strchr(text + same + 1, '\n')) == 0;
}

bool
package_add_checksummed(Changes *changes, const char *name, const char *text, char ***notes,
                        GError **error)
{
    if (file_exists(changes->root, name)) {
        g_autofree char *path = g_build_filename(changes->root, name, NULL);
        g_autofree char *earlier = file_read(path, PACKAGE_MAX_BYTES, error);
        if (earlier == NULL)
            return false;
        if (!is_unedited(earlier, text))
            g_free(package_keep_copy(changes, name, earlier, notes));
    }
    changes_add(changes, name, text);
    return true;
}
