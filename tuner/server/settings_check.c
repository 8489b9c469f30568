#include "tuner/server/settings_check.h"

#include <locale.h>
#include <string.h>

#include "probes/os/files.h"
#include "probes/os/text.h"
#include "tuner/server/features.h"

/* It only parses a file. */
constexpr int PARSE_TIMEOUT_S = 60;

#define LOCALE_SETTINGS STRV("lc_monetary", "lc_numeric", "lc_time")

void
settings_check_locales(const Settings *settings, Problems *problems)
{
    strv_foreach (name, LOCALE_SETTINGS) {
        const Setting *setting = settings_find(settings, *name);
        locale_t locale = setting ? newlocale(LC_MONETARY_MASK | LC_NUMERIC_MASK | LC_TIME_MASK,
                                              setting->value, (locale_t) 0)
                                  : (locale_t) 0;
        if (locale) {
            freelocale(locale);
        } else if (setting) {
            g_autofree char *description =
                g_strdup_printf("the locale \"%s\" is not installed", setting->value);
            setting_add_problem(setting, problems, description, "C", false);
        }
    }
}

static void
check_library_list(const Setting *setting, const GPtrArray *inventories, Problems *problems)
{
    g_auto(GStrv) entries = g_strsplit(setting->value, ",", -1);
    g_auto(GStrv) present = NULL, missing = NULL, servers = NULL;
    strv_foreach (entry, entries) {
        const char *library = g_strstrip(g_strdelimit(*entry, "\"", ' '));
        bool is_present = true;
        for (guint i = 0; *library && i < inventories->len; i++) {
            const Inventory *inventory = inventories->pdata[i];
            if (inventory_has_library(inventory, library))
                continue;
            is_present = false;
            if (!strv_contains(servers, inventory->name))
                strv_add(&servers, inventory->name);
        }
        if (*library)
            strv_add(is_present ? &present : &missing, library);
    }
    g_autofree char *missing_list = strv_join(", ", missing), *cure = strv_join(",", present);
    g_autofree char *server_list = strv_join(" or ", servers);
    g_autofree char *description = g_strdup_printf("%s lacks %s", server_list, missing_list);
    if (missing)
        setting_add_problem(setting, problems, description, cure, true);
}

void
settings_check_libraries(const Settings *settings, const GPtrArray *inventories, Problems *problems)
{
    strv_foreach (name, STRV("shared_preload_libraries", "session_preload_libraries",
                             "local_preload_libraries"))
        if (settings_find(settings, *name))
            check_library_list(settings_find(settings, *name), inventories, problems);
}

static void
add_refusal(const Setting *setting, const Inventory *inventory, const char *reason,
            Problems *problems)
{
    g_autofree char *description = g_strdup_printf("%s refuses it: %s", inventory->name, reason);
    setting_add_problem(setting, problems, description, SETTING_DEFAULT, false);
}

static void
check_against_tree(const Settings *settings, const Inventory *inventory, Problems *problems)
{
    for (guint i = 0; i < settings->len; i++) {
        const Setting *setting = settings->pdata[i];
        const Feature *feature = features_find_for_setting(setting);
        if (setting->override_reason)
            continue;
        if (!inventory_has_setting(inventory, setting->name))
            add_refusal(setting, inventory, "it has no such setting", problems);
        else if (feature && inventory->major && inventory->major < feature->first_major)
            add_refusal(setting, inventory, "only a later release has that value", problems);
    }
}

/* Moves each setting that the log complains of from `remaining` to `problems`. */
static void
collect_refusals(char *log, Settings *remaining, const Inventory *inventory, Problems *problems)
{
    for (char *rest = log, *line; (line = text_next_line(&rest));) {
        char *complaint = strstr(line, "LOG:  ");
        if (complaint == NULL)
            continue;
        complaint += strlen("LOG:  ");
        char *generated_file = strstr(complaint, " in file \"");
        if (generated_file)
            *generated_file = '\0';
        const Setting *setting = settings_blame(remaining, complaint);
        if (setting) {
            add_refusal(setting, inventory, complaint, problems);
            settings_remove(remaining, setting->name);
        }
    }
}

/*
 * "postgres -C" reads the file and exits, and loads no library.  It reports all unknown names, and
 * the invalid values only once there is none, so it runs until it has nothing more to report.
 */
static bool
check_with_program(const Settings *settings, const Inventory *inventory, Problems *problems,
                   GError **error)
{
    g_autoptr(TempDirectory) temp_directory = installation_new_temp_directory(error);
    g_autoptr(GPtrArray) remaining = settings_new();
    settings_merge(remaining, settings, NULL);
    strv_foreach (name, LOCALE_SETTINGS)
        settings_remove(remaining, *name);
    for (guint count_before = G_MAXUINT; temp_directory && remaining->len < count_before;) {
        count_before = remaining->len;
        g_autofree char *text = settings_format(remaining);
        ProcessSpec spec = { .argv = STRV("postgres", "-C", "port", "-D", temp_directory->path),
                             .timeout_s = PARSE_TIMEOUT_S,
                             .other_success = EXIT_FAILURE };
        g_autoptr(Process) process =
            file_write(temp_directory->path, "postgresql.conf", text, error)
                ? installation_start(inventory->installation, spec, error)
                : NULL;
        if (process == NULL || !process_wait(process, error))
            return false;
        if (process->exit_status != 0)
            collect_refusals(process->diagnostics->str, remaining, inventory, problems);
    }
    return temp_directory != NULL;
}

bool
settings_check_values(const Settings *settings, const Inventory *inventory, Problems *problems,
                      GError **error)
{
    if (inventory->installation)
        return check_with_program(settings, inventory, problems, error);
    check_against_tree(settings, inventory, problems);
    return true;
}
