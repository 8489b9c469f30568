#include "probes/os/sharing.h"

#include "probes/os/paths.h"

static GSList *shared_directories;

void
sharing_add_directory(const char *path)
{
    shared_directories = g_slist_prepend(shared_directories, (void *) path);
}

void
sharing_remove_directory(const char *path)
{
    shared_directories = g_slist_remove(shared_directories, path);
}

bool
sharing_covers_path(const char *path)
{
    for (const GSList *item = shared_directories; path && item; item = item->next)
        if (path_is_within(path, item->data))
            return true;
    return false;
}
