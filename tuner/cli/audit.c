#include "tuner/inspect/audit.h"
#include "tuner/cli/cli.h"
#include "tuner/profile/warnings.h"

static json_t *
describe_counts(const Counts *counts)
{
    json_t *object = json_object();
    for (int kind = 0; kind <= INSN_WFE; kind++)
        json_object_set_new(object, insn_names[kind], json_integer(counts->of[kind]));
    return object;
}

static json_t *
describe_file(const AuditedFile *file)
{
    json_t *functions = json_array();
    for (guint i = 0; i < file->functions->len; i++) {
        const AuditedFunction *function = &g_array_index(file->functions, AuditedFunction, i);
        json_t *row = json_pack("{so}", "name", json_text(function->name));
        json_absorb(row, describe_counts(&function->counts));
        json_array_append_new(functions, row);
    }
    json_t *object =
        json_pack("{so so so sb sb so}", "path", json_text(file->path), "arch",
                  json_text(file->has_arch ? arch_names[file->arch] : NULL), "server_atomics",
                  json_text(file->profile_id ? atomics_names[file->atomics] : NULL), "is_arm",
                  file->has_arch && file->arch == ARCH_AARCH64, "stripped", file->stripped,
                  "profile_id", json_text(file->profile_id));
    json_absorb(object, json_pack("{ss sb si so so si}", "summary", file->summary, "has_code",
                                  file->has_code, "members_without_code",
                                  (int) file->n_members_without_code, "totals",
                                  describe_counts(&file->totals), "functions", functions,
                                  "more_functions", (int) file->more_functions));
    return object;
}

static json_t *
describe_audit(const Audit *audit, const Profile *profile)
{
    json_t *files = json_array(), *skipped = json_array();
    for (guint i = 0; i < audit->files->len; i++)
        json_array_append_new(files, describe_file(&g_array_index(audit->files, AuditedFile, i)));
    for (guint i = 0; i < audit->skipped->len; i++)
        json_array_append_new(skipped, json_text(audit->skipped->pdata[i]));

    json_t *object =
        json_pack("{so so ss sb so si so}", "totals", describe_counts(&audit->totals), "profile_id",
                  json_text(audit->profile_id), "summary", audit->summary, "several",
                  audit->files->len > 1, "files", files, "files_without_code",
                  (int) audit->n_files_without_code, "skipped", skipped);
    g_auto(GStrv) notes = profile ? profile_list_warnings(profile) : NULL;
    json_absorb(object,
                json_pack("{so so so}", "matches_profile",
                          profile ? json_boolean(audit->mismatches == NULL) : json_null(),
                          "mismatches", json_strv(audit->mismatches), "notes", json_strv(notes)));
    return object;
}

static bool
run_command(Invocation *call, GError **error)
{
    char *directory = NULL;
    gboolean all = false;
    const GOptionEntry entries[] = {
        OPTION_TEXT("profile", &directory, "DIR",
                    "Exit with 3 unless each FILE was built from this profile"),
        OPTION_FLAG("all", &all,
                    "List every function, not the top " G_STRINGIFY(AUDIT_TOP_FUNCTIONS)),
        OPTIONS_END,
    };
    if (!cli_parse(call, entries, error))
        return false;
    g_autoptr(Profile) profile = directory ? profile_read(directory, error) : NULL;
    g_autoptr(Audit) audit =
        directory && !profile ? NULL : audit_paths(call->operands, profile, all, error);
    if (audit == NULL)
        return false;
    call->mismatch = audit->mismatches != NULL;
    g_autoptr(json_t) result = describe_audit(audit, profile);
    cli_print(call, result, NULL, STRV("audit"));
    return true;
}

const Command command_audit = {
    .name = "audit",
    .operands = "FILE...",
    .summary = "Count the atomics and delays in binaries, or in directories of them",
    .example = "/usr/lib/postgresql/15/bin/postgres",
    .min_operands = 1,
    .max_operands = G_MAXINT,
    .run = run_command,
};
