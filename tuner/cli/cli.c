#include "tuner/cli/cli.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "probes/os/files.h"
#include "probes/os/paths.h"
#include "probes/os/temp_directory.h"
#include "tuner/cli/lists.h"
#include "tuner/render/template.h"
#include "tuner/report/markdown.h"

static void
adopt_strings(Invocation *call, const GOptionEntry *entries)
{
    for (const GOptionEntry *entry = entries; entry->long_name; entry++) {
        if (entry->arg == G_OPTION_ARG_FILENAME_ARRAY)
            strv_foreach (word, *(char ***) entry->arg_data)
                g_ptr_array_add(call->option_strings, *word);
        if (entry->arg != G_OPTION_ARG_NONE)
            g_ptr_array_add(call->option_strings, *(void **) entry->arg_data);
    }
}

static bool
check_operands(const Invocation *call, GError **error)
{
    const Command *command = call->command;
    int count = (int) strv_count(call->operands);
    if (count > command->max_operands)
        return fail_usage(error, "\"%s\" is one argument too many",
                          call->operands[command->max_operands]);
    if (count < command->min_operands)
        return fail_usage(error, "an argument is missing" DETAIL "Usage: pg_spintune %s %s",
                          command->name, command->operands);
    return true;
}

bool
cli_parse(Invocation *call, const GOptionEntry *entries, GError **error)
{
    g_auto(GStrv) tool_arguments = NULL;
    strv_foreach (word, call->arguments) {
        if (call->passes_on && g_str_equal(*word, "--")) {
            call->passed_on = strv_concat(word + 1, NULL);
            break;
        }
        strv_add(&tool_arguments, *word);
    }

    const GOptionEntry common[] = {
        OPTION_FLAG("json", &call->json, "Print the result as JSON"),
        OPTION_LIST(G_OPTION_REMAINING, &call->operands, NULL, NULL),
        OPTIONS_END,
    };
    g_autofree char *name = g_strconcat("pg_spintune ", call->command->name, NULL);
    g_autofree char *example =
        g_strconcat("Example:\n  ", name, " ", call->command->example, "\n", NULL);
    g_set_prgname(name);
    g_autoptr(GOptionContext) context = g_option_context_new(call->command->operands);
    g_option_context_set_summary(context, call->command->summary);
    g_option_context_set_description(context, example);
    g_option_context_add_main_entries(context, entries, NULL);
    g_option_context_add_main_entries(context, common, NULL);

    /* GLib's own help would put a non-ASCII ellipsis through the C locale. */
    g_option_context_set_help_enabled(context, false);
    if (strv_contains(tool_arguments, "--help") || strv_contains(tool_arguments, "-h")) {
        g_autofree char *help = g_option_context_get_help(context, true, NULL);
        g_auto(GStrv) pieces = g_strsplit(help, "\xe2\x80\xa6", -1);
        g_autofree char *plain = strv_join("...", pieces);
        fputs(plain, stdout);
        exit(EXIT_SUCCESS);
    }

    g_autoptr(GError) cause = NULL;
    if (!g_option_context_parse_strv(context, &tool_arguments, &cause))
        return fail_usage(error, "%s" HINT "See \"%s --help\".", cause->message, name);
    adopt_strings(call, entries);
    return check_operands(call, error);
}

bool
cli_read_rules(const RuleOptions *options, Rules *rules, GError **error)
{
    *rules = RULES_DEFAULT;
    double gain = 100 * rules->min_gain, regression = 100 * rules->max_regression;
    double margin = 100 * rules->same_margin;
    if (!number_parse("--margin", options->margin, "%", 0, 50, &margin, error) ||
        !number_parse("--min-gain", options->min_gain, "%", 0, 10000, &gain, error) ||
        !number_parse("--max-regression", options->max_regression, "%", 0, 99, &regression,
                      error) ||
        !number_parse("--max-tail", options->max_tail, "x", 1, 1e6, &rules->max_tail, error))
        return false;
    rules->same_margin = margin / 100;
    rules->min_gain = gain / 100;
    rules->max_regression = regression / 100;
    return true;
}

bool
cli_check_markdown(const Invocation *call, bool is_requested, GError **error)
{
    return !(is_requested && call->json) ||
           fail_usage(error, "give --markdown or --json, not both");
}

void
cli_print_markdown(const json_t *result, const char *body)
{
    cli_progress_end();
    g_autofree char *document = markdown_add_heading(result, body);
    fputs(document, stdout);
}

void
cli_print(const Invocation *call, const json_t *result, const json_t *view, char *const *templates)
{
    cli_progress_end();
    if (call->json) {
        g_autofree char *text = json_format(result);
        fputs(text, stdout);
        return;
    }
    strv_foreach (name, templates) {
        g_autofree char *path = g_strdup_printf("tuner/report/templates/%s.txt.in", *name);
        g_autofree char *text = template_render(path, view ? view : result, ESCAPE_TERMINAL);
        fputs(text, stdout);
    }
}

json_t *
cli_quoted(const char *word)
{
    return word ? json_joined(STRV((char *) word)) : json_null();
}

/* Whether the existing file at the real path `output` is `input`, or lies inside it. */
static bool
replaces_input(const char *output, const char *input)
{
    struct stat output_status, input_status;
    g_autofree char *real_input = realpath(input, NULL);
    return real_input && stat(output, &output_status) == 0 &&
           stat(real_input, &input_status) == 0 &&
           (path_is_within(output, real_input) || (output_status.st_dev == input_status.st_dev &&
                                                   output_status.st_ino == input_status.st_ino));
}

bool
cli_resolve_output(const char *arguments, char *const *inputs, char **path, GError **error)
{
    *path = arguments ? file_resolve(arguments, error) : NULL;
    strv_foreach (input, *path ? inputs : NULL)
        if (replaces_input(*path, *input))
            return fail_usage(
                error,
                "the output \"%s\" would replace the input \"%s\"%s" HINT "Name another file.",
                arguments, *input, g_file_test(*input, G_FILE_TEST_IS_DIR) ? " in part" : "");
    g_autofree char *directory = *path ? g_path_get_dirname(*path) : NULL;
    g_autoptr(TempDirectory) trial = directory ? temp_directory_new(directory, error) : NULL;
    return arguments == NULL || trial != NULL;
}
