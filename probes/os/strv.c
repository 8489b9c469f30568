#include "probes/os/strv.h"

#include <stdlib.h>
#include <string.h>

constexpr int MAX_SHELL_BYTES = 16384;

guint
strv_count(char *const *strv)
{
    return strv ? g_strv_length((char **) strv) : 0;
}

void
strv_add(char ***strv, const char *word)
{
    guint count = strv_count(*strv);
    *strv = g_renew(char *, *strv, count + 2);
    (*strv)[count] = g_strdup(word);
    (*strv)[count + 1] = NULL;
}

void
strv_addf(char ***strv, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *word = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    strv_add(strv, word);
}

void
strv_extend(char ***strv, char *const *more)
{
    strv_foreach (word, more)
        strv_add(strv, *word);
}

char **
strv_concat(char *const *first, char *const *second)
{
    char **strv = g_strdupv((char **) first);
    strv_extend(&strv, second);
    return strv;
}

bool
strv_contains(char *const *strv, const char *word)
{
    return strv && word && g_strv_contains((const char *const *) strv, word);
}

char *
strv_join(const char *separator, char *const *strv)
{
    return strv ? g_strjoinv(separator, (char **) strv) : g_strdup("");
}

const char *
strv_find_prefix(char *const *strv, const char *prefix)
{
    const char *found = NULL;
    strv_foreach (word, strv)
        if (g_str_has_prefix(*word, prefix))
            found = *word;
    return found;
}

const char *
string_intern(const char *word)
{
    static GStringChunk *known;
    if (known == NULL)
        known = g_string_chunk_new(4096);
    return g_string_chunk_insert_const(known, word);
}

char **
strv_split(const char *text)
{
    char **strv = g_strsplit_set(text ? text : "", " \t\r\n", -1);
    char **kept = strv;
    for (char **word = strv; *word; word++) {
        if (**word)
            *kept++ = *word;
        else
            g_free(*word);
    }
    *kept = NULL;
    return strv;
}

static bool
has_control_character(const char *word)
{
    while (*word && !g_ascii_iscntrl(*word))
        word++;
    return *word != '\0';
}

bool
strv_parse_shell(const char *text, const char *what, char ***strv, GError **error)
{
    if (strlen(text) > MAX_SHELL_BYTES)
        return fail_usage(error, "%s is longer than %d bytes", what, MAX_SHELL_BYTES);
    if (!g_utf8_validate(text, -1, NULL))
        return fail_usage(error, "%s is not UTF-8", what);

    g_autofree char *trimmed = g_strstrip(g_strdelimit(g_strdup(text), "\r", ' '));
    g_autoptr(GError) cause = NULL;
    g_auto(GStrv) parsed = NULL;
    if (*trimmed && !g_shell_parse_argv(trimmed, NULL, &parsed, &cause))
        return fail_usage(error, "cannot split %s into words" DETAIL "%s", what, cause->message);
    strv_foreach (word, parsed)
        if (has_control_character(*word))
            return fail_usage(error, "%s has a control character inside a word", what);
    *strv = g_steal_pointer(&parsed);
    return true;
}

bool
shell_word_is_plain(const char *word)
{
    return *word && !word[strspn(word, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_-+=.,/:")];
}

char *
shell_quote_word(const char *word)
{
    return shell_word_is_plain(word) ? g_strdup(word) : g_shell_quote(word);
}

char *
strv_quote_shell(char *const *strv)
{
    g_auto(GStrv) quoted = NULL;
    strv_foreach (word, strv) {
        g_autofree char *one = shell_quote_word(*word);
        strv_add(&quoted, one);
    }
    return strv_join(" ", quoted);
}

char *
strv_quote_make(char *const *strv)
{
    g_autofree char *line = strv_quote_shell(strv);
    GString *escaped = g_string_new(line);
    g_string_replace(escaped, "$", "$$", 0);
    return g_string_free(escaped, false);
}

static int
compare_strings(const void *a, const void *b)
{
    return strcmp(*(char *const *) a, *(char *const *) b);
}

void
strv_sort(char **strv)
{
    if (strv)
        qsort(strv, strv_count(strv), sizeof *strv, compare_strings);
}

void
set_add(char ***set, const char *members)
{
    g_auto(GStrv) strv = strv_split(members);
    strv_foreach (word, strv)
        if (!strv_contains(*set, *word))
            strv_add(set, *word);
    strv_sort(*set);
}

bool
set_has_all(char *const *set, const char *members)
{
    g_auto(GStrv) required = strv_split(members);
    strv_foreach (word, required)
        if (!strv_contains(set, *word))
            return false;
    return true;
}

static char **
set_filter(char *const *set, char *const *other, bool keep_shared)
{
    g_autoptr(GHashTable) others = g_hash_table_new(g_str_hash, g_str_equal);
    strv_foreach (word, other)
        g_hash_table_add(others, *word);
    char **result = NULL;
    guint count = 0;
    strv_foreach (word, set) {
        if ((bool) g_hash_table_contains(others, *word) != keep_shared)
            continue;
        result = result ? result : g_new0(char *, strv_count(set) + 1);
        result[count++] = g_strdup(*word);
    }
    return result;
}

char **
set_intersect(char *const *set, char *const *other)
{
    return set_filter(set, other, true);
}

char **
set_subtract(char *const *set, char *const *other)
{
    return set_filter(set, other, false);
}

bool
strv_check_known(const char *kind, char *const *names, char *const *known, GError **error)
{
    g_auto(GStrv) unknown = set_subtract(names, known);
    g_autofree char *list = strv_join(", ", known);
    return unknown == NULL || fail_usage(error, "there is no %s \"%s\"" HINT "Choose from %s.",
                                         kind, unknown[0], list);
}

bool
versions_agree(const char *one, const char *other, int n_parts)
{
    for (char *a = (char *) one, *b = (char *) other; n_parts-- > 0; a += *a == '.', b += *b == '.')
        if (g_ascii_strtoull(a, &a, 10) != g_ascii_strtoull(b, &b, 10))
            return false;
    return true;
}
