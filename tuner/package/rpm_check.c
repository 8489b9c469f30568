/*
 * rpm_check.c - ask rpmspec about an edited spec, before it replaces the old one.
 *
 * A spec may need macros that this host lacks, so the edit is blamed only when
 * the spec parses without it.
 */
#include <string.h>

#include "probes/os/files.h"
#include "probes/os/process.h"
#include "probes/os/temp_directory.h"
#include "tuner/package/spec.h"

/* Parsing would run a spec's shell and Lua snippets, which editing it has no call to do. */
static char *
without_snippets(const char *text, const char *filler)
{
    g_autoptr(GRegex) snippet = g_regex_new(
        "%(\\((?:[^()]++|(?1))*+\\))|%(?=\\{lua:)(\\{(?:[^{}]++|(?2))*+\\})", G_REGEX_RAW, 0, NULL);
    return g_regex_replace_literal(snippet, text, -1, 0, filler, 0, NULL);
}

static char *
expand_with(const char *text, const char *filler, GError **error)
{
    g_autofree char *inert = without_snippets(text, filler);
    if (inert == NULL)
        return fail_null(error, "its macros are nested too deeply");
    g_autoptr(TempDirectory) temp_directory = temp_directory_new(NULL, error);
    if (temp_directory == NULL || !file_write(temp_directory->path, "edited.spec", inert, error))
        return NULL;
    ProcessSpec spec = { .argv = STRV("rpmspec", "--parse", "edited.spec"),
                         .directory = temp_directory->path,
                         .timeout_s = 60 };
    return process_capture(&spec, error);
}

/* A snippet gives either a value, which cannot be empty, or whole lines, which can. */
static char *
expand_spec(const char *text, GError **error)
{
    char *expanded = expand_with(text, "%{nil}", NULL);
    return expanded ? expanded : expand_with(text, "0", error);
}

static bool
check_expansion(const char *expanded, const PackageValues *values, GError **error)
{
    g_autofree char *release = g_strdup_printf("(?im)^\\s*Release\\s*:.*\\.%s", values->suffix);
    const struct {
        const char *pattern, *what;
    } expected[] = {
        { release, "the release's suffix" },
        { "(?m)^Patch" PACKAGE_PATCH_NUMBER ":", "the patch" },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(expected); i++)
        if (!g_regex_match_simple(expected[i].pattern, expanded, G_REGEX_RAW, 0))
            return fail(error, "rpmspec finds that its macros would drop %s", expected[i].what);
    return true;
}

bool
rpm_check_edit(const char *before, const char *after, const PackageValues *values, char ***notes,
               GError **error)
{
    g_autofree char *program = g_find_program_in_path("rpmspec");
    g_autoptr(GError) cause = NULL;
    g_autofree char *expanded = program ? expand_spec(after, &cause) : NULL;
    if (expanded)
        return check_expansion(expanded, values, error);

    g_autofree char *unedited = program ? expand_spec(before, NULL) : NULL;
    if (unedited) {
        g_propagate_prefixed_error(error, g_steal_pointer(&cause),
                                   "it would no longer parse after the edit: ");
        return false;
    }
    strv_addf(notes, "the edited spec was not checked with rpmspec, which %s.",
              program ? "cannot parse the unedited one here either" : "is not installed");
    return process_check_interruption(error);
}
