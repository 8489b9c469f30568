#include "tuner/package/block.h"

#include <string.h>

#include "probes/os/embedded.h"
#include "probes/os/files.h"

static bool
is_mark(const char *line, const char *mark)
{
    line += strspn(line, " \t");
    return g_str_has_prefix(line, mark) &&
           line[strlen(mark) + strspn(line + strlen(mark), " \t\r")] == '\0';
}

int
block_skip(char *const *lines, int line, GError **error)
{
    if (is_mark(lines[line], BLOCK_END)) {
        (void) fail(error, "the \"pg_spintune end\" on line %d has no \"pg_spintune begin\"",
                    line + 1);
        return -1;
    }
    if (!is_mark(lines[line], BLOCK_BEGIN))
        return line;
    for (int i = line + 1; lines[i] && !is_mark(lines[i], BLOCK_BEGIN); i++)
        if (is_mark(lines[i], BLOCK_END))
            return i + 1;
    (void) fail(error, "the \"pg_spintune begin\" on line %d has no \"pg_spintune end\"", line + 1);
    return -1;
}

/* What a template's tag can turn into. */
static const char *
tag_pattern(const char *tag)
{
    if (*tag == '#' || *tag == '^')
        return "(?:";
    if (*tag == '/')
        return ")*";
    if (g_str_equal(tag, "server"))
        return ".*";
    return g_str_equal(tag, "required") ? "[\\w ]*" : "[-+=.,/:\\w]*";
}

static void
append_line_pattern(GString *pattern, const char *line)
{
    g_auto(GStrv) parts = g_regex_split_simple("\\{\\{(.*?)\\}\\}", line, 0, 0);
    guint count = strv_count(parts);
    if (count >= 2 && count <= 3 && *parts[0] == '\0' && (count == 2 || *parts[2] == '\0'))
        return; /* a tag alone stands for other lines, or for none */
    g_string_append_c(pattern, '|');
    for (guint i = 0; i < count; i++) {
        g_auto(GStrv) strv = g_strsplit_set(parts[i], " \t", -1);
        for (char **word = strv; i % 2 == 0 && *word; word++) {
            g_autofree char *escaped = g_regex_escape_string(*word, -1);
            g_string_append_printf(pattern, "%s%s", word == strv ? "" : "\\s*+", escaped);
        }
        g_string_append(pattern, i % 2 ? tag_pattern(parts[i]) : "");
    }
}

/*
 * The profile of an earlier run may be gone, so its values are not known, and spacing does not
 * count.  A template must keep matching the lines that earlier releases wrote from it.
 */
bool
block_line_is_generated(const char *line)
{
    static GRegex *generated_regex;
    if (generated_regex == NULL) {
        g_autoptr(GString) pattern = g_string_new("\\A\\s*+(?:");
        strv_foreach (name,
                      STRV("control", "guard.sh", "preinst", "rules", "spec_build", "spec_guard",
                           "spec_patch", "spec_pgo", "spec_picked", "spec_prep", "spec_top")) {
            g_autofree char *path = g_strdup_printf("tuner/package/templates/%s.in", *name);
            g_auto(GStrv) lines = g_strsplit(embedded_get_text(path), "\n", -1);
            strv_foreach (each, lines)
                append_line_pattern(pattern, g_strstrip(*each));
        }
        generated_regex =
            g_regex_new(g_string_append(pattern, ")\\s*\\z")->str, G_REGEX_RAW, 0, NULL);
    }
    return g_regex_match(generated_regex, line, 0, NULL);
}

bool
block_check_unedited(char *const *lines, int from, int to, GError **error)
{
    for (int i = from; i < to; i++)
        if (!block_line_is_generated(lines[i]))
            return fail(error,
                        "line %d is yours, and is in a block that this run replaces" DETAIL
                        "It reads \"%.80s\"." HINT "Move it below the \"" BLOCK_END "\" line.",
                        i + 1, lines[i]);
    return true;
}

char *
block_replace(const char *text, const char *sign, const char *block, char **rest, GError **error)
{
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    g_autoptr(GString) kept = g_string_new(NULL);
    gssize insert_offset = -1;
    for (int i = 0; lines[i] && (lines[i + 1] || *lines[i]);) {
        int end = block_skip(lines, i, error);
        if (end < 0)
            return NULL;
        bool is_selected = false;
        for (int inner = i; inner < end; inner++)
            is_selected |= strstr(lines[inner], sign) != NULL;
        if (is_selected && !block_check_unedited(lines, i, end, error))
            return NULL;
        insert_offset = is_selected ? (gssize) kept->len : insert_offset;
        for (end = MAX(end, i + 1); i < end; i++)
            if (!is_selected)
                g_string_append_printf(kept, "%s\n", lines[i]);
    }
    *rest = g_strdup(kept->str);
    return g_string_free(g_string_insert(g_steal_pointer(&kept), insert_offset, block), false);
}
