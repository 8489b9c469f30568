#include "probes/os/paths.h"

#include <stdlib.h>
#include <string.h>

/* The parent of a link is that of what it points to. */
static void
go_up(GString *path)
{
    g_autofree char *real =
        g_file_test(path->str, G_FILE_TEST_IS_SYMLINK) ? realpath(path->str, NULL) : NULL;
    if (real)
        g_string_assign(path, real);
    const char *last = strrchr(path->str, '/');
    g_string_truncate(path, last ? (size_t) (last - path->str) : 0);
}

char *
path_make_absolute(const char *path)
{
    g_autofree char *current = g_get_current_dir();
    g_autofree char *whole = g_strjoin("/", g_path_is_absolute(path) ? "" : current, path, NULL);
    GString *tidy = g_string_new(NULL);
    for (char *rest = whole, *part; (part = strsep(&rest, "/"));) {
        if (g_str_equal(part, ".."))
            go_up(tidy);
        else if (*part && !g_str_equal(part, "."))
            g_string_append_printf(tidy, "/%s", part);
    }
    return g_string_free(tidy->len ? tidy : g_string_append_c(tidy, '/'), false);
}

bool
path_is_within(const char *path, const char *directory)
{
    size_t length = g_str_equal(directory, "/") ? 0 : strlen(directory);
    return strncmp(path, directory, length) == 0 && (path[length] == '/' || path[length] == '\0');
}

bool
path_suits_make(const char *path)
{
    while (g_ascii_isalnum(*path) || (guchar) *path >= 0x80 || (*path && strchr("/._-+", *path)))
        path++;
    return *path == '\0';
}
