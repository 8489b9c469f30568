#include "tuner/workload/choice.h"

#include <string.h>

#include "tuner/server/input_files.h"

constexpr int MAX_NAME_LETTERS = 48; /* at four bytes each, "decide" still reads the name */

/* The name of a workload's cells must differ from that of every other. */
static void
add_user_workload(WorkloadChoice *choice, Workload workload, const char *preferred_name)
{
    g_autoptr(GArray) taken = workloads_built_in();
    g_array_append_vals(taken, choice->user_workloads, choice->user_workload_count);
    g_autofree char *name = g_utf8_substring(
        preferred_name, 0, MIN(g_utf8_strlen(preferred_name, -1), MAX_NAME_LETTERS));
    g_autofree char *numbered = g_strdup_printf("%s (%u)", name, choice->user_workload_count + 1);
    workload.name = string_intern(name);
    for (guint i = 0; i < taken->len; i++)
        if (g_str_equal(g_array_index(taken, Workload, i).name, name))
            workload.name = string_intern(numbered);
    choice->user_workloads[choice->user_workload_count++] = workload;
}

static void
add_mix(WorkloadChoice *choice, const Script *scripts, guint count)
{
    Workload workload = { .scripts = scripts, .n_scripts = count };
    g_autoptr(GString) name = g_string_new(NULL);
    for (guint i = 0; i < count; i++) {
        g_autofree char *base = g_strstrip(g_filename_display_basename(scripts[i].path));
        g_string_append_printf(name, "%s%s", i ? "+" : "", base);
        workload.reads_accounts |= strcasestr(scripts[i].text, "pgbench_accounts") != NULL;
    }
    add_user_workload(choice, workload, name->str);
}

bool
choice_add_scripts(WorkloadChoice *choice, char *const *arguments, GError **error)
{
    if (strv_count(arguments) > MAX_SCRIPTS)
        return fail_usage(error, "there are more than %d scripts", MAX_SCRIPTS);
    bool weighted = false, any_runs = false;
    strv_foreach (argument, arguments) {
        Script *script = &choice->scripts[choice->n_scripts++];
        if (!script_read(script, *argument, error))
            return false;
        weighted |= script->weight >= 0;
        any_runs |= script->weight != 0;
    }
    if (weighted && !any_runs)
        return fail_usage(error, "every script has the weight 0, so none would run");
    for (guint i = 0; i < (weighted ? 1 : choice->n_scripts); i++)
        add_mix(choice, &choice->scripts[i], weighted ? choice->n_scripts : 1);
    return true;
}

/* A command may hold a password, so it is never shown or stored. */
bool
choice_add_commands(WorkloadChoice *choice, char *const *commands, GError **error)
{
    if (strv_count(commands) > MAX_SCRIPTS)
        return fail_usage(error, "there are more than %d --load commands", MAX_SCRIPTS);
    strv_foreach (command, commands) {
        if ((*command)[strspn(*command, " \t\r\n")] == '\0')
            return fail_usage(error, "--load is empty");
        add_user_workload(choice,
                          (Workload){ .command = *command,
                                      .reads_accounts = strstr(*command, "pgbench") != NULL },
                          "load");
    }
    return true;
}

bool
choice_has_user_input(const WorkloadChoice *choice)
{
    return choice->user_workload_count > 0 || choice->setup || choice->settings;
}

char **
choice_list_named_files(const WorkloadChoice *choice)
{
    char **paths = NULL;
    for (guint i = 0; i < choice->n_scripts; i++)
        input_files_scan(&paths, choice->scripts[i].text, NULL);
    for (guint i = 0; choice->settings && i < choice->settings->len; i++) {
        const Setting *setting = choice->settings->pdata[i];
        if (setting->override_reason == NULL)
            input_files_scan(&paths, setting->value, NULL);
    }
    strv_foreach (variable, choice->variables)
        input_files_scan_value(&paths, strchr(*variable, '=') + 1, NULL);
    return paths;
}

char **
choice_list_inputs(const WorkloadChoice *choice)
{
    char **paths = choice_list_named_files(choice);
    for (guint i = 0; i < choice->user_workload_count; i++)
        if (choice->user_workloads[i].command)
            input_files_scan(&paths, choice->user_workloads[i].command, STRV("."));
    for (guint i = 0; i < choice->n_scripts; i++)
        strv_add(&paths, choice->scripts[i].path);
    strv_extend(&paths, choice->settings_paths);
    strv_extend(&paths, choice->extension_directories);
    if (choice->setup)
        strv_add(&paths, choice->setup->name);
    if (choice->scan) {
        strv_extend(&paths, choice->scan->psql_files);
        strv_extend(&paths, choice->scan->server_files);
    }
    return paths;
}

const char *
choice_find_pipe(const WorkloadChoice *choice)
{
    for (guint i = 0; i < choice->n_scripts; i++)
        if (!g_file_test(choice->scripts[i].path, G_FILE_TEST_IS_REGULAR))
            return choice->scripts[i].path;
    return choice->setup && choice->setup->spool ? choice->setup->name : NULL;
}

bool
choice_scan_archive(WorkloadChoice *choice, GError **error)
{
    return choice->setup == NULL || choice->scan ||
           (choice->scan = setup_scan(choice->setup, NULL, choice->variables, error));
}

Workload
choice_apply(const WorkloadChoice *choice, const Workload *workload)
{
    Workload applied = *workload;
    applied.protocol = choice->protocol;
    applied.has_setup = choice->setup != NULL;
    applied.variables = workload_is_users(workload) ? choice->variables : NULL;
    return applied;
}

void
workload_choice_clear(WorkloadChoice *choice)
{
    g_strfreev(choice->names);
    g_strfreev(choice->variables);
    g_strfreev(choice->settings_paths);
    g_clear_pointer(&choice->scan, setup_scan_free);
    g_clear_pointer(&choice->clients, g_array_unref);
    g_clear_pointer(&choice->setup, setup_file_free);
    g_clear_pointer(&choice->settings, g_ptr_array_unref);
    g_clear_pointer(&choice->overrides, g_ptr_array_unref);
    g_clear_pointer(&choice->variants, g_ptr_array_unref);
    g_clear_pointer(&choice->include_problems, g_ptr_array_unref);
    g_strfreev(choice->extension_directories);
    for (guint i = 0; i < choice->n_scripts; i++)
        script_clear(&choice->scripts[i]);
}
