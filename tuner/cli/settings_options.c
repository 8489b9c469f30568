#include "tuner/cli/settings_options.h"

#include <string.h>

#include "probes/os/files.h"
#include "tuner/search/compare.h"
#include "tuner/server/settings_file.h"

/* These only change how commits and checkpoints reach the disk, which fsync=off would hide. */
#define DURABILITY_SETTINGS                                                                        \
    "^(synchronous_commit|wal_sync_method|commit_(delay|siblings)|full_page_writes|"               \
    "wal_(compression|writer_\\w+)|\\w+_flush_after)$"

/* A comma separates the values, except between single quotes. */
#define VALUE_SEPARATOR "'[^']*'(*SKIP)(*FAIL)|,"

/* Returns the name in lower case, and sets *value to the text after it. */
static char *
split_assignment(const char *option, const char *usage, const char *assignment, const char **value,
                 GError **error)
{
    if (!g_regex_match_simple("^\\s*" SETTING_NAME_PATTERN "\\s*=", assignment, G_REGEX_RAW, 0)) {
        fail_usage(error, "%s must be %s, not \"%.40s\"", option, usage, assignment);
        return NULL;
    }
    const char *equals = strchr(assignment, '=');
    *value = equals + 1 + strspn(equals + 1, " ");
    return g_strstrip(g_ascii_strdown(assignment, equals - assignment));
}

static bool
add_override(const char *assignment, WorkloadChoice *choice, GError **error)
{
    const char *text;
    g_autofree char *name = split_assignment("--set", "NAME=VALUE", assignment, &text, error);
    if (name == NULL)
        return false;
    if (!g_str_has_prefix(name, "include") || strchr(name, '.')) {
        g_autofree char *value = setting_escape_value(text);
        settings_set(choice->overrides, name, value, "--set");
        return true;
    }
    g_autofree char *cure = g_strconcat(name, "=", text, NULL);
    return problems_remove_cured(choice->include_problems, cure) ||
           (g_str_equal(name, SETTING_OPTIONAL_INCLUDE) &&
            (!g_file_test(text, G_FILE_TEST_IS_REGULAR) ||
             strv_contains(choice->settings_paths, text))) ||
           fail_usage(error,
                      "--set cannot include \"%s\"" HINT
                      "Include it in the file that --settings names.",
                      text);
}

static bool
add_variant(const char *name, char *text, WorkloadChoice *choice, GError **error)
{
    g_autofree char *value = setting_escape_value(g_strstrip(text));
    for (guint i = 0; i < choice->variants->len; i++)
        if (g_str_equal(settings_find(choice->variants->pdata[i], name)->value, value))
            return fail_usage(error, "--vary has the value \"%.40s\" twice", text);
    Settings *variant = settings_new();
    g_ptr_array_add(choice->variants, variant);
    settings_set(variant, name, value, SETTING_VARIED);
    const char *override_reason = ((Setting *) variant->pdata[0])->override_reason;
    return override_reason == NULL ||
           fail_usage(error, "--vary cannot change %s in a throwaway server, as %s", name,
                      override_reason);
}

static bool
read_variation(const char *variation, WorkloadChoice *choice, GError **error)
{
    const char *list;
    g_autofree char *name = split_assignment("--vary", "NAME=V1,V2", variation, &list, error);
    if (name == NULL)
        return false;
    g_auto(GStrv) values = g_regex_split_simple(VALUE_SEPARATOR, list, G_REGEX_RAW, 0);
    if (strv_count(values) < 2 || strv_count(values) > COMPARE_MAX_SIDES)
        return fail_usage(error, "--vary needs 2 to %d values, separated by commas",
                          COMPARE_MAX_SIDES);
    if (settings_find(choice->overrides, name))
        return fail_usage(error, "both --set and --vary give %s", name);
    choice->variants = g_ptr_array_new_with_free_func((GDestroyNotify) g_ptr_array_unref);
    strv_foreach (value, values)
        if (!add_variant(name, *value, choice, error))
            return false;
    if (g_regex_match_simple(DURABILITY_SETTINGS, name, 0, 0) &&
        !settings_find(choice->settings, "fsync"))
        settings_set(choice->settings, "fsync", "on", SETTING_VARIED);
    return true;
}

bool
settings_options_read(const char *path, char *const *assignments, const char *variation,
                      WorkloadChoice *choice, GError **error)
{
    if (!path && !assignments && !variation)
        return true;
    choice->settings = settings_new();
    choice->overrides = settings_new();
    choice->include_problems = problems_new();
    if (path && !settings_read(choice->settings, path, &choice->settings_paths,
                               choice->include_problems, error))
        return false;
    strv_foreach (assignment, assignments)
        if (!add_override(*assignment, choice, error))
            return false;
    settings_override(choice->settings, choice->overrides);
    return variation == NULL || read_variation(variation, choice, error);
}
