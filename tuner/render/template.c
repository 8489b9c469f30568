#include "tuner/render/template.h"

#include <string.h>

#include "probes/os/embedded.h"
#include "probes/os/files.h"

typedef struct Scope {
    const json_t *value;
    const struct Scope *outer;
} Scope;

typedef struct {
    const char *text;
    Escape escape;
    GString *out;
    char *missing; /* the first name that had no value */
} Renderer;

static const json_t *
look_up(const Scope *scope, const char *name)
{
    if (g_str_equal(name, "."))
        return scope->value;
    for (; scope; scope = scope->outer)
        if (json_at(scope->value, name))
            return json_at(scope->value, name);
    return NULL;
}

static void
note_missing(Renderer *renderer, const char *name)
{
    if (renderer->missing == NULL)
        renderer->missing = g_strdup(name);
}

static bool
is_set(const json_t *value)
{
    if (json_is_array(value))
        return json_array_size(value) > 0;
    if (json_is_string(value))
        return json_string_length(value) > 0;
    if (json_is_number(value))
        return json_number_value(value) != 0;
    return json_is_true(value) || json_is_object(value);
}

static void
append_value(GString *to, const json_t *value, int decimals)
{
    if (json_is_string(value))
        g_string_append(to, json_string_value(value));
    else if (json_is_number(value) && decimals >= 0)
        g_string_append_printf(to, "%.*f", decimals, json_number_value(value));
    else if (json_is_number(value))
        g_string_append_printf(to, "%.9g", json_number_value(value));
    else if (decimals >= 0)
        g_string_append_c(to, '-');
    for (size_t i = 0; i < json_array_size(value); i++) {
        g_string_append(to, i ? " " : "");
        append_value(to, json_array_get(value, i), decimals);
    }
}

char *
template_escape(const char *text, Escape escape)
{
    g_autofree char *printable = g_strdup(text);
    for (char *at = printable; escape != ESCAPE_NONE && *at; at++)
        if (g_ascii_iscntrl(*at))
            *at = '?';
    if (escape == ESCAPE_HTML)
        return g_markup_escape_text(printable, -1);
    if (escape != ESCAPE_MARKDOWN)
        return g_steal_pointer(&printable);

    /* An underscore inside a word is no markup, and the text is also read as it is, in a mail. */
    g_autoptr(GRegex) special =
        g_regex_new("[\\\\|*`<>&~\\[\\]]|(?<![[:alnum:]])_|_(?![[:alnum:]])", G_REGEX_RAW, 0, NULL);
    return g_regex_replace(special, printable, -1, 0, "\\\\\\0", 0, NULL);
}

static void
render_value(Renderer *renderer, const Scope *scope, char *tag)
{
    char *format = strchr(tag, ':');
    int width = 0, decimals = -1;
    if (format) {
        *format++ = '\0';
        width = (int) g_ascii_strtoll(format, &format, 10);
        decimals = *format == '.' ? (int) g_ascii_strtoll(format + 1, NULL, 10) : -1;
    }
    g_autoptr(GString) text = g_string_new(NULL);
    const json_t *value = look_up(scope, tag);
    if (value == NULL || json_is_null(value) || json_is_object(value) || json_is_boolean(value))
        note_missing(renderer, tag);
    append_value(text, value, decimals);
    g_autofree char *escaped = template_escape(text->str, renderer->escape);
    g_string_append_printf(renderer->out, "%*s", width, escaped);
}

static const char *render_part(Renderer *renderer, const char *at, const Scope *scope);

/* Returns where the section ends.  A NULL scope passes over text without writing it. */
static const char *
render_section(Renderer *renderer, const char *body, const Scope *scope, const char *tag)
{
    const json_t *value = scope ? look_up(scope, tag + 1) : NULL;
    if (scope && value == NULL)
        note_missing(renderer, tag + 1);
    if (scope == NULL || is_set(value) == (*tag == '^'))
        return render_part(renderer, body, NULL);
    if (*tag == '^')
        return render_part(renderer, body, scope);
    if (!json_is_array(value))
        return render_part(renderer, body, &(Scope){ value, scope });

    const char *end = body;
    for (size_t i = 0; i < json_array_size(value); i++)
        end = render_part(renderer, body, &(Scope){ json_array_get(value, i), scope });
    return end;
}

static const char *
render_part(Renderer *renderer, const char *at, const Scope *scope)
{
    for (const char *open; (open = strstr(at, "{{"));) {
        const char *close = strstr(open, "}}");
        g_assert(close != NULL);
        g_autofree char *tag = g_strndup(open + 2, (size_t) (close - open - 2));
        if (scope)
            g_string_append_len(renderer->out, at, open - at);

        at = close + 2;
        bool is_section = strchr("#^/", *tag);
        if (is_section && (open == renderer->text || open[-1] == '\n') && *at == '\n')
            at++;
        if (*tag == '/')
            return at;
        if (is_section)
            at = render_section(renderer, at, scope, tag);
        else if (scope)
            render_value(renderer, scope, tag);
    }
    if (scope)
        g_string_append(renderer->out, at);
    return at + strlen(at);
}

char *
template_render_text(const char *text, const json_t *data, Escape escape)
{
    Renderer renderer = { text, escape, g_string_new(NULL) };
    render_part(&renderer, text, &(Scope){ data, NULL });
    g_free(renderer.missing);
    return g_string_free(renderer.out, false);
}

char *
template_render_code_text(const char *text, const json_t *data, GError **error)
{
    Renderer renderer = { text, ESCAPE_NONE, g_string_new(NULL) };
    render_part(&renderer, text, &(Scope){ data, NULL });
    g_autofree char *missing = renderer.missing, *code = g_string_free(renderer.out, false);
    return missing ? fail_null(error, "there is no value for \"%s\"", missing)
                   : g_steal_pointer(&code);
}

char *
template_render_code(const char *path, const json_t *data, GError **error)
{
    char *code = template_render_code_text(embedded_get_text(path), data, error);
    if (code == NULL)
        g_prefix_error(error, "cannot fill the template \"%s\": ", path);
    return code;
}

char *
template_render(const char *path, const json_t *data, Escape escape)
{
    return template_render_text(embedded_get_text(path), data, escape);
}
