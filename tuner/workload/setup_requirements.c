#include "tuner/workload/setup_requirements.h"

#include <string.h>

#define TOKENS                                                                                     \
    "--|/\\*|\\*/|\\$(?:[a-z_]\\w*)?\\$|^\\s*\\\\(?:if|endif)\\b|'[^']*'|"                         \
    "\\bCREATE\\s+EXTENSION\\s+(?:IF\\s+NOT\\s+EXISTS\\s+)?(?!IF\\b)(\"[^\"]+\"|\\w+)"

static void
add_extension(SetupRequirements *requirements, const char *identifier)
{
    g_autofree char *name = *identifier == '"' ? g_strndup(identifier + 1, strlen(identifier) - 2)
                                               : g_ascii_strdown(identifier, -1);
    requirements->features |= features_find_for_extension(name);
    if (!requirements->is_in_dollar_quote && requirements->conditional_depth == 0 &&
        !strv_contains(requirements->extensions, name))
        strv_add(&requirements->extensions, name);
}

void
setup_requirements_scan_line(SetupRequirements *requirements, const char *line)
{
    static GRegex *tokens;
    if (tokens == NULL)
        tokens = g_regex_new(TOKENS, G_REGEX_RAW | G_REGEX_CASELESS | G_REGEX_OPTIMIZE, 0, NULL);
    const char *comment = strstr(line, "--");
    g_autofree char *code = comment ? g_strndup(line, (gsize) (comment - line)) : NULL;
    if (!requirements->is_in_comment)
        requirements->features |= features_find_in_sql(code ? code : line);

    g_autoptr(GMatchInfo) match = NULL;
    for (g_regex_match(tokens, line, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        g_auto(GStrv) fields = g_match_info_fetch_all(match);
        const char *token = g_strchug(fields[0]);
        if (requirements->is_in_comment)
            requirements->is_in_comment = !g_str_equal(token, "*/");
        else if (g_str_equal(token, "--"))
            return;
        else if (g_str_equal(token, "/*"))
            requirements->is_in_comment = !requirements->is_in_dollar_quote;
        else if (*token == '$')
            requirements->is_in_dollar_quote = !requirements->is_in_dollar_quote;
        else if (*token == '\\')
            requirements->conditional_depth += g_str_equal(token, "\\if") ? 1 : -1;
        else if (fields[1])
            add_extension(requirements, fields[1]);
    }
}
