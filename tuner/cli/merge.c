#include "tuner/fleet/merge.h"
#include "tuner/cli/profile_output.h"

constexpr int MAX_MEMBERS = 1000;

static bool
run_command(Invocation *call, GError **error)
{
    char *output = NULL;
    const GOptionEntry entries[] = { OPTION_OUTPUT(&output), OPTIONS_END };
    if (!cli_parse(call, entries, error))
        return false;
    if (output == NULL)
        return fail_usage(error, "no output directory is given" HINT "Add \"-o merged\".");
    if (!profile_check_destination(output, error))
        return false;

    g_autoptr(GPtrArray) members = g_ptr_array_new_with_free_func((GDestroyNotify) profile_free);
    strv_foreach (directory, call->operands) {
        Profile *member = profile_read_safe(*directory, error);
        if (member == NULL)
            return false;
        json_object_del(member->json, "candidates"); /* most of its size, and not merged */
        g_ptr_array_add(members, member);
    }
    guint weakest;
    g_autoptr(Profile) merged =
        merge_profiles((Profile **) members->pdata, call->operands, &weakest, error);
    if (merged == NULL)
        return false;

    /* Only a tuned merge shows a member's figures, and so has samples to go with them. */
    g_autofree char *samples =
        merged->verdict == VERDICT_TUNED
            ? profile_read_samples(members->pdata[weakest], call->operands[weakest], error)
            : g_strdup("");
    return samples && cli_store_profile(call, merged, samples, output, NULL, error);
}

const Command command_merge = {
    .name = "merge",
    .operands = "-o DIR DIR...",
    .summary = "Make one profile that several hosts can all run",
    .example = "-o fleet profiles/m7g.4xlarge profiles/m8g.4xlarge",
    .min_operands = 1,
    .max_operands = MAX_MEMBERS,
    .run = run_command,
};
