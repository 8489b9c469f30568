#include "tuner/cli/workload_options.h"

#include "probes/os/paths.h"
#include "tuner/build/extension.h"
#include "tuner/cli/lists.h"
#include "tuner/cli/settings_options.h"

/* pgbench's tables then take 150 GB. */
constexpr int MAX_SCALE = 10000;
constexpr int MAX_SECONDS = 86400;
constexpr double MIN_SECONDS = 0.01;

char **
workload_options_strv(const WorkloadOptions *options)
{
    WorkloadOptions arguments = *options;
    const GOptionEntry entries[] = { OPTIONS_TRAINING_WORKLOAD(arguments) };
    char **strv = NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(entries); i++) {
        void *target = entries[i].arg_data;
        if (entries[i].arg == G_OPTION_ARG_NONE) {
            if (*(gboolean *) target)
                strv_addf(&strv, "--%s", entries[i].long_name);
            continue;
        }
        strv_foreach (value, entries[i].arg == G_OPTION_ARG_FILENAME ? STRV(*(char **) target)
                                                                     : *(char ***) target)
            strv_addf(&strv, "--%s=%s", entries[i].long_name, *value);
    }
    return strv;
}

static bool
read_variables(char *const *arguments, WorkloadChoice *choice, GError **error)
{
    strv_foreach (variable, arguments)
        if (!g_regex_match_simple("^[A-Za-z_\\x80-\\xff][\\w\\x80-\\xff]*=.", *variable,
                                  G_REGEX_RAW | G_REGEX_DOTALL, 0))
            return fail_usage(error, "-D must be NAME=VALUE, not \"%.40s\"", *variable);
    choice->variables = strv_concat(arguments, NULL);
    return true;
}

static bool
read_protocol(const char *arguments, WorkloadChoice *choice, GError **error)
{
    g_autofree char *name = arguments ? g_ascii_strdown(arguments, -1) : NULL;
    choice->protocol = name ? string_intern(name) : NULL;
    return strv_check_known("protocol", STRV(name), STRV("simple", "extended", "prepared"), error);
}

static bool
read_setup(const char *path, WorkloadChoice *choice, GError **error)
{
    choice->setup = setup_file_open(path, error);
    return choice->setup &&
           (choice->setup->is_archive ||
            (choice->scan = setup_scan(choice->setup, NULL, choice->variables, error)));
}

bool
workload_options_read(const WorkloadOptions *options, WorkloadChoice *choice, GError **error)
{
    g_autoptr(GArray) scale = NULL;
    if (!list_parse_names("--workload", options->workloads, &choice->names, error) ||
        !workloads_check_names(choice->names, error) ||
        !list_parse_counts("--clients", options->clients, PLAN_MAX_WORKERS, &choice->clients,
                           error) ||
        !list_parse_counts("--scale", options->scale, MAX_SCALE, &scale, error) ||
        !number_parse("--seconds", options->seconds, "s", MIN_SECONDS, MAX_SECONDS,
                      &choice->seconds, error) ||
        !read_variables(options->variables, choice, error) ||
        !read_protocol(options->protocol, choice, error))
        return false;
    if (scale && scale->len > 1)
        return fail_usage(error, "--scale takes one number");
    choice->scale = scale ? g_array_index(scale, int, 0) : 0;
    strv_foreach (directory, options->extensions) {
        if (!extension_check_source(*directory, error))
            return false;
        g_autofree char *absolute = path_make_absolute(*directory);
        strv_add(&choice->extension_directories, absolute);
    }
    if (!choice_add_scripts(choice, options->scripts, error) ||
        !choice_add_commands(choice, options->commands, error) ||
        !settings_options_read(options->settings, options->assignments, options->variation, choice,
                               error) ||
        (options->setup && !read_setup(options->setup, choice, error)))
        return false;
    choice->is_sandboxed = choice_has_user_input(choice) && !options->no_sandbox;
    return true;
}

bool
workload_check_sandbox(const WorkloadChoice *choice, GError **error)
{
    return !choice->is_sandboxed || sandbox_check_available(error);
}
