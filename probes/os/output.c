#include "probes/os/output.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "probes/os/files.h"
#include "probes/os/text.h"

/* A parallel make goes on for a while after an error, but prints less than this. */
constexpr size_t MAX_END_BYTES = 8 * MEGABYTE;
#define QUOTED_LINES 8

/* Compilers, configure and the server; then GNU ld, which never says "error"; then lld's places. */
#define CAUSE                                                                                      \
    "(?i:error:)|FATAL:|PANIC:|undefined ref|multiple definition|first defined here|"              \
    "relocation truncated|^\\S*\\bld(\\.\\w+)?: (?!.*(warning:|NOTE:|in function))|^>>> "

/* A compiler's report that the linker failed, which names no cause. */
#define LINK_SUMMARY "ld returned \\d+ exit status|linker command failed"

char *
output_read_end(const char *path, size_t offset)
{
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return g_strdup("");
    off_t size = lseek(file, 0, SEEK_END);
    size_t read_size = size > (off_t) offset ? MIN((size_t) size - offset, MAX_END_BYTES) : 0;
    char *text = g_malloc0(read_size + 1);
    ssize_t length = pread(file, text, read_size, size - (off_t) read_size);
    close(file);
    for (ssize_t i = 0; i < length; i++)
        if (text[i] == '\0')
            text[i] = ' ';
    return text;
}

void
output_quote(char *text, GError **error)
{
    g_autoptr(GRegex) cause = g_regex_new(CAUSE, G_REGEX_RAW, 0, NULL);
    g_autoptr(GRegex) summary = g_regex_new(LINK_SUMMARY, G_REGEX_RAW, 0, NULL);
    g_autoptr(GPtrArray) lines = g_ptr_array_new();
    g_autoptr(GPtrArray) causes = g_ptr_array_new();
    bool starved = strstr(text, "spawn: Resource temporarily unavailable"); /* Ninja's words */
    for (char *rest = text, *line; (line = text_next_line(&rest));) {
        if (*g_strstrip(line) == '\0')
            continue;
        if (g_regex_match(summary, line, 0, NULL)) {
            /* Whatever the linker's words were, they came just before. */
            if (causes->len == 0 && lines->len > 0)
                g_ptr_array_add(causes, lines->pdata[lines->len - 1]);
        } else if (g_regex_match(cause, line, 0, NULL) ||
                   (causes->len && (strstr(line, "HINT:") || strstr(line, "DETAIL:")))) {
            g_ptr_array_add(causes, line);
        }
        g_ptr_array_add(lines, line);
    }
    const GPtrArray *quoted = causes->len ? causes : lines;
    for (guint i = quoted->len - MIN(quoted->len, QUOTED_LINES); i < quoted->len; i++)
        error_append(error, DETAIL "%.400s", (char *) quoted->pdata[i]);
    if (starved)
        error_append(error, FORK_HINT);
}
