#include "probes/os/files.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "probes/os/paths.h"
#include "probes/os/sharing.h"

char *
file_read(const char *path, size_t max_bytes, GError **error)
{
    g_autoptr(FILE) file = fopen(path, "re");
    if (file == NULL)
        return fail_null(error, "cannot read \"%s\": %s", path, g_strerror(errno));

    g_autoptr(GString) text = g_string_new(NULL);
    char block[16384];
    for (size_t length; (length = fread(block, 1, sizeof block, file)) > 0;) {
        if (memchr(block, '\0', length))
            return fail_null(error,
                             "\"%s\" is not plain text" DETAIL
                             "It holds NUL bytes, as binary and UTF-16 files do." HINT
                             "Save it as UTF-8.",
                             path);
        if (text->len + length > max_bytes)
            return fail_null(error, "\"%s\" is larger than the limit of %zu MB", path,
                             max_bytes / MEGABYTE);
        g_string_append_len(text, block, (gssize) length);
    }
    if (ferror(file))
        return fail_null(error, "cannot read \"%s\": %s", path, g_strerror(errno));
    return g_string_free(g_steal_pointer(&text), false);
}

char *
file_read_text(const char *path, size_t max_bytes, GError **error)
{
    char *text = file_read(path, max_bytes, error);
    if (text == NULL)
        return NULL;

    char *to = text;
    for (const char *from = text + (g_str_has_prefix(text, "\xef\xbb\xbf") ? 3 : 0); *from;
         from++) {
        if (*from != '\r')
            *to++ = *from;
        else if (from[1] != '\n')
            *to++ = '\n';
    }
    *to = '\0';
    return text;
}

char *
file_read_value(const char *directory, const char *name)
{
    g_autofree char *path = g_build_filename(directory, name, NULL);
    char *text = file_read(path, 16 * MEGABYTE, NULL);
    return text ? g_strstrip(text) : NULL;
}

bool
file_make_directory(const char *path, GError **error)
{
    if (g_file_test(path, G_FILE_TEST_IS_DIR))
        return true;
    g_autofree char *parent = g_path_get_dirname(path);
    if (!g_file_test(parent, G_FILE_TEST_EXISTS) && !g_str_equal(parent, path) &&
        !file_make_directory(parent, error))
        return false;
    if (g_mkdir_with_parents(path, 0777) != 0 ||
        (sharing_covers_path(path) && chmod(path, 0777 & ~SHARED_UMASK) != 0))
        return fail(error, "cannot make \"%s\": %s", path, g_strerror(errno));
    return true;
}

bool
file_write(const char *directory, const char *name, const char *text, GError **error)
{
    g_autofree char *path = g_build_filename(directory, name, NULL);
    g_autofree char *parent = g_path_get_dirname(path);
    if (!file_make_directory(parent, error))
        return false;
    FILE *file = fopen(path, "we");
    bool written = file && fputs(text, file) >= 0 &&
                   (!sharing_covers_path(path) || fchmod(fileno(file), 0666 & ~SHARED_UMASK) == 0);
    if ((file && fclose(file) != 0) || !written)
        return fail(error, "cannot write \"%s\": %s", path, g_strerror(errno));
    return true;
}

bool
file_replace(const char *path, const char *text, GError **error)
{
    struct stat before;
    bool existed = stat(path, &before) == 0;

    /* The new text of a private file must not be readable before it gets that file's mode. */
    if (!g_file_set_contents_full(
            path, text, -1, G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_ONLY_EXISTING,
            existed ? 0600 : 0666, error))
        return fail_within(error, "cannot write \"%s\": ", path);
    if (existed && ((geteuid() == 0 && chown(path, before.st_uid, before.st_gid) != 0) ||
                    chmod(path, before.st_mode & 07777) != 0))
        return fail(error, "cannot keep the owner and mode of \"%s\": %s", path, g_strerror(errno));
    return true;
}

char *
file_resolve(const char *path, GError **error)
{
    struct stat status;
    if (lstat(path, &status) != 0)
        return path_make_absolute(path);
    char *real = stat(path, &status) == 0 && S_ISREG(status.st_mode) ? realpath(path, NULL) : NULL;
    return real ? real : fail_null(error, "cannot write \"%s\": it is not a regular file", path);
}

bool
file_exists(const char *directory, const char *name)
{
    g_autofree char *path = g_build_filename(directory, name, NULL);
    return g_file_test(path, G_FILE_TEST_EXISTS);
}
