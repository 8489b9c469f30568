/*
 * patch.c - the patch that carries the header, the hooks and the flags.
 */
#include <string.h>

#include "tuner/package/edit.h"
#include "tuner/source/diff.h"

char *
package_patch_new(const PackageValues *values, const char *parts, GError **error)
{
    g_autofree char *makefile = package_render("Makefile.custom", values, NULL, error);
    g_autofree char *flags = makefile ? diff_texts(PACKAGE_MAKEFILE, NULL, makefile, error) : NULL;
    g_autofree char *body = flags ? g_strconcat(parts, flags, NULL) : NULL;
    return body ? package_render_checksummed("patch_heading", values, NULL, body, error) : NULL;
}

bool
package_patch_creates(const char *patch, const char *text)
{
    if (!g_str_has_suffix(text, "\n"))
        return false;
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    guint count = strv_count(lines) - 1;
    g_autoptr(GString) hunk = g_string_new(NULL);
    g_string_printf(hunk, "\n@@ -0,0 +1,%u @@\n", count);
    for (guint i = 0; i < count; i++)
        g_string_append_printf(hunk, "+%s\n", lines[i]);
    return strstr(patch, hunk->str) != NULL;
}
