#include "tuner/workload/scripts.h"

#include <string.h>

#include "probes/os/files.h"
#include "probes/os/text.h"

constexpr size_t MAX_SCRIPT_BYTES = 16 * MEGABYTE;

/* pgbench adds the weights up in an int. */
constexpr int MAX_WEIGHT = 1000000;

bool
script_read(Script *script, const char *argument, GError **error)
{
    const char *at = g_file_test(argument, G_FILE_TEST_EXISTS) ? NULL : strrchr(argument, '@');
    *script = (Script){ at ? g_strndup(argument, (size_t) (at - argument)) : g_strdup(argument),
                        .weight = -1 };
    gint64 weight = -1;
    if (at && !g_ascii_string_to_signed(at + 1, 10, 0, MAX_WEIGHT, &weight, NULL))
        return fail_usage(error,
                          "there is no file \"%s\", and \"%.40s\" is not a weight from 0 to %d",
                          argument, at + 1, MAX_WEIGHT);
    script->weight = (int) weight;
    script->text = file_read_text(script->path, MAX_SCRIPT_BYTES, error);
    return script->text && (script->text[strspn(script->text, " \t\n")] != '\0' ||
                            fail(error, "\"%s\" is empty", script->path));
}

void
script_clear(Script *script)
{
    g_free(script->path);
    g_free(script->text);
}

#define BLANK "\\s++|--[^\n]*+|/\\*.*?\\*/"
#define QUOTED                                                                                     \
    "[eE]'(?:[^'\\\\]++|\\\\.)*+'|'[^']*+'|\"[^\"]*+\"|(\\$(?:[A-Za-z_]\\w*)?\\$).*?\\g{-1}"
#define META "\\\\(?:[^\n\\\\]++|\\\\.)*+"

/* SQL ends at a semicolon or a meta-command.  "\;" joins statements, and \gset belongs to its own.
 */
#define COMMAND                                                                                    \
    "(?:" BLANK "|;)*+\\K(?:" META "|(?:" BLANK "|" QUOTED                                         \
    "|\\\\[;:]|[^;\\\\])++(?:\\\\[ga]set[^\n]*+)?)"

int
script_command_line(const char *text, int command)
{
    g_autoptr(GRegex) regex =
        g_regex_new(COMMAND, G_REGEX_RAW | G_REGEX_DOTALL | G_REGEX_ANCHORED, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    g_regex_match(regex, text, 0, &match);
    while (command-- > 0 && g_match_info_matches(match))
        g_match_info_next(match, NULL);
    int start, line = 1;
    if (!g_match_info_matches(match) || !g_match_info_fetch_pos(match, 0, &start, NULL))
        return 0;
    for (int i = 0; i < start; i++)
        line += text[i] == '\n';
    return line;
}

/* pgbench gives a file and a line for an error of syntax, and only numbers for one at run time. */
char *
scripts_locate_error(const Script *scripts, char *const *copies, GError *error)
{
    int count = (int) strv_count(copies), line = 0;
    const char *aborted = strstr(error->message, "pgbench: error: client ");
    int index = aborted ? (int) text_find_number(aborted, "\\bscript ") : -1;
    int command = aborted ? (int) text_find_number(aborted, "\\bcommand ") : -1;
    if (index >= 0 && index < count && command >= 0)
        line = script_command_line(scripts[index].text, command);
    for (int i = 0; i < count; i++) {
        const char *named = strstr(error->message, copies[i]);
        if (named == NULL)
            continue;
        index = i;
        line = (int) text_find_number(named + strlen(copies[i]), "^:");
        g_auto(GStrv) parts = g_strsplit(error->message, copies[i], -1);
        g_autofree char *printable = g_strdelimit(g_strdup(scripts[i].path), "\n", ' ');
        g_free(error->message);
        error->message = g_strjoinv(printable, parts);
    }
    if (index < 0 || index >= count)
        return NULL;
    return line > 0 ? g_strdup_printf("line %d of \"%s\"", line, scripts[index].path)
                    : g_strdup_printf("\"%s\"", scripts[index].path);
}
