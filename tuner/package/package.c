#include "tuner/package/package.h"

char *
package_keep_copy(Changes *changes, const char *name, const char *text, char ***notes)
{
    char *copy = changes_add_copy(changes, name, text);
    g_autofree char *file = g_path_get_basename(name);
    g_autofree char *path = g_build_filename(changes->root, copy, NULL);
    strv_addf(notes,
              "the earlier %s was edited, or has no record to show that it was not, so it is kept "
              "as \"%s\". Delete that if it holds nothing of yours.",
              file, path);
    return copy;
}

void
package_result_free(PackageResult *result)
{
    g_free(result->version);
    g_free(result->command);
    g_strfreev(result->changed);
    g_strfreev(result->notes);
    g_free(result);
}
