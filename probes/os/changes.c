#include "probes/os/changes.h"

#include <errno.h>
#include <unistd.h>

#include "probes/os/files.h"
#include "probes/os/process.h"

constexpr size_t MAX_FILE_BYTES = 16 * MEGABYTE;

Changes *
changes_new(const char *root)
{
    Changes *changes = g_new0(Changes, 1);
    changes->root = g_strdup(root);
    changes->texts = g_ptr_array_new_with_free_func(g_free);
    return changes;
}

void
changes_add(Changes *changes, const char *name, const char *text)
{
    strv_add(&changes->names, name);
    g_ptr_array_add(changes->texts, g_strdup(text));
}

char *
changes_add_copy(Changes *changes, const char *name, const char *text)
{
    for (int number = 1;; number++) {
        g_autofree char *copy = g_strdup_printf("%s.kept-%d", name, number);
        g_autofree char *path = g_build_filename(changes->root, copy, NULL);
        g_autofree char *present = file_read(path, MAX_FILE_BYTES, NULL);
        if (!g_file_test(path, G_FILE_TEST_EXISTS) || g_strcmp0(present, text) == 0) {
            changes_add(changes, copy, text);
            return g_steal_pointer(&copy);
        }
    }
}

static bool
write_or_remove(const char *path, const char *text, GError **error)
{
    if (text == NULL)
        return unlink(path) == 0 ||
               fail(error, "cannot remove \"%s\": %s", path, g_strerror(errno));
    g_autofree char *directory = g_path_get_dirname(path);
    g_mkdir_with_parents(directory, 0777);
    return file_replace(path, text, error);
}

/* Adds the way back to `undo`. */
static bool
make_one(Changes *changes, guint i, Changes *undo, GError **error)
{
    g_autofree char *path = g_build_filename(changes->root, changes->names[i], NULL);
    bool exists = g_file_test(path, G_FILE_TEST_EXISTS);
    g_autofree char *before = exists ? file_read(path, MAX_FILE_BYTES, error) : NULL;
    if (exists && before == NULL)
        return false;
    if (g_strcmp0(before, changes->texts->pdata[i]) == 0)
        return true;
    if (!write_or_remove(path, changes->texts->pdata[i], error))
        return false;
    changes_add(undo, path, before);
    strv_add(&changes->made, changes->names[i]);
    return true;
}

bool
changes_make(Changes *changes, GError **error)
{
    if (!process_check_interruption(error))
        return false;
    g_autoptr(Changes) undo = changes_new("/");
    for (guint i = 0; i < changes->texts->len; i++) {
        if (make_one(changes, i, undo, error))
            continue;
        for (guint done = strv_count(undo->names); undo->names && done-- > 0;)
            write_or_remove(undo->names[done], undo->texts->pdata[done], NULL);
        return false;
    }
    return true;
}

void
changes_free(Changes *changes)
{
    g_free(changes->root);
    g_strfreev(changes->names);
    g_ptr_array_unref(changes->texts);
    g_strfreev(changes->made);
    g_free(changes);
}
