#include "tuner/source/hook.h"

#include <string.h>

#include "probes/os/strv.h"
#include "tuner/source/source_lines.h"

#define MARK "\t/* pg_spintune hook */"
#define WAIT_FUNCTION "perform_spin_delay"
#define BEFORE_WAIT "#ifdef PG_SPINTUNE_WAIT\n\tPG_SPINTUNE_WAIT(%s);\n#else\n"
#define AFTER_WAIT "#endif\n"

/* Saves splitting a file as large as xlog.c into lines. */
static bool
may_have_hook(const char *text)
{
    return strstr(text, "pg_spintune") || strstr(text, "PG_SPINTUNE") ||
           strstr(text, "pg_config_spin");
}

static bool
is_parameter_marker(const char *code)
{
    return g_str_has_prefix(code, "#define " HOOK_MARKER_PREFIX) &&
           g_regex_match_simple("^#define \\w+$", code, G_REGEX_RAW, 0);
}

static const char *
code_at(const GPtrArray *lines, guint i)
{
    return i < lines->len ? ((const SourceLine *) lines->pdata[i])->code->str : "";
}

static const char *
line_end(const SourceLine *line)
{
    return g_str_has_suffix(line->text->str, "\r\n") ? "\r\n" : "\n";
}

/* Where the lines that BEFORE_WAIT made end, if they begin here and are as we wrote them; or 0. */
static guint
end_of_wait(const GPtrArray *lines, guint i)
{
    if (!g_str_equal(code_at(lines, i), "#ifdef PG_SPINTUNE_WAIT"))
        return 0;
    g_autoptr(GString) call = g_string_new(NULL);
    for (i++; i < lines->len && *code_at(lines, i) != '#'; i++)
        g_string_append(call, code_at(lines, i));
    bool is_generated =
        g_str_equal(code_at(lines, i), "#else") &&
        g_regex_match_simple("^PG_SPINTUNE_WAIT\\(\\w+\\);$", call->str, G_REGEX_RAW, 0);
    return is_generated ? i + 1 : 0;
}

char *
hook_remove(const char *text)
{
    if (!may_have_hook(text))
        return g_strdup(text);
    g_autoptr(GPtrArray) lines = source_lines_split(text);
    g_autoptr(GQueue) open_ifs = g_queue_new(); /* the Line of an #if of ours, else NULL */
    GString *stock = g_string_new(NULL);
    for (guint i = 0, wait_end = 0; i < lines->len; i++) {
        SourceLine *line = lines->pdata[i];
        const char *code = line->code->str;
        if (g_str_has_prefix(code, "#if")) {
            wait_end = end_of_wait(lines, i);
            g_queue_push_head(open_ifs, wait_end ? line : NULL);
        }
        bool ends_wait = g_str_equal(code, "#endif") && g_queue_pop_head(open_ifs);
        bool is_hook = ends_wait || (*code ? i < wait_end : line->marked) ||
                       g_str_equal(code, "#include\"storage/pg_config_spin.h\"") ||
                       g_str_equal(code, "#define PG_SPINTUNE_IN_S_LOCK_C") ||
                       is_parameter_marker(code);
        if (!is_hook)
            g_string_append(stock, line->text->str);
        else if (line->comments->len)
            g_string_append_printf(stock, "%s%s", line->comments->str, line_end(line));
    }
    return g_string_free(stock, false);
}

/* The name of a function's SpinDelayStatus parameter; NULL also if its name does not match
 * `function`. */
static char *
status_parameter(const char *heading, const char *function)
{
    g_autofree char *pattern = g_strdup_printf(
        "\\b%s ?\\([^()]*\\bSpinDelayStatus ?\\*(?:\\w+ )*(\\w+) ?[,)][^;]*$", function);
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    return g_regex_match(regex, heading, 0, &match) ? g_match_info_fetch(match, 1) : NULL;
}

/* Sets `status` on each delay in the functions whose names match.  Returns whether there is one. */
static bool
find_delays(GPtrArray *lines, const char *function)
{
    g_autoptr(GString) heading = g_string_new(NULL);
    g_autofree char *status = NULL;
    bool found = false;
    for (guint i = 0, depth = 0; i < lines->len; i++) {
        SourceLine *line = lines->pdata[i];
        if (depth > 0 && status && g_str_equal(line->code->str, "SPIN_DELAY();") &&
            g_str_has_suffix(line->text->str, "\n")) {
            line->status = g_strdup(status);
            found = true;
        }
        /* Two branches of an #if can open the same block, so a brace in the margin ends all. */
        if (*line->text->str == '}')
            depth = 0;
        for (const char *at = line->code->str; *line->code->str != '#' && *at; at++) {
            if (*at == '{' && depth++ == 0) {
                g_free(status);
                status = strstr(heading->str, "SpinDelayStatus")
                             ? status_parameter(heading->str, function)
                             : NULL;
                g_string_truncate(heading, 0);
            } else if (depth == 0) {
                g_string_append_c(heading, *at);
            } else if (*at == '}') {
                depth--;
            }
        }
        g_string_append(heading, depth == 0 ? " " : "");
    }
    return found;
}

static void
append_marked(GString *text, const char *prefix, const char *lines, const char *end)
{
    for (const char *line = lines; *line; line += strcspn(line, "\n") + 1)
        g_string_append_printf(text, "%s%.*s" MARK "%s", prefix, (int) strcspn(line, "\n"), line,
                               end);
}

bool
hook_check_removed(const char *stock_text, GError **error)
{
    if (!may_have_hook(stock_text))
        return true;
    g_autoptr(GPtrArray) lines = source_lines_split(stock_text);
    for (guint i = 0; i < lines->len; i++)
        strv_foreach (name, STRV("pg_config_spin.h", "PG_SPINTUNE_WAIT", "PG_SPINTUNE_IN_S_LOCK_C",
                                 HOOK_MARKER_PREFIX))
            if (strstr(code_at(lines, i), *name))
                return fail(error,
                            "one of its hooks was edited, at \"%.80s\"" DETAIL
                            "Taking it out could lose that work. Undo the edit, or remove the hook "
                            "by hand.",
                            code_at(lines, i));
    return true;
}

static bool
is_definition(const SourceLine *line, const char *macro)
{
    g_autofree char *definition = g_strconcat("#define ", macro, NULL);
    return g_str_has_prefix(line->code->str, definition) &&
           strchr(" (", line->code->str[strlen(definition)]);
}

/*
 * The header leaves the loop with "break" once it has the lock, so the call must directly follow a
 * block that does the same.
 */
static bool
is_queueing_call(const GPtrArray *lines, guint index, const char *call)
{
    if (!g_str_equal(code_at(lines, index), call))
        return false;
    g_autoptr(GString) preceding = g_string_new(NULL);
    while (index-- > 0 && preceding->len < strlen("break;}"))
        g_string_prepend(preceding, code_at(lines, index));
    return g_str_has_suffix(preceding->str, "break;}");
}

static bool
fail_without_anchor(const Hook *row, int anchor_count, GError **error)
{
    if (row->anchor_macro)
        return fail(error, "it should have one line of \"#define %s\", and has %d",
                    row->anchor_macro, anchor_count);
    g_autofree char *call = g_strstrip(g_strdup(row->released_line));
    return fail(error,
                "it should have one line of \"%s\" directly after the first attempt, and has %d",
                call, anchor_count);
}

char *
hook_insert(const char *text, int hook, GError **error)
{
    Hook row = hook_get(hook);
    g_autoptr(GPtrArray) lines = source_lines_split(text);
    g_autoptr(GPtrArray) released = source_lines_split(row.released_line);

    /* A fork's other functions keep their plain delay, unless the wait has moved to one of them. */
    bool has_wait =
        hook != HOOK_S_LOCK_C || find_delays(lines, WAIT_FUNCTION) || find_delays(lines, "\\w+");
    g_autoptr(GString) hooked = g_string_new(NULL);
    int anchor_count = 0;
    for (guint i = 0; i < lines->len; i++) {
        const SourceLine *line = lines->pdata[i];
        bool follows = row.anchor_macro && is_definition(line, row.anchor_macro) &&
                       g_str_has_suffix(line->text->str, "\n");
        bool precedes = !row.anchor_macro && is_queueing_call(lines, i, code_at(released, 0));
        g_autofree char *before = line->status ? g_strdup_printf(BEFORE_WAIT, line->status) : NULL;
        append_marked(hooked, "",
                      before     ? before
                      : precedes ? row.added_lines
                                 : "",
                      line_end(line));
        g_string_append(hooked, line->text->str);
        append_marked(hooked, "",
                      before    ? AFTER_WAIT
                      : follows ? row.added_lines
                                : "",
                      line_end(line));
        anchor_count += follows || precedes;
    }
    if (anchor_count != 1 && !fail_without_anchor(&row, anchor_count, error))
        return NULL;
    if (!has_wait)
        return fail_null(error, "its " WAIT_FUNCTION "() has no line of \"SPIN_DELAY();\"");
    return g_string_free(g_steal_pointer(&hooked), false);
}

char *
hook_add_digest(const char *hooked_text, const char *digest)
{
    g_auto(GStrv) halves = g_strsplit(hooked_text, MARK, 2);
    return g_strconcat(halves[0], MARK " /* pg_spintune header ", digest, " */", halves[1], NULL);
}

/* patch searches on from each hunk to the next, so the numbers need only be in order. */
char *
hook_format_patch(int hook)
{
    Hook row = hook_get(hook);
    GString *patch = g_string_new(NULL);
    const char *released = row.released_line;
    g_string_append_printf(patch, "--- a/%s\n+++ b/%s\n@@ -10 +10,%d @@\n-%s", row.path, row.path,
                           hook == HOOK_S_LOCK_H ? 2 : 3, released);
    append_marked(patch, "+", row.anchor_macro ? "" : row.added_lines, "\n");
    g_string_append_printf(patch, "+%s", released);
    append_marked(patch, "+", row.anchor_macro ? row.added_lines : "", "\n");
    if (hook == HOOK_S_LOCK_C) {
        /* A hunk that changes nothing takes patch past the delays of a fork's other functions. */
        const char *heading = WAIT_FUNCTION "(SpinDelayStatus *status)\n";
        g_autofree char *before = g_strdup_printf(BEFORE_WAIT, "status");
        g_string_append_printf(patch, "@@ -20 +22 @@\n-%s+%s", heading, heading);
        g_string_append(patch, "@@ -21 +23,5 @@\n-\tSPIN_DELAY();\n");
        append_marked(patch, "+", before, "\n");
        g_string_append(patch, "+\tSPIN_DELAY();\n");
        append_marked(patch, "+", AFTER_WAIT, "\n");
    }
    return g_string_free(patch, false);
}

char *
hook_strip_includes(const char *text, const char *opening)
{
    g_autofree char *directive = g_strconcat("#include ", opening, NULL);
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    strv_foreach (line, lines)
        if (g_str_has_prefix(*line, directive) && !strstr(*line, MARK))
            **line = '\0'; /* the line stays, to keep line numbers true in errors */
    return strv_join("\n", lines);
}
