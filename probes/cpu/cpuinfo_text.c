#include "probes/cpu/cpuinfo_text.h"

#include <string.h>

#include "probes/os/files.h"
#include "probes/os/text.h"

/* Today's longest list of features has about 2,000 bytes, and CPUID's brand string has 48. */
constexpr int MAX_LINE_BYTES = 8192;
constexpr int MAX_NAME_BYTES = 200;

#define NO_BREAK_SPACE "\xc2\xa0"

/* A terminal's log keeps the codes for colour and bold type. */
static void
drop_colours(char *text)
{
    char *to = text;
    for (const char *from = text; *from; from++) {
        if (from[0] == '\033' && from[1] == '[') {
            const char *end = from + 2 + strspn(from + 2, G_CSET_DIGITS ";?");
            if (g_ascii_isalpha(*end)) {
                from = end;
                continue;
            }
        }
        *to++ = *from;
    }
    *to = '\0';
}

/* Makes every kind of space a plain one. */
static void
flatten_spaces(char *text)
{
    char *to = text;
    for (const char *from = text; *from; from++) {
        bool no_break = strncmp(from, NO_BREAK_SPACE, strlen(NO_BREAK_SPACE)) == 0;
        from += no_break;
        *to++ = (char) (no_break || g_ascii_isspace(*from) ? ' ' : *from);
    }
    *to = '\0';
}

static char *
squeeze_spaces(char *text)
{
    char *to = text;
    for (const char *from = text; *from; from++)
        if (*from != ' ' || (to > text && to[-1] != ' '))
            *to++ = *from;
    *to = '\0';
    return g_strchomp(text);
}

/* Mail quotes with ">", and chats put backticks on the same line as the text. */
static CpuinfoLine
split_line(char *text, int number)
{
    drop_colours(text);
    flatten_spaces(text);
    char *start = text + strspn(text, " >"), *end = start + strlen(g_strchomp(start));
    if (start[strspn(start, "`")] && (*start != '`' || strchr(start, ':'))) {
        start += strspn(start, "`");
        while (end[-1] == '`')
            *--end = '\0';
    }
    char *colon = strchr(start, ':');
    char *value = colon ? colon + 1 + strspn(colon + 1, " ") : start;
    if (colon)
        *colon = '\0';
    return (CpuinfoLine){ number, colon ? squeeze_spaces(start) : NULL, squeeze_spaces(value),
                          (guint) (value - text), (guint) (end - text) };
}

GArray *
cpuinfo_split_lines(char *text, GError **error)
{
    g_autoptr(GArray) lines = g_array_new(false, false, sizeof(CpuinfoLine));
    int number = 1;
    for (char *rest = text, *next; (next = text_next_line(&rest)); number++) {
        if (strlen(next) > MAX_LINE_BYTES)
            return fail_null(error, "line %d is longer than %d bytes", number, MAX_LINE_BYTES);
        CpuinfoLine line = split_line(next, number);
        if (line.key || *line.value)
            g_array_append_val(lines, line);
    }
    return g_steal_pointer(&lines);
}

bool
cpuinfo_line_has_key(const CpuinfoLine *line, const char *key)
{
    return g_strcmp0(line->key, key) == 0;
}

bool
cpuinfo_line_lists_features(const CpuinfoLine *line, const char *key)
{
    if (!cpuinfo_line_has_key(line, key))
        return false;
    /* Every list has one of these near its start; the last is that of 32-bit Arm. */
    g_autofree char *padded = g_strconcat(" ", line->value, " ", NULL);
    strv_foreach (mark, STRV(" fp ", " asimd ", " fpu ", " sse2 ", " vfp "))
        if (strstr(padded, *mark))
            return true;
    return false;
}

bool
cpuinfo_line_is_names(const CpuinfoLine *line)
{
    return line->key == NULL && !line->value[strspn(line->value, G_CSET_a_2_z G_CSET_DIGITS "_ ")];
}

bool
cpuinfo_parse_number(const char *value, guint max, guint *number, GError **error)
{
    bool hex = g_str_has_prefix(value, "0x");
    guint64 parsed;
    if (!g_ascii_string_to_unsigned(value + (hex ? 2 : 0), hex ? 16 : 10, 0, max, &parsed, NULL))
        return fail(error, "\"%.40s\" is not a number from 0 to %u", value, max);
    *number = (guint) parsed;
    return true;
}

guint
cpuinfo_parse_x86_vendor(const char *vendor_id)
{
    return g_str_equal(vendor_id, "GenuineIntel")   ? VENDOR_INTEL
           : g_str_equal(vendor_id, "AuthenticAMD") ? VENDOR_AMD
           : g_str_equal(vendor_id, "HygonGenuine") ? VENDOR_HYGON
                                                    : VENDOR_OTHER;
}

bool
cpuinfo_set_name(char **field, const char *value, GError **error)
{
    if (strlen(value) > MAX_NAME_BYTES)
        return fail(error, "a name is longer than %d bytes", MAX_NAME_BYTES);
    if (*field == NULL && *value)
        *field = g_utf8_make_valid(value, -1);
    return true;
}

bool
cpuinfo_add_features(Cpu *cpu, const char *list, bool first, GError **error)
{
    g_auto(GStrv) listed = strv_split(list);
    if (strv_count(listed) > CPU_MAX_FEATURES)
        return fail(error, "there are more than %d features", CPU_MAX_FEATURES);
    strv_foreach (name, listed)
        if (!shell_word_is_plain(*name) || strpbrk(*name, ".,:"))
            return fail(error, "\"%.40s\" is not the name of a feature", *name);
    if (first)
        set_add(&cpu->features, list);
    g_auto(GStrv) before = cpu->features;
    cpu->features = set_intersect(before, listed);
    return true;
}
