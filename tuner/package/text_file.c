#include "tuner/package/text_file.h"

#include <string.h>

#include "probes/os/files.h"
#include "tuner/package/edit.h"

#define BOM "\xef\xbb\xbf"

bool
text_file_read(TextFile *file, const char *path, GError **error)
{
    g_autofree char *bytes = file_read(path, PACKAGE_MAX_BYTES, error);
    if (bytes == NULL)
        return false;
    if (strchr(bytes, '\r') && !strchr(bytes, '\n'))
        return fail(error, "the lines of \"%s\" end in CR alone" DETAIL "Packaging tools need LF.",
                    path);
    file->has_bom = g_str_has_prefix(bytes, BOM);
    const char *start = bytes + (file->has_bom ? strlen(BOM) : 0), *last = strrchr(start, '\n');
    file->has_crlf = last && !g_regex_match_simple("(?<!\r)\n", start, G_REGEX_RAW, 0);
    last = last ? last + 1 : start;
    file->open_line = *last ? g_strdup(last) : NULL;

    g_auto(GStrv) lines = g_strsplit(start, file->has_crlf ? "\r\n" : "\n", -1);
    if (file->open_line)
        strv_add(&lines, "");
    file->text = strv_join("\n", lines);
    return true;
}

char *
text_file_restore(const TextFile *file, const char *edited)
{
    g_auto(GStrv) lines = g_strsplit(edited, "\n", -1);
    guint count = strv_count(lines);
    if (file->open_line && count >= 2 && g_str_equal(lines[count - 2], file->open_line))
        g_clear_pointer(&lines[count - 1], g_free);
    g_autofree char *text = strv_join(file->has_crlf ? "\r\n" : "\n", lines);
    return g_strconcat(file->has_bom ? BOM : "", text, NULL);
}

void
text_file_clear(TextFile *file)
{
    g_free(file->text);
    g_free(file->open_line);
}
