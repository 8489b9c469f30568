#include "tuner/inspect/live_maps.h"

#include <string.h>

#include "probes/os/files.h"
#include "probes/os/text.h"

char *
live_maps_read(int pid)
{
    g_autofree char *directory = g_strdup_printf("/proc/%d", pid);
    return file_read_value(directory, "maps");
}

/* A line is "START-END PERMISSIONS OFFSET DEVICE INODE PATH". */
void
live_maps_add(Task *task, const char *text)
{
    g_autofree char *copy = g_strdup(text ? text : "");
    task->has_live_maps = true;
    for (char *rest = copy, *line; (line = text_next_line(&rest));) {
        char *path = strchr(line, '/');
        Mapping mapping = { .start = g_ascii_strtoull(line, &line, 16), .pid = task->pid };
        if (path == NULL)
            continue;
        mapping.end = g_ascii_strtoull(line + 1, &line, 16);
        if (!g_str_has_prefix(line, " r-x"))
            continue;
        mapping.offset = g_ascii_strtoull(line + strlen(" r-xp"), NULL, 16);
        mapping.path = string_intern(path);
        g_array_append_val(task->mappings, mapping);
    }
}
