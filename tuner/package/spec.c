#include "tuner/package/spec.h"

#include <string.h>

#include "tuner/package/block.h"

/* Real specs have up to 3,100 lines, 5 deep.  The limits bound the time and the recursion. */
constexpr int MAX_LINES = 200000;
constexpr int MAX_DEPTH = 100;

static SpecLineKind
kind_of(const char *line)
{
    const char *start = line + strspn(line, " \t");
    if (*start != '%')
        return SPEC_PLAIN;
    g_autofree char *word = g_ascii_strdown(
        start + 1, (gssize) strspn(start + 1, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_"));
    if (strv_contains(STRV("if", "ifarch", "ifnarch", "ifos", "ifnos"), word))
        return SPEC_IF;
    if (strv_contains(STRV("else", "elif", "elifarch", "elifos"), word))
        return SPEC_ELSE;
    if (g_str_equal(word, "endif"))
        return SPEC_ENDIF;
    char **headings = STRV("package", "description", "sourcelist", "patchlist", "prep",
                           "generate_buildrequires", "conf", "build", "install", "check", "clean",
                           "pre", "post", "preun", "postun", "pretrans", "posttrans", "preuntrans",
                           "postuntrans", "verifyscript", "files", "changelog", "end");
    bool is_heading = strv_contains(headings, word) || g_str_has_prefix(word, "trigger") ||
                      g_str_has_prefix(word, "filetrigger") ||
                      g_str_has_prefix(word, "transfiletrigger");
    return is_heading && start == line ? SPEC_HEADING : SPEC_PLAIN;
}

/* A definition runs on through a backslash or an open brace. */
static void
classify_line(Spec *spec)
{
    bool continued = false;
    for (int i = 0, braces = 0; i < spec->count; i++) {
        g_autofree char *text = g_strstrip(g_strdup(spec->lines[i].text));
        spec->lines[i].kind = continued ? SPEC_IN_MACRO : kind_of(spec->lines[i].text);
        if (!continued && !g_str_has_prefix(text, "%define") && !g_str_has_prefix(text, "%global"))
            continue;
        for (const char *at = text; *at; at++)
            if (*at == '{' && (braces > 0 || (at > text && at[-1] == '%')))
                braces++;
            else if (*at == '}' && braces > 0)
                braces--;
        continued = braces > 0 || g_str_has_suffix(text, "\\");
    }
}

static const char *
narrow_condition(const char *condition, const char *directive)
{
    g_auto(GStrv) strv = strv_split(directive);
    strv_add(&strv, condition ? condition : "");
    g_autofree char *text = strv_join(" ", strv);
    g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, text, -1);
    return string_intern(digest);
}

static bool
find_conditions(Spec *spec, GError **error)
{
    int open[MAX_DEPTH] = {}; /* the lines of the %ifs around this one */
    for (SpecLine *line = spec->lines; line->text; line++) {
        SpecLine *next = line + 1;
        if ((line->kind == SPEC_ELSE || line->kind == SPEC_ENDIF) && line->depth == 0)
            return fail(error, "line %d has no %%if", line->number);
        if (line->kind == SPEC_IF && line->depth == MAX_DEPTH)
            return fail(error, "line %d is inside more than %d %%if", line->number, MAX_DEPTH);
        if (line->kind == SPEC_IF)
            open[line->depth] = (int) (line - spec->lines);
        next->depth = line->depth + (line->kind == SPEC_IF) - (line->kind == SPEC_ENDIF);
        next->condition = line->condition;
        if (line->kind == SPEC_ENDIF)
            next->condition = spec->lines[open[next->depth]].condition;
        else if (line->kind == SPEC_IF || line->kind == SPEC_ELSE)
            next->condition = narrow_condition(line->condition, line->text);
        if (next->text == NULL && next->depth > 0)
            return fail(error, "the %%if on line %d has no %%endif", spec->lines[open[0]].number);
    }
    return true;
}

/* Lines that follow a %pre of ours are part of it, and would fall into the section before. */
static bool
check_not_continued(char *const *lines, int block, int end, GError **error)
{
    if (lines[block + 1] == NULL || kind_of(lines[block + 1]) != SPEC_HEADING)
        return true;
    while (lines[end] && strchr("#", lines[end][strspn(lines[end], " \t\r")]))
        end++;
    return lines[end] == NULL || kind_of(lines[end]) != SPEC_PLAIN ||
           fail(error,
                "line %d continues a %%pre that this run replaces" HINT
                "Move the \"%.80s\" line above the \"" BLOCK_BEGIN "\" line.",
                end + 1, lines[block + 1]);
}

bool
spec_parse(Spec *spec, const char *text, GError **error)
{
    g_auto(GStrv) pieces = g_strsplit(text, SPEC_RELEASE_SUFFIX, -1);
    g_autofree char *unsuffixed = strv_join("", pieces);
    g_auto(GStrv) lines = g_strsplit(unsuffixed, "\n", MAX_LINES + 2);
    int count = (int) strv_count(lines);
    count -= count > 0 && *lines[count - 1] == '\0';
    if (count > MAX_LINES)
        return fail(error, "it has more than %d lines", MAX_LINES);
    spec->lines = g_new0(SpecLine, count + 1);
    spec->count = 0;
    for (int i = 0; i < count;) {
        int end = block_skip(lines, i, error);
        if (end < 0 || (end > i && !(block_check_unedited(lines, i, end, error) &&
                                     check_not_continued(lines, i, end, error))))
            return false;
        if (end == i)
            spec->lines[spec->count++] = (SpecLine){ .text = g_strdup(lines[i]), .number = i + 1 };
        i = MAX(end, i + 1);
    }
    classify_line(spec);
    return find_conditions(spec, error);
}

int
spec_find(const Spec *spec, int from, int to, const char *pattern)
{
    g_autofree char *anchored = g_strdup_printf("\\A[ \t]*(?:%s)", pattern);
    g_autoptr(GRegex) regex = g_regex_new(anchored, G_REGEX_RAW | G_REGEX_CASELESS, 0, NULL);
    for (int i = from; i < to; i++)
        if (spec->lines[i].kind != SPEC_IN_MACRO &&
            g_regex_match(regex, spec->lines[i].text, 0, NULL))
            return i;
    return -1;
}

int
spec_next_heading(const Spec *spec, int from)
{
    while (from < spec->count && spec->lines[from].kind != SPEC_HEADING)
        from++;
    return from;
}

bool
spec_check_plain(const Spec *spec, int line, const char *what, GError **error)
{
    if (line < 0)
        return fail(error, "it has no %s", what);
    return spec->lines[line].depth == 0 ||
           fail(error, "its %s, on line %d, is inside an %%if", what, spec->lines[line].number);
}

bool
spec_insert(Spec *spec, int line, const char *template, json_t *more, GError **error)
{
    g_autofree char *text = package_render(template, spec->values, more, error);
    if (text == NULL)
        return false;
    g_autofree char *earlier = spec->lines[line].before;
    spec->lines[line].before =
        g_strconcat(earlier ? earlier : "", BLOCK_BEGIN "\n", text, BLOCK_END "\n", NULL);
    return true;
}

char *
spec_text(const Spec *spec)
{
    GString *text = g_string_new(NULL);
    for (int i = 0; i <= spec->count; i++) {
        g_string_append(text, spec->lines[i].before ? spec->lines[i].before : "");
        if (i < spec->count)
            g_string_append_printf(text, "%s\n", spec->lines[i].text);
    }
    return g_string_free(text, false);
}

void
spec_clear(Spec *spec)
{
    for (int i = 0; spec->lines && i <= spec->count; i++) {
        g_free(spec->lines[i].text);
        g_free(spec->lines[i].before);
    }
    g_free(spec->lines);
}
