#include "tuner/cli/command_line.h"

#include <string.h>

/* One of PostgreSQL's own settings, with a number or a list of words. */
#define PUBLIC_ASSIGNMENT "^\\w+=[\\w.,-]*$"

/* The directories of a path, unless it is one of the system's. */
#define PRIVATE_DIRECTORIES                                                                        \
    "(?:^|(?<=[= ]|-[IL]))(?!/usr/|/opt/)(?:[^/= -][^/=]*)?/(?:[^=]*/)?(?=[^/])"

/* A --load command, a variable or a setting may hold a password, so the user fills it in again. */
static char *
redact_value(const char *option, const char *value)
{
    if (g_str_equal(option, "--load"))
        return g_strdup("COMMAND");
    bool is_secret = strv_contains(STRV("-D", "--define"), option) ||
                     (g_str_equal(option, "--set") &&
                      !g_regex_match_simple(PUBLIC_ASSIGNMENT, value, G_REGEX_RAW, 0));
    return is_secret ? g_strdup_printf("%.*s=VALUE", (int) strcspn(value, "="), value) : NULL;
}

/* `omitted_option` may be NULL. */
static char **
list_redacted_arguments(const Invocation *call, const char *omitted_option)
{
    char **kept = NULL;
    for (char **word = call->arguments; *word; word++) {
        if (g_str_equal(*word, "--")) {
            strv_extend(&kept, word);
            break;
        }
        const char *equals = strchr(*word, '='), *value = equals ? equals + 1 : word[1];
        g_autofree char *name = g_strndup(*word, strcspn(*word, "="));
        g_autofree char *redacted = value ? redact_value(name, value) : NULL;
        if (redacted)
            strv_extend(&kept, STRV(name, redacted));
        if (!redacted && g_strcmp0(name, omitted_option) != 0)
            strv_add(&kept, *word);
        else if (!equals && word[1])
            word++;
    }
    return kept;
}

json_t *
command_line_format_again(const Invocation *call, const json_t *result)
{
    g_auto(GStrv) replacement = strv_split(json_text_at(result, "blocked.options"));
    g_auto(GStrv) arguments = list_redacted_arguments(call, replacement[0]);
    g_auto(GStrv) argv = strv_concat(STRV((char *) call->self), arguments);
    return json_joined(argv);
}

json_t *
command_line_format_public(const Invocation *call)
{
    g_autoptr(GRegex) directories = g_regex_new(PRIVATE_DIRECTORIES, G_REGEX_RAW, 0, NULL);
    g_auto(GStrv) arguments = list_redacted_arguments(call, NULL);
    g_auto(GStrv) argv = strv_concat(STRV("pg_spintune"), NULL);
    strv_foreach (argument, arguments) {
        g_autofree char *shortened =
            g_regex_replace_literal(directories, *argument, -1, 0, "", 0, NULL);
        if (!g_str_equal(*argument, "--json") && !g_str_equal(*argument, "--markdown"))
            strv_add(&argv, shortened);
    }
    return json_joined(argv);
}
