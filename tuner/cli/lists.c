#include "tuner/cli/lists.h"

#include <string.h>

constexpr int MAX_LIST_BYTES = 4096;
constexpr int MAX_LIST_ITEMS = 64;

bool
list_parse_names(const char *option, const char *text, char ***names, GError **error)
{
    if (text == NULL)
        return true;
    if (strlen(text) > MAX_LIST_BYTES)
        return fail_usage(error, "%s is longer than %d bytes", option, MAX_LIST_BYTES);

    g_auto(GStrv) items = g_strsplit(text, ",", -1);
    g_auto(GStrv) unique = NULL;
    strv_foreach (item, items)
        if (*g_strstrip(*item) && !strv_contains(unique, *item))
            strv_add(&unique, *item);
    if (unique == NULL || strv_count(unique) > MAX_LIST_ITEMS)
        return fail_usage(error, "%s must list 1 to %d items, with commas between", option,
                          MAX_LIST_ITEMS);
    *names = g_steal_pointer(&unique);
    return true;
}

bool
list_parse_counts(const char *option, const char *text, int max, GArray **counts, GError **error)
{
    g_auto(GStrv) items = NULL;
    if (!list_parse_names(option, text, &items, error))
        return false;
    g_autoptr(GArray) parsed = items ? g_array_new(false, false, sizeof(int)) : NULL;
    strv_foreach (item, items) {
        guint64 number;
        if (!g_ascii_string_to_unsigned(*item, 10, 1, (guint64) max, &number, NULL))
            return fail_usage(error, "\"%s\" in %s is not a whole number from 1 to %d", *item,
                              option, max);
        int count = (int) number;
        guint index = 0;
        while (index < parsed->len && g_array_index(parsed, int, index) < count)
            index++;
        if (index == parsed->len || g_array_index(parsed, int, index) != count)
            g_array_insert_val(parsed, index, count);
    }
    if (parsed)
        *counts = g_steal_pointer(&parsed);
    return true;
}

bool
number_parse(const char *option, const char *text, const char *unit, double min, double max,
             double *number, GError **error)
{
    if (text == NULL)
        return true;
    char *end;
    double value = g_ascii_strtod(text, &end);
    if (end == text || (*end && !g_str_equal(end, unit)) || !(value >= min && value <= max))
        return fail_usage(error, "%s must be a number from %g to %g, not \"%.40s\"", option, min,
                          max, text);
    *number = value;
    return true;
}
