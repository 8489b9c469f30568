#include "tuner/render/json.h"

#include <math.h>
#include <string.h>

json_t *
json_at(const json_t *object, const char *path)
{
    const char *dot = strchr(path, '.');
    if (dot == NULL)
        return json_object_get(object, path);
    g_autofree char *first = g_strndup(path, (size_t) (dot - path));
    return json_at(json_object_get(object, first), dot + 1);
}

const char *
json_text_at(const json_t *object, const char *path)
{
    const char *text = json_string_value(json_at(object, path));
    return text ? text : "";
}

double
json_number_at(const json_t *object, const char *path)
{
    return json_number_value(json_at(object, path));
}

char **
json_strv_at(const json_t *object, const char *path)
{
    const json_t *array = json_at(object, path);
    char **strv = g_new0(char *, json_array_size(array) + 1);
    for (size_t i = 0; i < json_array_size(array); i++) {
        const char *word = json_string_value(json_array_get(array, i));
        strv[i] = g_strdup(word ? word : "");
    }
    return strv;
}

json_t *
json_text(const char *text)
{
    g_autofree char *valid = text ? g_utf8_make_valid(text, -1) : NULL;
    return valid ? json_string(valid) : json_null();
}

json_t *
json_textf(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return json_text(text);
}

json_t *
json_strv(char *const *strv)
{
    json_t *array = json_array();
    strv_foreach (word, strv)
        json_array_append_new(array, json_text(*word));
    return array;
}

json_t *
json_joined(char *const *strv)
{
    g_autofree char *line = strv_quote_shell(strv);
    return json_text(line);
}

json_t *
json_figure(double value)
{
    return isfinite(value) ? json_real(value) : json_null();
}

void
json_absorb(json_t *object, json_t *more)
{
    json_object_update(object, more);
    json_decref(more);
}

char *
json_format(const json_t *value)
{
    g_autofree char *text = json_dumps(value, JSON_INDENT(2) | JSON_REAL_PRECISION(9));
    return g_strconcat(text, "\n", NULL);
}
