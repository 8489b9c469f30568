#include "tuner/source/source_lines.h"

#include <string.h>

/* Our comments, with whatever a formatter puts between their words. */
#define GAP "[-\\s*/\\\\]+"
#define GENERATED_COMMENT "^" GAP "pg_spintune" GAP "(hook|header" GAP "[0-9a-f]+)(" GAP ")?$"

static SourceLine *
line_add(GPtrArray *lines)
{
    SourceLine *line = g_new(SourceLine, 1);
    *line = (SourceLine){ g_string_new(NULL), g_string_new(NULL), g_string_new(NULL) };
    g_ptr_array_add(lines, line);
    return line;
}

static void
line_free(void *data)
{
    SourceLine *line = data;
    g_string_free(line->text, true);
    g_string_free(line->code, true);
    g_string_free(line->comments, true);
    g_free(line->status);
    g_free(line);
}

static void
add_comment(SourceLine *line, const char *start, size_t length)
{
    g_autofree char *comment = g_strndup(start, length);
    if (strstr(comment, "pg_spintune") &&
        g_regex_match_simple(GENERATED_COMMENT, comment, G_REGEX_RAW, 0)) {
        line->marked = true;
        while (line->text->len && strchr(" \t", line->text->str[line->text->len - 1]))
            g_string_truncate(line->text, line->text->len - 1);
    } else {
        g_string_append(line->text, comment);
        g_string_append(line->comments, comment);
    }
}

GPtrArray *
source_lines_split(const char *text)
{
    enum { COMMENT = 1, SPACE, WORD };
    g_autoptr(GRegex) tokens =
        g_regex_new("(/\\*(?s:.*?)(?:\\*/|\\z)|//[^\r\n]*)|(\\\\\r?\n|[ \t\r]+|\n)|(\\w+)|"
                    "\"(?:[^\"\\\\\n]++|\\\\.)*+\"|'(?:[^'\\\\\n]++|\\\\.)*+'|(?s:.)",
                    G_REGEX_RAW, 0, NULL);
    GPtrArray *lines = g_ptr_array_new_with_free_func(line_free);
    g_autoptr(GMatchInfo) match = NULL;
    SourceLine *line = NULL;
    int start, end = 0, last_kind = 0;
    for (g_regex_match(tokens, text, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        if (line == NULL) {
            line = line_add(lines);
            last_kind = 0;
        }
        int kind = g_match_info_get_match_count(match) - 1;
        g_match_info_fetch_pos(match, 0, &start, &end);
        if (kind == COMMENT)
            add_comment(line, text + start, (size_t) (end - start));
        else
            g_string_append_len(line->text, text + start, end - start);
        if (kind != COMMENT && kind != SPACE) {
            g_string_append(line->code, kind == WORD && last_kind == WORD ? " " : "");
            g_string_append_len(line->code, text + start, end - start);
            last_kind = kind;
        }
        if (text[start] == '\n')
            line = NULL;
    }
    if (text[end]) /* the matcher gave up on a huge token, and the rest must not be lost */
        g_string_append(line_add(lines)->text, text + end);
    return lines;
}
