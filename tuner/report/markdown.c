#include "tuner/report/markdown.h"

#include <string.h>

#include "tuner/render/template.h"
#include "tuner/report/pairs.h"

/* What mail clients wrap at. */
constexpr size_t LINE_WIDTH = 76;

constexpr size_t MIN_FENCE_LENGTH = 3;

/* A column is its heading, then an entry for each cell. */
static void
add_column(GPtrArray *columns, const char *heading, const json_t *cells, const char *entry_template)
{
    GPtrArray *column = g_ptr_array_new();
    g_ptr_array_add(column, template_escape(heading, ESCAPE_MARKDOWN));
    for (size_t i = 0; i < json_array_size(cells); i++)
        g_ptr_array_add(column, template_render_text(entry_template, json_array_get(cells, i),
                                                     ESCAPE_MARKDOWN));
    g_ptr_array_add(column, NULL);
    g_ptr_array_add(columns, g_ptr_array_free(column, false));
}

static void
add_ratio_column(GPtrArray *columns, const char *heading, const json_t *cells)
{
    if (json_array_size(cells) + 1 == strv_count(columns->pdata[0]))
        add_column(columns, heading, cells,
                   "{{#unequal_failures}}failures differ{{/unequal_failures}}{{^unequal_failures}}"
                   "{{speedup.estimate:0.2}} ({{speedup.low:0.2}} to {{speedup.high:0.2}})"
                   "{{/unequal_failures}}");
}

static glong
measure_width(char *const *column)
{
    glong width = 0;
    strv_foreach (entry, column)
        width = MAX(width, g_utf8_strlen(*entry, -1));
    return width;
}

/* Names go to the left, and figures to the right. */
static char *
format_columns(const GPtrArray *columns)
{
    GString *text = g_string_new(NULL);
    for (guint row = 0; row < strv_count(columns->pdata[0]); row++) {
        for (guint i = 0; i < columns->len; i++) {
            const char *entry = ((char **) columns->pdata[i])[row];
            int padding = (int) (measure_width(columns->pdata[i]) - g_utf8_strlen(entry, -1));
            g_string_append_printf(text, "| %*s%s%*s ", i ? padding : 0, "", entry, i ? 0 : padding,
                                   "");
        }
        g_string_append(text, "|\n");
        for (guint i = 0; row == 0 && i < columns->len; i++) {
            g_autofree char *rule = g_strnfill((gsize) measure_width(columns->pdata[i]) + 1, '-');
            g_string_append_printf(text, "|%s%c%s", rule, i ? ':' : '-',
                                   i + 1 < columns->len ? "" : "|\n");
        }
    }
    return g_string_free(text, false);
}

char *
markdown_format_table(const json_t *result)
{
    g_autoptr(json_t) pairs = pairs_list(result);
    const json_t *cells = NULL;
    for (size_t i = 0; json_array_size(cells) == 0 && i < json_array_size(pairs); i++)
        cells = json_at(json_array_get(pairs, i), "cells");
    if (json_array_size(cells) == 0)
        return g_strdup("");
    bool in_server = json_at(json_array_get(cells, 0), "tps_a") != NULL;
    const char *baseline = json_text_at(result, "a.name");
    g_autofree char *rate_heading = g_strconcat(*baseline ? baseline : "stock", ", tps", NULL);
    g_autoptr(GPtrArray) columns = g_ptr_array_new_with_free_func((GDestroyNotify) g_strfreev);
    add_column(columns, in_server ? "workload" : "scenario", cells,
               "{{scenario}}{{#guard_only}} (check){{/guard_only}}");
    add_column(columns, in_server ? "clients" : "workers", cells, "{{workers}}");
    if (in_server)
        add_column(columns, rate_heading, cells, "{{tps_a:0.1}}");
    for (size_t i = 0; i < json_array_size(pairs); i++)
        add_ratio_column(columns, json_text_at(json_array_get(pairs, i), "finalist"),
                         json_at(json_array_get(pairs, i), "cells"));
    add_ratio_column(columns, "control", json_at(result, "control.cells"));
    return format_columns(columns);
}

/* The fence is longer than any run of backticks in the text. */
static void
append_code_block(GString *document, const char *language, const char *text)
{
    size_t length = MIN_FENCE_LENGTH;
    for (const char *run = text; (run = strchr(run, '`')); run += strspn(run, "`"))
        length = MAX(length, strspn(run, "`") + 1);
    g_autofree char *fence = g_strnfill(length, '`');
    g_string_append_printf(document, "\n%s%s\n%s%s%s\n", fence, language, text,
                           g_str_has_suffix(text, "\n") ? "" : "\n", fence);
}

static void
append_settings(GString *document, const json_t *result)
{
    g_autoptr(GString) text = g_string_new(NULL);
    g_auto(GStrv) assignments = strv_split(json_text_at(result, "server_settings"));
    size_t line_start = 0;
    strv_foreach (assignment, assignments) {
        g_autofree char *printable = template_escape(*assignment, ESCAPE_TERMINAL);
        bool fits = text->len - line_start + strlen(printable) < LINE_WIDTH;
        if (text->len > 0)
            g_string_append_c(text, fits ? ' ' : '\n');
        line_start = fits ? line_start : text->len;
        g_string_append(text, printable);
    }
    if (text->len == 0)
        return;
    g_string_append(document, "\nThe baseline's settings that are not its release's defaults, "
                              "less any whose value is text:\n");
    append_code_block(document, "", text->str);
}

char *
markdown_format_body(const json_t *result, const json_t *patches)
{
    g_autofree char *table = markdown_format_table(result);
    g_autoptr(json_t) view = json_copy((json_t *) result);
    json_absorb(view, json_pack("{so sb sb}", "pairs", pairs_list(result), "has_table",
                                *table != '\0', "has_checks", strstr(table, " (check) ") != NULL));
    g_autofree char *prose =
        template_render("tuner/report/templates/result.md.in", view, ESCAPE_MARKDOWN);
    GString *document = g_string_append(g_string_new(table), prose);
    append_settings(document, result);
    g_autofree char *command = template_escape(json_text_at(result, "command"), ESCAPE_TERMINAL);
    if (*command) {
        g_string_append(document, "\nThe command:\n");
        append_code_block(document, "sh", command);
    }
    for (size_t i = 0; i < json_array_size(patches); i++) {
        const json_t *patch = json_array_get(patches, i);
        g_autofree char *name = template_escape(json_text_at(patch, "name"), ESCAPE_MARKDOWN);
        g_string_append_printf(document, "\nThe patch of %s, for `patch -p1 -F0`:\n", name);
        append_code_block(document, "diff", json_text_at(patch, "patch"));
    }
    return g_string_free(document, false);
}

char *
markdown_add_heading(const json_t *result, const char *body)
{
    g_autofree char *heading = template_render_text(
        "## pg_spintune {{#servers}}compare{{/servers}}{{^servers}}tune{{/servers}}, on "
        "{{cpu.arch}} {{cpu.core}}\n\n",
        result, ESCAPE_MARKDOWN);
    return g_strconcat(heading, body + (*body == '\n'), NULL);
}
