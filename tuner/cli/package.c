#include "tuner/package/package.h"
#include "tuner/build/bolt.h"
#include "tuner/cli/lists.h"
#include "tuner/cli/pgo_options.h"
#include "tuner/profile/warnings.h"
#include "tuner/workload/preflight.h"

static json_t *
result_json(const PackageOptions *options, const PackageResult *result)
{
    const Profile *profile = options->profile;
    g_auto(GStrv) notes = profile_list_warnings(profile);
    strv_extend(&notes, result->notes);
    return json_pack("{so so so ss sb sb sb sb so so so}", "version", json_text(result->version),
                     "changed", json_strv(result->changed), "command", json_text(result->command),
                     "profile_id", profile->id, "picked", profile->verdict == VERDICT_PICKED,
                     "guarded", strv_count(profile->required) > 0, "pgo", options->pgo, "bolt",
                     options->bolt, "training", json_text(options->training), "required_features",
                     json_strv(profile->required), "notes", json_strv(notes));
}

/* What would otherwise fail only after the package has been compiled. */
static bool
check_pgo(const PgoArguments *arguments, const WorkloadChoice *workloads, const Training *training,
          const Profile *profile, GError **error)
{
    const char *arch = training ? json_text_at(training->json, "arch") : arch_names[profile->arch];
    if (!g_str_equal(arch, arch_names[profile->arch]))
        return fail(error, "the training is for %.20s, and the profile for %s", arch,
                    arch_names[profile->arch]);
    const char *pipe = choice_find_pipe(workloads);
    if (pipe)
        return fail_usage(error, "\"%s\" is a pipe, which the package's build could not read again",
                          pipe);
    return preflight_check(workloads, NULL, NULL, 0, error) &&
           (!arguments->bolt || bolt_check_arch(profile->arch, error));
}

static bool
run_command(Invocation *call, GError **error)
{
    char *debian = NULL, *spec = NULL, *revision_text = NULL;
    PgoArguments arguments = {};
    const GOptionEntry entries[] = {
        OPTION_TEXT("debian", &debian, "SOURCEDIR",
                    "Change this unpacked Debian or PGDG source package"),
        OPTION_TEXT("rpm", &spec, "SPEC", "Change this PGDG or Fedora-style spec file"),
        OPTIONS_PGO(arguments),
        OPTION_TEXT("revision", &revision_text, "N",
                    "Raise it to upgrade from an earlier profile (default: 1)"),
        OPTIONS_END,
    };
    double revision = 1;
    if (!cli_parse(call, entries, error) ||
        !number_parse("--revision", revision_text, "", 1, 9999, &revision, error))
        return false;
    if ((debian == NULL) == (spec == NULL))
        return fail_usage(error, "give one of --debian and --rpm");
    g_auto(WorkloadChoice) workloads = {};
    g_autoptr(Training) training = NULL;
    g_autoptr(Profile) profile = profile_read_safe(call->operands[0], error);
    if (profile == NULL || !pgo_arguments_read(&arguments, &workloads, &training, error) ||
        !check_pgo(&arguments, &workloads, training, profile, error))
        return false;

    g_autofree char *tool = g_file_read_link("/proc/self/exe", NULL);
    g_auto(GStrv) workload = workload_options_strv(&arguments.workload);
    PackageOptions options = { profile,
                               arguments.pgo,
                               arguments.bolt,
                               workload,
                               training ? training->directory : NULL,
                               (int) revision,
                               tool };
    g_autoptr(PackageResult) result =
        debian ? package_debian(&options, debian, error) : package_rpm(&options, spec, error);
    if (result == NULL)
        return false;
    g_autoptr(json_t) json = result_json(&options, result);
    if (debian)
        json_object_set_new(json, "debian", json_true());
    cli_print(call, json, NULL, STRV("package"));
    return true;
}

const Command command_package = {
    .name = "package",
    .operands = "DIR (--debian SOURCEDIR | --rpm SPEC)",
    .summary = "Turn a distribution's source package into a tuned one",
    .example = "profile --debian postgresql-15-15.18 --pgo",
    .min_operands = 1,
    .max_operands = 1,
    .run = run_command,
};
