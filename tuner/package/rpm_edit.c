/*
 * rpm_edit.c - the edits to a spec file.
 */
#include <string.h>

#include "tuner/package/spec.h"
#include "tuner/source/release.h"

#define END_OF_WORD "(\\s|$)"
#define CODE "[^#]*" /* what may come before a command on its line */

/* A version below PostgreSQL's first is a fork's own numbering, and says nothing. */
constexpr int FIRST_MAJOR = 6;
constexpr int OLDEST_SUPPORTED_MAJOR = 13;
constexpr int MAX_MACRO_STEPS = 8; /* a macro may be defined as itself */

static int
find_heading(const Spec *spec, int from, const char *name)
{
    g_autofree char *pattern = g_strconcat(name, END_OF_WORD, NULL);
    int line = spec_find(spec, from, spec->count, pattern);
    while (line >= 0 && spec->lines[line].kind != SPEC_HEADING)
        line = spec_find(spec, line + 1, spec->count, pattern);
    return line;
}

/* The number that a value begins with, through macros that have one definition; or 0. */
static int
leading_number(const Spec *spec, const char *value)
{
    for (int step = 0; step < MAX_MACRO_STEPS; step++) {
        value += strspn(value, " \t");
        if (*value != '%')
            return (int) MIN(g_ascii_strtoull(value, NULL, 10), G_MAXINT);
        value += strspn(value, "%{?");
        g_autofree char *name =
            g_strndup(value, strspn(value, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_"));
        g_autofree char *pattern =
            g_strdup_printf("(%%\\{!\\?\\w+:\\s*)?%%(global|define)\\s+(?-i)%s\\s", name);
        int line = spec_find(spec, 0, spec->count, pattern);
        if (line < 0 || spec_find(spec, line + 1, spec->count, pattern) >= 0)
            return 0;
        const char *text = spec->lines[line].text, *global = strcasestr(text, "%global");
        value = (global ? global : strcasestr(text, "%define")) + strlen("%global");
        value = strstr(value, name) + strlen(name);
    }
    return 0;
}

/* The source is not at hand to try the patch on.  Of several Version lines, one new one will do. */
static bool
check_version(const Spec *spec, GError **error)
{
    int end = spec_next_heading(spec, 0), major = 0;
    for (int i = 0; (i = spec_find(spec, i, end, "Version\\s*:")) >= 0; i++) {
        major = leading_number(spec, strchr(spec->lines[i].text, ':') + 1);
        if (major < FIRST_MAJOR || major >= OLDEST_SUPPORTED_MAJOR)
            return true;
    }
    return major == 0 ||
           fail(error, "it is for release %d of PostgreSQL, and %d or later is needed", major,
                OLDEST_SUPPORTED_MAJOR);
}

/* A minor version that cannot be read counts as 0, as the flag does no harm to later ones. */
static const char *
find_standard_flag(const Spec *spec)
{
    const char *flag = NULL;
    int end = spec_next_heading(spec, 0);
    for (int i = 0; !flag && (i = spec_find(spec, i, end, "Version\\s*:")) >= 0; i++) {
        const char *value = strchr(spec->lines[i].text, ':') + 1, *dot = strchr(value, '.');
        g_autofree char *release = g_strdup_printf("%d.%d", leading_number(spec, value),
                                                   dot ? leading_number(spec, dot + 1) : 0);
        flag = release_get_standard_flag(release, NULL);
    }
    return flag;
}

/* Returns how many Release lines there are from this line to the next heading. */
static int
suffix_releases(Spec *spec, int from)
{
    int count = 0, end = spec_next_heading(spec, from);
    for (int i = from; (i = spec_find(spec, i, end, "Release\\s*:")) >= 0; i++, count++) {
        g_autofree char *line = spec->lines[i].text, *value = g_strchomp(g_strdup(line));
        spec->lines[i].text = g_strconcat(value, SPEC_RELEASE_SUFFIX, line + strlen(value), NULL);
    }
    return count;
}

static bool
edit_preamble(Spec *spec, GError **error)
{
    if (find_heading(spec, 0, "%description") < 0)
        return fail(error, "it has no %%description");
    if (spec_find(spec, 0, spec->count, "Patch0*" PACKAGE_PATCH_NUMBER "\\s*:") >= 0)
        return fail(error, "it already has a Patch" PACKAGE_PATCH_NUMBER);
    if (spec->values->has_script &&
        spec_find(spec, 0, spec->count, "Source0*" PACKAGE_PATCH_NUMBER "\\s*:") >= 0)
        return fail(error, "it already has a Source" PACKAGE_PATCH_NUMBER);
    if (suffix_releases(spec, 0) == 0)
        return fail(error, "it has no Release line");
    for (int i = 0; (i = find_heading(spec, i, "%package")) >= 0; i++)
        suffix_releases(spec, i + 1);

    /* The first heading may be inside an %if, and the patch is needed either way. */
    int end = spec_next_heading(spec, 0);
    while (spec->lines[end].depth > 0)
        end--;
    return spec_insert(spec, 0, "spec_top", NULL, error) &&
           spec_insert(spec, end, "spec_patch", NULL, error);
}

static bool
check_automatic(const Spec *spec, int line, int setup, GError **error)
{
    if (spec_find(spec, line, line + 1, ".*\\s-p\\s*1" END_OF_WORD) < 0)
        return fail(error, "line %d applies every patch, but not with -p1",
                    spec->lines[line].number);
    if (spec_find(spec, setup, setup + 1, "%autosetup.*\\s(?-i)-S\\s*(?!patch|gendiff)\\w") >= 0)
        return fail(error,
                    "line %d applies patches with -S, and ours needs the patch program" HINT
                    "Leave out -S.",
                    spec->lines[setup].number);
    return spec_check_plain(spec, line, "%autopatch", error);
}

static bool
is_continued(const SpecLine *line)
{
    return line->kind == SPEC_ENDIF || line[1].depth > 0 ||
           g_regex_match_simple("\\\\\r?$", line->text, G_REGEX_RAW, 0);
}

static bool
edit_prep(Spec *spec, GError **error)
{
    int prep = find_heading(spec, 0, "%prep");
    if (!spec_check_plain(spec, prep, "%prep", error))
        return false;
    int end = spec_next_heading(spec, prep + 1);
    int setup = spec_find(spec, prep, end, "%(auto)?setup" END_OF_WORD);
    if (!spec_check_plain(spec, setup, "%setup or %autosetup", error))
        return false;

    /* -N turns %autosetup's patching off.  -M, or a list of numbers, keeps %autopatch from ours. */
    int automatic = spec_find(spec, setup, end,
                              "(?-i)%autosetup(?!.*\\s-N)" END_OF_WORD
                              "|%autopatch(?!.*\\s-M|.*(?<!-[pm])\\s\\d)" END_OF_WORD);
    if (automatic >= 0)
        return check_automatic(spec, automatic, setup, error);

    while (setup + 1 < end && is_continued(&spec->lines[setup]))
        setup++;
    return spec_check_plain(spec, setup + 1, "%setup's last line", error) &&
           spec_insert(spec, setup + 1, "spec_prep", NULL, error);
}

static bool
edit_build(Spec *spec, GError **error)
{
    int build = find_heading(spec, 0, "%build");
    if (!spec_check_plain(spec, build, "%build", error))
        return false;
    int end = spec_next_heading(spec, build + 1);
    if (spec_find(spec, build, end, CODE "(\\./configure|%\\{?configure)") < 0)
        return fail(error, "its %%build does not run configure");
    int line = spec_find(spec, build, end, CODE "(%\\{?meson\\b|meson setup)");
    if (line >= 0)
        return fail(error, "line %d builds with Meson, which the profile's flags would not reach",
                    spec->lines[line].number);
    line = spec_find(spec, build, end, "(?!.*%\\{?release)" CODE "--with-extra-version");
    if (line >= 0)
        return fail(error,
                    "line %d sets --with-extra-version without the release, so the profile's id "
                    "would not show",
                    spec->lines[line].number);
    json_t *more = json_pack("{ss?}", "standard_flag", find_standard_flag(spec));
    return spec_insert(spec, build + 1, "spec_build", more, error) &&
           (!spec->values->pgo || spec_add_training(spec, build, error));
}

/* What follows a heading's first word, such as "server" or "-n pg-server". */
static char *
heading_arguments(const Spec *spec, int line)
{
    g_auto(GStrv) strv = strv_split(spec->lines[line].text);
    return strv_join(" ", strv + 1);
}

/* The first such heading for this package, or -1. */
static int
find_section(const Spec *spec, const char *heading, const char *package)
{
    int line = 0;
    for (; (line = find_heading(spec, line, heading)) >= 0; line++) {
        g_autofree char *arguments = heading_arguments(spec, line);
        if (g_str_equal(arguments, package))
            break;
    }
    return line;
}

/* A %pre that may be the server's, under another spelling or another interpreter. */
static bool
check_other_scripts(const Spec *spec, const char *server, GError **error)
{
    int line =
        spec_find(spec, 0, spec->count,
                  *server ? "%pre\\s.*server" END_OF_WORD
                          : "%pre(\\s+-[pf]\\s*\\S+|\\s+-[eq]|\\s+-n\\s*%\\{?name\\}?)+\\s*$");
    return line < 0 ||
           fail(error, "the %%pre on line %d is not a plain shell script for the server",
                spec->lines[line].number);
}

/*
 * A new package's %pre runs before anything of the old one's, so a refusal stops no cluster.
 * It must exist whenever the server's package does, which is under `condition`.
 */
static bool
add_guard(Spec *spec, const char *server, const char *condition, GError **error)
{
    int line = find_section(spec, "%pre", server);
    g_autoptr(json_t) more =
        json_pack("{sb so}", "new_section", line < 0, "server", json_text(server));
    if (line >= 0)
        return (spec->lines[line].condition == condition ||
                spec_check_plain(spec, line, "%pre for the server", error)) &&
               spec_insert(spec, line + 1, "spec_guard", json_incref(more), error);
    if (!check_other_scripts(spec, server, error))
        return false;

    line = condition ? find_section(spec, "%description", server)
                     : find_heading(spec, 0, "%changelog");
    line = line < 0 ? spec->count : line;
    if (spec->lines[line].condition != condition)
        return fail(error, "its server's package and its %s are not inside the same %%if",
                    condition ? "%description" : "%changelog");
    return spec_insert(spec, line, "spec_guard", json_incref(more), error);
}

/* The server is the first package whose name ends so, or else the main one. */
static bool
edit_server(Spec *spec, GError **error)
{
    const char *pattern = "%package\\s(.*[-\\s])?server\\s*$";
    int package = spec_find(spec, 0, spec->count, pattern);
    g_autofree char *server = package < 0 ? g_strdup("") : heading_arguments(spec, package);
    const char *condition = package < 0 ? NULL : spec->lines[package].condition;
    if (condition && spec_find(spec, package + 1, spec->count, pattern) >= 0)
        return fail(error, "an %%if chooses between packages for the server, from line %d",
                    spec->lines[package].number);
    int description = find_section(spec, "%description", server);
    return add_guard(spec, server, condition, error) &&
           (!spec->values->picked || description < 0 ||
            spec_insert(spec, description + 1, "spec_picked", NULL, error));
}

char *
rpm_edit_spec(const char *text, const PackageValues *values, GError **error)
{
    g_auto(Spec) spec = { .values = values };
    if (!spec_parse(&spec, text, error) || !check_version(&spec, error) ||
        !edit_preamble(&spec, error) || !edit_prep(&spec, error) || !edit_build(&spec, error) ||
        !edit_server(&spec, error))
        return NULL;
    return spec_text(&spec);
}

int
rpm_find_major(const char *text)
{
    g_auto(Spec) spec = {};
    if (!spec_parse(&spec, text, NULL))
        return 0;
    int end = spec_next_heading(&spec, 0), major = 0;
    for (int i = 0; (i = spec_find(&spec, i, end, "Version\\s*:")) >= 0; i++) {
        int number = leading_number(&spec, strchr(spec.lines[i].text, ':') + 1);
        if (number < FIRST_MAJOR || (major && number != major))
            return 0;
        major = number;
    }
    return major;
}
