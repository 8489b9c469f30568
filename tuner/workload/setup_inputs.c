#include "tuner/workload/setup_inputs.h"

#include <stdio.h>
#include <string.h>

#include "probes/os/files.h"
#include "probes/os/paths.h"

/* psql's commands that read a file or run a program, or that take a path for later. */
#define READS_FILE "\\\\(copy\\b.*\\sfrom|ir?|include(_relative)?|lo_import|!|cd|set(env)?)\\s"
#define INCLUDES "\\\\(ir?|include(_relative)?)\\s"
#define INCLUDES_RELATIVE "\\\\(ir|include_relative)\\s"

/* Longer lines are data. */
constexpr int MAX_LINE_BYTES = 8192;

static bool
match_line(const char *pattern, const char *line)
{
    return g_regex_match_simple(pattern, line, G_REGEX_RAW | G_REGEX_CASELESS, 0);
}

static void
add_unique(char ***paths, char *const *more)
{
    strv_foreach (path, more)
        if (!strv_contains(*paths, *path))
            strv_add(paths, *path);
}

SetupInputs *
setup_inputs_new(const char *setup_path, char *const *variables)
{
    SetupInputs *inputs = g_new0(SetupInputs, 1);
    g_autofree char *directory = g_path_get_dirname(setup_path);
    g_autofree char *current_directory = g_get_current_dir();
    inputs->setup_directory = path_make_absolute(directory);
    add_unique(&inputs->search_directories, STRV(current_directory, inputs->setup_directory));
    inputs->variables = g_strdupv((char **) variables);
    return inputs;
}

/* psql looks in the current directory, and a setup's files are often beside the setup. */
static void
choose_working_directory(SetupInputs *inputs, const char *line)
{
    g_auto(GStrv) in_current = NULL, beside_setup = NULL;
    input_files_scan_value(&in_current, line, STRV(inputs->search_directories[0]));
    input_files_scan_value(&beside_setup, line, STRV(inputs->setup_directory));
    bool prefers_setup_directory = strv_count(beside_setup) > strv_count(in_current) ||
                                   (beside_setup && match_line(INCLUDES_RELATIVE, line));
    if (in_current || beside_setup)
        inputs->working_directory = g_strdup(
            prefers_setup_directory ? inputs->setup_directory : inputs->search_directories[0]);
}

static void
scan_included_file(SetupInputs *inputs, const char *path)
{
    if (strv_contains(inputs->scanned_files, path))
        return;
    strv_add(&inputs->scanned_files, path);
    g_autofree char *directory = g_path_get_dirname(path);
    add_unique(&inputs->search_directories, STRV(directory));
    g_autoptr(FILE) file = fopen(path, "re");
    g_autofree char *line = g_malloc(MAX_LINE_BYTES);
    while (file && fgets(line, MAX_LINE_BYTES, file))
        setup_inputs_scan_line(inputs, g_strdelimit(line, "\r", '\n'));
}

/* Adds the value of each variable that the line mentions, as a quoted word. */
static char *
append_variables(const SetupInputs *inputs, const char *line)
{
    GString *text = g_string_new(line);
    strv_foreach (variable, strchr(line, ':') ? inputs->variables : NULL) {
        g_autofree char *name = g_strndup(*variable, strcspn(*variable, "="));
        if (strstr(line, name))
            g_string_append_printf(text, "\n'%s'", *variable + strlen(name) + 1);
    }
    return g_string_free(text, false);
}

static void
scan_meta_command(SetupInputs *inputs, const char *line)
{
    g_autofree char *text = append_variables(inputs, line);
    if (inputs->working_directory == NULL)
        choose_working_directory(inputs, text);
    g_auto(GStrv) files = NULL;
    g_auto(GStrv) directories = input_files_find_directories(text, inputs->search_directories);
    input_files_scan_value(&files, text, inputs->search_directories);
    add_unique(&inputs->psql_files, files);
    add_unique(&inputs->search_directories, directories);

    g_auto(GStrv) parts = g_regex_split_simple("^\\s*\\\\set\\s+(\\w+)\\s", text, G_REGEX_RAW, 0);
    if (strv_count(parts) == 3 && (files || directories)) {
        strv_addf(&inputs->variables, "%s=%s", parts[1], parts[2]);
        input_files_scan_value(&inputs->server_files, text, NULL);
    }
    strv_foreach (file, match_line(INCLUDES, line) ? files : NULL)
        scan_included_file(inputs, *file);
}

void
setup_inputs_scan_line(SetupInputs *inputs, const char *line)
{
    setup_requirements_scan_line(&inputs->requirements, line);
    if (strv_count(inputs->psql_files) > MAX_INPUT_FILES)
        return;
    if (strchr(line, '\\') && !strstr(line, "\t\\N") && match_line(READS_FILE, line))
        scan_meta_command(inputs, line);
    else if (strstr(line, "'/") || (strstr(line, " /") && strcasestr(line, "program")))
        input_files_scan(&inputs->server_files, line, NULL);
}

bool
setup_inputs_check_count(const SetupInputs *inputs, GError **error)
{
    return strv_count(inputs->psql_files) + strv_count(inputs->server_files) <= MAX_INPUT_FILES ||
           fail(error,
                "the setup names more than the limit of %d files" HINT
                "Load it into a database of your own, and give a dump of that.",
                MAX_INPUT_FILES);
}

void
setup_inputs_free(SetupInputs *inputs)
{
    g_free(inputs->working_directory);
    g_strfreev(inputs->requirements.extensions);
    g_free(inputs->setup_directory);
    g_strfreev(inputs->psql_files);
    g_strfreev(inputs->server_files);
    g_strfreev(inputs->search_directories);
    g_strfreev(inputs->variables);
    g_strfreev(inputs->scanned_files);
    g_free(inputs);
}
