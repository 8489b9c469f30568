#include "probes/os/text.h"

#include <glib.h>
#include <string.h>

char *
text_next_line(char **rest)
{
    return *rest && **rest ? strsep(rest, "\n") : NULL;
}

double
text_find_number(const char *text, const char *before)
{
    g_autofree char *pattern = g_strconcat(before, "\\K\\d{1,9}(\\.\\d+)?", NULL);
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    g_autofree char *digits =
        g_regex_match(regex, text, 0, &match) ? g_match_info_fetch(match, 0) : NULL;
    return digits ? g_ascii_strtod(digits, NULL) : -1;
}
