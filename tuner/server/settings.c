#include "tuner/server/settings.h"

#include <string.h>

/* The first row that matches "name=value" decides. */
static const struct {
    const char *pattern, *why;
} overridden[] = {
    { "listen_addresses=|port=|unix_socket_|bonjour|ssl|krb_",
      "it has a private socket, and no TCP" },
    { "archive_|restore_command=|recovery_(end_command|target)",
      "it archives and restores nothing" },
    { "primary_|synchronous_standby_names=|synchronized_standby_slots=|sync_replication_slots=|"
      "promote_trigger_file=|max_logical_replication_workers=",
      "it replicates nothing" },
    { "logging_collector=|log_(destination|directory|filename|connections|min_messages)=|"
      "syslog_|lc_messages=",
      "its log is ours to read" },
    { "cron\\.(launch_active_jobs|max_running_jobs)=", "it runs no scheduled jobs" },
    { "restart_after_crash=", "a crash must show" },
    { "\\w+_libraries=", NULL },
    { "data_directory=|\\w+_file=|stats_temp_directory=|\\w+_path=(?<!search_path=)|"
      "extension_destdir=|\\w+_tablespaces?=|[^=]+=\\.{0,2}/",
      "it uses no files outside its directory" },
};

static const char *
override_reason(const char *name, const char *value)
{
    g_autofree char *both = g_strconcat(name, "=", value, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(overridden); i++)
        if (g_regex_match_simple(overridden[i].pattern, both, G_REGEX_RAW | G_REGEX_ANCHORED, 0))
            return overridden[i].why;
    return NULL;
}

static void
setting_free(void *data)
{
    Setting *setting = data;
    g_free(setting->name);
    g_free(setting->value);
    g_free(setting->location);
    g_free(setting);
}

Settings *
settings_new(void)
{
    return g_ptr_array_new_with_free_func(setting_free);
}

static Setting *
find_any(const Settings *settings, const char *name)
{
    for (guint i = 0; i < settings->len; i++)
        if (g_str_equal(((Setting *) settings->pdata[i])->name, name))
            return settings->pdata[i];
    return NULL;
}

Setting *
settings_find(const Settings *settings, const char *name)
{
    Setting *setting = find_any(settings, name);
    return setting && setting->override_reason == NULL ? setting : NULL;
}

void
settings_set(Settings *settings, const char *name, const char *value, const char *location)
{
    settings_remove(settings, name);
    Setting *setting = g_new(Setting, 1);
    *setting = (Setting){ g_strdup(name), g_strdup(value), g_strdup(location),
                          override_reason(name, value) };
    g_ptr_array_add(settings, setting);
}

void
settings_merge(Settings *settings, const Settings *more, const char *location)
{
    for (guint i = 0; more && i < more->len; i++) {
        const Setting *one = more->pdata[i], *present = find_any(settings, one->name);
        if (present == NULL || !g_str_equal(present->value, one->value))
            settings_set(settings, one->name, one->value, location ? location : one->location);
    }
}

bool
setting_is_default(const Setting *setting)
{
    return g_ascii_strcasecmp(setting->value, SETTING_DEFAULT) == 0;
}

void
settings_remove(Settings *settings, const char *name)
{
    g_ptr_array_remove(settings, find_any(settings, name));
}

void
settings_override(Settings *settings, const Settings *overrides)
{
    settings_merge(settings, overrides, NULL);
    for (guint i = 0; overrides && i < overrides->len; i++)
        if (setting_is_default(overrides->pdata[i]))
            settings_remove(settings, ((Setting *) overrides->pdata[i])->name);
}

char *
setting_escape_value(const char *text)
{
    GString *value = g_string_new(text);
    if (g_regex_match_simple("^'([^'\\\\\n]|\\\\.|'')*'\\z", text, G_REGEX_RAW, 0)) {
        g_string_erase(g_string_truncate(value, value->len - 1), 0, 1);
        return g_string_free(value, false);
    }
    g_string_replace(value, "\\", "\\\\", 0);
    g_string_replace(value, "'", "''", 0);
    g_string_replace(value, "\n", "\\n", 0);
    g_string_replace(value, "\r", "\\r", 0);
    return g_string_free(value, false);
}

void
setting_add_problem(const Setting *setting, Problems *problems, const char *description,
                    const char *cure_value, bool needs_extension)
{
    bool has_cure = !g_str_equal(setting->location, SETTING_VARIED);
    problems_add(
        problems,
        (Problem){ g_strdup_printf("%s: %s: %s", setting->location, setting->name, description),
                   has_cure ? g_strconcat(setting->name, "=", cure_value, NULL) : NULL,
                   needs_extension });
}

char *
settings_format(const Settings *settings)
{
    GString *text = g_string_new(NULL);
    for (guint i = 0; i < settings->len; i++) {
        const Setting *setting = settings->pdata[i];
        if (setting->override_reason == NULL)
            g_string_append_printf(text, "%s = '%s'\n", setting->name, setting->value);
    }
    return g_string_free(text, false);
}

/* A server quotes the setting's name, or else the part of its value that it could not use. */
const Setting *
settings_blame(const Settings *settings, const char *complaint)
{
    g_auto(GStrv) parts = g_strsplit(complaint, "\"", -1);
    for (guint part = 1; part < strv_count(parts); part += 2) {
        g_autofree char *name = g_ascii_strdown(parts[part], -1);
        const Setting *found = settings_find(settings, name);
        for (guint i = 0; found == NULL && *name && i < settings->len; i++) {
            const Setting *setting = settings->pdata[i];
            found =
                !setting->override_reason && strstr(setting->value, parts[part]) ? setting : NULL;
        }
        if (found)
            return found;
    }
    return NULL;
}
