#include "tuner/cli/profile_output.h"
#include "tuner/profile/warnings.h"

/* Damaged samples do not touch the recipe, so they are a warning here and no error. */
static void
add_warning_on_samples(json_t *extra, const Profile *profile, const char *path)
{
    g_autofree char *samples = profile_read_samples(profile, path, NULL);
    if (samples)
        return;
    g_auto(GStrv) warnings = profile_list_warnings(profile);
    strv_add(&warnings, PROFILE_SAMPLES " was changed or cannot be read, so \"decide\" may not "
                                        "agree with these figures.");
    json_object_set_new(extra, "warnings", json_strv(warnings));
}

static bool
run_command(Invocation *call, GError **error)
{
    gboolean regenerate = false, markdown = false;
    const GOptionEntry entries[] = {
        OPTION_FLAG("regenerate", &regenerate,
                    "Write the header, cflags and report.html again from profile.json"),
        OPTION_MARKDOWN(&markdown),
        OPTIONS_END,
    };
    if (!cli_parse(call, entries, error) || !cli_check_markdown(call, markdown, error))
        return false;
    const char *path = call->operands[0];
    g_autoptr(Profile) profile =
        regenerate ? profile_read_json(path, error) : profile_read(path, error);
    if (profile == NULL)
        return false;
    g_auto(GStrv) kept = NULL;
    g_autofree char *page = regenerate ? cli_profile_page(profile) : NULL;
    if (regenerate && !profile_regenerate(profile, path, page, &kept, error)) {
        strv_foreach (copy, kept)
            error_append(error, DETAIL "A file that was already replaced is kept as %s.", *copy);
        return false;
    }
    if (markdown)
        return cli_print_profile_markdown(profile, error);
    json_t *extra = json_pack("{so}", "kept", json_strv(kept));
    add_warning_on_samples(extra, profile, path);
    cli_print_profile(call, profile->json, path, extra);
    return true;
}

const Command command_report = {
    .name = "report",
    .operands = "DIR",
    .summary = "Show a profile again",
    .example = "profile",
    .min_operands = 1,
    .max_operands = 1,
    .run = run_command,
};
