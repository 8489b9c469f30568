/*
 * profile_output.c - store a profile and show it, as tune, pick, merge and report end.
 */
#include "tuner/cli/profile_output.h"

#include <stdio.h>
#include <string.h>

#include "probes/os/files.h"
#include "probes/os/paths.h"
#include "tuner/profile/warnings.h"
#include "tuner/render/template.h"
#include "tuner/report/markdown.h"
#include "tuner/report/report.h"
#include "tuner/source/release.h"
#include "tuner/source/tree.h"

/* With --json, standard output is profile.json and nothing else. */
#define NOTES_BESIDE_JSON                                                                          \
    "{{#warnings}}pg_spintune: warning: {{.}}\n{{/warnings}}"                                      \
    "{{#kept}}pg_spintune: note: what this replaced is kept as {{.}}\n{{/kept}}"

json_t *
cli_cflags_path(const char *profile_path)
{
    g_autofree char *file = profile_file(profile_path, PROFILE_CFLAGS);
    g_autofree char *absolute = file ? path_make_absolute(file) : NULL;
    return cli_quoted(absolute);
}

json_t *
cli_cflags_word(const Profile *profile, const char *profile_path, const char *release)
{
    const char *standard = release_get_standard_flag(release, profile->cflags);
    g_autoptr(json_t) path = cli_cflags_path(profile_path);
    if (json_is_string(path))
        return json_textf("\"$(cat %s)%s%s\"", json_string_value(path), standard ? " " : "",
                          standard ? standard : "");
    g_auto(GStrv) cflags = strv_concat(profile->cflags, STRV((char *) standard));
    g_autofree char *line = strv_quote_shell(cflags);
    return cli_quoted(line);
}

/* Checked fields replace any of the same name in the JSON, which anyone may have edited. */
static json_t *
view_of_checked(const Profile *profile)
{
    g_auto(GStrv) warnings = profile_list_warnings(profile);
    bool tuned = profile->verdict == VERDICT_TUNED;
    g_autofree char *suffix = configuration_format_parameters(&profile->configuration);
    g_autofree char *assignments = g_strchug(g_strdelimit(g_strdup(suffix), "+", ' '));
    return json_pack("{sb sb ss sb ss so sb sb sb}", "has_no_gain",
                     profile->verdict == VERDICT_STOCK || profile->verdict == VERDICT_INCONCLUSIVE,
                     "is_inconclusive", profile->verdict == VERDICT_INCONCLUSIVE,
                     "parameter_assignments", assignments, "is_stock",
                     configuration_is_stock(&profile->configuration), "evidence",
                     evidence_names[profile->evidence], "warnings", json_strv(warnings),
                     "is_picked", profile->verdict == VERDICT_PICKED, "is_kernel_gain",
                     tuned && profile->evidence == EVIDENCE_KERNELS, "is_from_server",
                     profile->evidence == EVIDENCE_SERVER);
}

char *
cli_profile_page(const Profile *profile)
{
    g_autoptr(json_t) view = json_copy(profile->json);
    json_absorb(view, view_of_checked(profile));
    return report_html(view);
}

bool
cli_print_profile_markdown(const Profile *profile, GError **error)
{
    g_autoptr(json_t) view = json_copy(profile->json), patches = json_array();
    json_absorb(view, view_of_checked(profile));
    if (!configuration_is_stock(&profile->configuration)) {
        const char *source = json_text_at(view, "baseline.source");
        g_autofree char *patch = tree_format_profile_patch(
            profile, release_get_major(strpbrk(source, G_CSET_DIGITS)), error);
        if (patch == NULL)
            return false;
        json_array_append_new(
            patches, json_pack("{ss so}", "name", "this profile", "patch", json_text(patch)));
    }
    g_autofree char *body = markdown_format_body(view, patches);
    cli_print_markdown(view, body);
    return true;
}

/* A name for tune's -o that stands for this profile, and that a suffix can follow. */
static char *
output_name(const char *path)
{
    char *name = profile_get_directory(path);
    if (name == NULL)
        return g_strndup(path,
                         strlen(path) - (g_str_has_suffix(path, ".json") ? strlen(".json") : 0));
    for (size_t length = strlen(name); length > 1 && name[length - 1] == '/'; length--)
        name[length - 1] = '\0';
    if (!g_str_has_suffix(name, "."))
        return name;
    g_autofree char *dots = name;
    return path_make_absolute(dots);
}

static json_t *
view_of_paths(const Invocation *call, const char *path)
{
    g_autofree char *page = profile_file(path, PROFILE_PAGE), *output = output_name(path);
    g_autofree char *server_output = g_strconcat(output, "-server", NULL);
    return json_pack("{so so so sb so ss sn sn s[]}", "self", cli_quoted(call->self), "directory",
                     cli_quoted(path), "server_directory", cli_quoted(server_output), "has_page",
                     page != NULL, "again",
                     json_joined(STRV((char *) call->self, "tune", "-o", output)), "pg_source",
                     "PGSOURCE", "cc", "cross_host", "kept");
}

/* Without --host, configure stops at the first test program that it cannot run. */
static void
add_cross_compiler(json_t *view, const Profile *profile)
{
    g_autofree char *host = g_strconcat(arch_names[profile->arch], "-linux-gnu", NULL);
    g_autofree char *compiler = g_str_equal(profile->compiler_id, "clang")
                                    ? g_strconcat("clang --target=", host, NULL)
                                    : g_strconcat(host, "-gcc", NULL);
    json_object_set_new(view, "cross_host", json_string(host));
    if (!json_is_string(json_at(view, "cc")))
        json_object_set_new(view, "cc", cli_quoted(compiler));
}

void
cli_print_profile(const Invocation *call, const json_t *profile, const char *directory,
                  json_t *extra)
{
    /* It has been read or stored, and both check it. */
    g_autoptr(Profile) checked = profile_from_json(profile, NULL);
    g_assert(checked != NULL);

    g_autoptr(json_t) view = report_view(profile);
    json_absorb(view, view_of_checked(checked));
    json_absorb(view, view_of_paths(call, directory));
    if (extra)
        json_absorb(view, extra);
    json_object_set_new(
        view, "cflags_word",
        cli_cflags_word(checked, directory, json_string_value(json_at(view, "release"))));
    if (checked->arch != ARCH_HOST)
        add_cross_compiler(view, checked);
    cli_print(call, profile, view, STRV("host", "ranking", "settings", "verdict", "next"));
    if (call->json) {
        g_autofree char *notes = template_render_text(NOTES_BESIDE_JSON, view, ESCAPE_TERMINAL);
        fputs(notes, stderr);
    }
}

bool
cli_store_profile(const Invocation *call, const Profile *profile, const char *samples,
                  const char *directory, json_t *extra, GError **error)
{
    g_autoptr(json_t) view = extra ? extra : json_object();
    g_autofree char *page = cli_profile_page(profile), *kept = NULL;
    const ProfileFile files[] = {
        { PROFILE_SAMPLES, samples ? samples : "" },
        { PROFILE_PAGE, page },
        { NULL, NULL },
    };
    if (!profile_store(profile, files, directory, &kept, error))
        return false;
    json_object_set_new(view, "kept", json_strv(STRV(kept)));
    cli_print_profile(call, profile->json, directory, g_steal_pointer(&view));
    return true;
}
