#include <stdio.h>
#include <string.h>

#include "probes/os/files.h"
#include "tuner/cli/profile_output.h"
#include "tuner/package/package.h"
#include "tuner/profile/warnings.h"
#include "tuner/render/template.h"
#include "tuner/source/diff.h"
#include "tuner/source/tree.h"

typedef struct {
    Tree *tree;
    Profile *profile; /* with --revert it is optional, and only helps to recognise the header */
    bool revert;
    TreeTexts texts; /* that the files are to have */
    Changes *changes;
    char *copy; /* the name under which the old header is kept, or NULL */
    char **notes;
} Plan;

static void
plan_clear(Plan *plan)
{
    g_clear_pointer(&plan->tree, tree_free);
    g_clear_pointer(&plan->profile, profile_free);
    g_clear_pointer(&plan->changes, changes_free);
    tree_texts_clear(&plan->texts);
    g_free(plan->copy);
    g_strfreev(plan->notes);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Plan, plan_clear)

static bool
plan_changes(Plan *plan, GError **error)
{
    Tree *tree = plan->tree;
    if (!(plan->revert ? tree_hook(tree, 0, NULL, &plan->texts, error)
                       : tree_hook_profile(tree, plan->profile, &plan->texts, error)))
        return false;
    if (!plan->revert) {
        tree_record_header_digest(tree, &plan->texts);
        plan->notes = profile_list_warnings(plan->profile);
        tree_add_notes(tree, plan->profile, NULL, &plan->notes);
    }
    plan->changes = changes_new(tree->root);
    if (!tree_header_is_unedited(tree, plan->profile))
        plan->copy = package_keep_copy(plan->changes, PROFILE_HEADER, tree->current.of[TREE_HEADER],
                                       &plan->notes);
    tree_add_changes(plan->changes, &plan->texts);
    return true;
}

static bool
print_diff(const Invocation *call, const Plan *plan, GError **error)
{
    const Tree *tree = plan->tree;
    g_autofree char *copy = plan->copy && !file_exists(tree->root, plan->copy)
                                ? diff_texts(plan->copy, NULL, tree->current.of[TREE_HEADER], error)
                                : g_strdup("");
    g_autofree char *files = copy ? tree_diff(&tree->current, &plan->texts, error) : NULL;
    if (files == NULL)
        return false;
    g_autofree char *patch = g_strconcat(copy, files, NULL);
    g_autoptr(json_t) result =
        json_pack("{so so}", "patch", json_text(patch), "notes", json_strv(plan->notes));
    cli_print(call, result, NULL, NULL);
    if (!call->json) {
        g_autofree char *notes = template_render_text(
            "{{#notes}}\npg_spintune: note: {{.}}\n{{/notes}}\n", result, ESCAPE_TERMINAL);
        fputs(patch, stdout);
        fputs(notes, stderr);
    }
    return true;
}

/* What configure needs where the profile is for another architecture than this machine's. */
static json_t *
cross_json(const Profile *profile)
{
    if (profile == NULL || profile->arch == ARCH_HOST)
        return json_null();
    g_autofree char *host = g_strconcat(arch_names[profile->arch], "-linux-gnu", NULL);
    bool is_clang = g_str_equal(profile->compiler_id, "clang");
    return json_pack("{ss so}", "host", host, "cc",
                     is_clang ? json_textf("'clang --target=%s'", host)
                              : json_textf("%s-gcc", host));
}

static void
print_result(const Invocation *call, const Plan *plan)
{
    const Profile *profile = plan->revert ? NULL : plan->profile;
    g_autoptr(json_t) result =
        json_pack("{so sb sb so so sb so so so}", "tree", json_text(plan->tree->root), "changed",
                  plan->changes->made != NULL, "reverted", plan->revert, "id",
                  json_text(profile ? profile->id : NULL), "verdict",
                  json_text(profile ? verdict_names[profile->verdict] : NULL), "picked",
                  profile && profile->verdict == VERDICT_PICKED, "notes", json_strv(plan->notes),
                  "cflags_path", profile ? cli_cflags_path(call->operands[0]) : json_null(),
                  "cross", cross_json(profile));
    g_autoptr(json_t) view = json_copy(result);
    if (profile)
        json_object_set_new(view, "cflags_word",
                            cli_cflags_word(profile, call->operands[0], plan->tree->version));
    cli_print(call, result, view, STRV("apply"));
}

static bool
run_command(Invocation *call, GError **error)
{
    gboolean diff = false, revert = false;
    const GOptionEntry entries[] = {
        OPTION_FLAG("diff", &diff, "Change nothing, and print a patch for \"patch -p1 -F0\""),
        OPTION_FLAG("revert", &revert,
                    "Take the hooks and the header out again (DIR may be left out)"),
        OPTIONS_END,
    };
    if (!cli_parse(call, entries, error))
        return false;
    if (call->operands[1] == NULL && !revert)
        return fail_usage(error,
                          "an argument is missing" DETAIL "Usage: pg_spintune apply DIR PGSOURCE");

    bool has_profile = call->operands[1] != NULL;
    g_auto(Plan) plan = { .revert = revert };
    plan.profile = has_profile ? profile_read_safe(call->operands[0], revert ? NULL : error) : NULL;
    plan.tree = revert || plan.profile ? tree_open(call->operands[has_profile], error) : NULL;
    if (plan.tree == NULL || !plan_changes(&plan, error))
        return false;
    if (diff)
        return print_diff(call, &plan, error);

    if (!changes_make(plan.changes, error))
        return false;
    if (tree_is_built(plan.tree))
        strv_add(&plan.notes,
                 "this tree has been built, and needs a clean build (\"make clean\", or a new "
                 "Meson directory): make does not notice a changed header or flags.");
    print_result(call, &plan);
    return true;
}

const Command command_apply = {
    .name = "apply",
    .operands = "DIR PGSOURCE",
    .summary = "Hook a profile's header into a PostgreSQL source tree",
    .example = "profile ~/src/postgresql-18.6",
    .min_operands = 1,
    .max_operands = 2,
    .run = run_command,
};
