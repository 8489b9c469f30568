#include "probes/os/embedded.h"

#include "probes/os/strv.h"

/* Pairs of path and content, from embedded_files.c.in. */
extern const char *const embedded_files[][2];

const char *
embedded_get_text(const char *path)
{
    for (size_t i = 0; embedded_files[i][0]; i++)
        if (g_str_equal(embedded_files[i][0], path))
            return embedded_files[i][1];
    g_error("\"%s\" is not embedded", path);
}

char **
embedded_list_paths(const char *prefix)
{
    char **paths = NULL;
    for (size_t i = 0; embedded_files[i][0]; i++)
        if (g_str_has_prefix(embedded_files[i][0], prefix))
            strv_add(&paths, embedded_files[i][0]);
    return paths;
}
