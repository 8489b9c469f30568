/*
 * debian_edit.c - the edits to debian/changelog, debian/control and debian/rules.
 */
#include <string.h>

#include "tuner/package/block.h"
#include "tuner/package/edit.h"
#include "tuner/source/release.h"

#define HEADING "\\A\\s*(postgresql-[0-9]+) \\(([0-9][-+.~:A-Za-z0-9]*)\\) ([-+.A-Za-z0-9 ]+);"
enum { HEADING_PACKAGE = 1, HEADING_VERSION, HEADING_DISTRIBUTION };

/* What we put in an entry's heading and in its text; an editor may have rewrapped the latter. */
#define GENERATED_SUFFIX "\\A\\s*\\S+ \\([^)\n]*\\+\\Kspin[0-9]+\\.[0-9a-f]{16}"
#define GENERATED_ITEM                                                                             \
    "(Tuned|Picked\\s+and\\s+unproven:\\s+built)\\s+by\\s+pg_spintune\\s+with\\s+profile\\s+"      \
    "[0-9a-f]{16}(,\\s+and\\s+built\\s+with\\s+LTO\\s+and\\s+PGO)?\\.?"

static bool
find_match(const char *pattern, const char *text, int *start, int *end)
{
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_RAW | G_REGEX_MULTILINE, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    return g_regex_match(regex, text, 0, &match) && g_match_info_fetch_pos(match, 0, start, end);
}

static char **
heading_fields(const char *changelog, GError **error)
{
    g_autoptr(GRegex) heading = g_regex_new(HEADING, G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    if (!g_regex_match(heading, changelog, 0, &match))
        return fail_null(error, "its first entry is not of a package named postgresql-MAJOR");
    return g_match_info_fetch_all(match);
}

bool
debian_read_heading(const char *changelog, char **package, char **version, GError **error)
{
    g_auto(GStrv) fields = heading_fields(changelog, error);
    if (fields && package)
        *package = g_strdup(fields[HEADING_PACKAGE]);
    if (fields && version)
        *version = g_strdup(fields[HEADING_VERSION]);
    return fields != NULL;
}

char *
debian_edit_changelog(const char *text, const PackageValues *values, GError **error)
{
    g_auto(GStrv) fields = heading_fields(text, error);
    g_autofree char *item = fields ? package_render("changelog_item", values, NULL, error) : NULL;
    if (item == NULL)
        return NULL;
    g_strchomp(item);
    int date, date_end, suffix, suffix_end, old_item, old_item_end;
    if (!find_match("^ -- [^\n]*>  \\K[^\r\n]*", text, &date, &date_end))
        return fail_null(error, "its first entry has no \" -- NAME <ADDRESS>  DATE\" line");

    /* In an entry of ours, only our own words change. */
    if (find_match(GENERATED_SUFFIX, text, &suffix, &suffix_end) &&
        find_match(GENERATED_ITEM, text, &old_item, &old_item_end) && suffix_end < old_item &&
        old_item < date)
        return g_strdup_printf("%.*s%s%.*s%s%s", suffix, text, values->suffix,
                               old_item - suffix_end, text + suffix_end, item, text + old_item_end);

    /* The date is the last entry's, so that the same input gives the same package. */
    json_t *more = json_pack("{ss so ss so ss}", "package", fields[HEADING_PACKAGE], "version",
                             json_textf("%s+%s", fields[HEADING_VERSION], values->suffix),
                             "distribution", fields[HEADING_DISTRIBUTION], "date",
                             json_textf("%.*s", date_end - date, text + date), "item", item);
    g_autofree char *entry = package_render("changelog", values, more, error);
    return entry ? g_strconcat(entry, text, NULL) : NULL;
}

/* Where the stanza of this binary package begins and ends. */
static bool
find_stanza(const char *text, const char *package, int *start, int *end)
{
    g_autofree char *pattern =
        g_strdup_printf("^(?i:Package):[ \t]*%s[ \t\r]*\n(?:[ \t]*+\\S[^\n]*+\n)*+", package);
    return find_match(pattern, text, start, end);
}

static char *
add_dependency(const char *text, const char *package, const char *guard, GError **error)
{
    int start, end;
    if (!find_stanza(text, package, &start, &end))
        return fail_null(error, "it has no binary package named %s", package);
    GString *edited = g_string_new(text);
    if (g_strstr_len(text + start, end - start, guard))
        return g_string_free(edited, false);

    g_autofree char *dependency = g_strdup_printf(" %s (= ${binary:Version}),", guard);
    const char *field = strcasestr(text + start, "\nPre-Depends:");
    if (field && field < text + end - 1) {
        g_string_insert(edited, field - text + (gssize) strlen("\nPre-Depends:"), dependency);
    } else {
        g_autofree char *block =
            g_strconcat(BLOCK_BEGIN "\nPre-Depends:", dependency, "\n" BLOCK_END "\n", NULL);
        g_string_insert(edited, end, block);
    }
    return g_string_free(edited, false);
}

/*
 * The old server's prerm stops its clusters before the new preinst could refuse,
 * so the check lives in a package of its own that must be installed first.
 */
char *
debian_edit_control(const char *text, const PackageValues *values, GError **error)
{
    g_autofree char *guard = g_strconcat(values->package, "-spintune-guard", NULL), *rest = NULL;
    g_autofree char *stanza = package_render("control", values, NULL, error);
    g_autofree char *depending =
        stanza ? add_dependency(text, values->package, guard, error) : NULL;
    g_autofree char *edited =
        depending ? block_replace(depending, "Package:", stanza, &rest, error) : NULL;
    int start, end;
    if (edited && find_stanza(rest, guard, &start, &end))
        return fail_null(error,
                         "its stanza for %s has lost its marks" HINT
                         "Delete the stanza, and it will be written again.",
                         guard);
    return g_steal_pointer(&edited);
}

char *
debian_edit_rules(const char *text, const PackageValues *values, GError **error)
{
    /* The profile's flags do not reach configure, so a -std among them does not count. */
    json_t *more =
        json_pack("{ss?}", "standard_flag", release_get_standard_flag(values->release, NULL));
    g_autofree char *block = package_render("rules", values, more, error), *rest = NULL;
    g_autofree char *edited = block ? block_replace(text, BLOCK_BEGIN, block, &rest, error) : NULL;
    if (edited == NULL)
        return NULL;
    if (!strstr(rest, "postgresql.mk"))
        return fail_null(error, "it does not include postgresql.mk, as Debian's and PGDG's do");
    if (strstr(rest, "execute_before_dh_auto_configure") ||
        strstr(rest, "execute_after_dh_auto_build") ||
        (values->bolt && strstr(rest, "override_dh_dwz")))
        return fail_null(error,
                         "it already has the debhelper hooks that are needed for the profile");
    return g_steal_pointer(&edited);
}
