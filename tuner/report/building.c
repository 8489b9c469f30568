#include "tuner/report/building.h"

#include <math.h>

#include "tuner/report/settings.h"

/* Rounded down, so that 100 means all. */
static json_t *
format_percent(double share)
{
    return json_real(floor(1000 * share) / 10);
}

static json_t *
describe_training(const PgoResult *result, const PgoOptions *options)
{
    return json_pack("{so so so so so}", "from",
                     json_text(options->training ? options->training->directory : NULL), "made_by",
                     options->training ? json_deep_copy(options->training->json) : json_null(),
                     "saved_in", json_text(options->save_training), "matched_percent",
                     format_percent(result->matched), "layout_matched_percent",
                     options->bolt ? format_percent(result->layout_matched) : json_null());
}

static json_t *
describe_installed(const BuiltServer *built, const BuildOptions *options)
{
    json_t *totals = json_object();
    for (int kind = 0; kind <= INSN_WFE; kind++)
        json_object_set_new(totals, insn_names[kind], json_integer(built->audit->totals.of[kind]));
    return json_pack("{so so ss sb si s{so ss} so so}", "prefix", json_text(options->prefix),
                     "version", json_text(built->version), "build_system",
                     built->meson ? "meson" : "configure", "tested", options->can_run,
                     "regression_tests_passed", built->n_tests_passed, "audit", "totals", totals,
                     "summary", built->audit->summary, "profile_id",
                     json_text(options->profile ? options->profile->id : NULL), "cflags",
                     json_joined(options->compiling.cflags));
}

json_t *
built_to_json(const BuiltServer *built, const BuildOptions *options, const char *in_place)
{
    const PgoOptions *compiling = &options->compiling;
    json_t *result = in_place ? json_pack("{so}", "folder", json_text(in_place))
                              : describe_installed(built, options);
    json_absorb(result,
                json_pack("{sb sb s{ss ss} so so so so sf so}", "pgo", options->pgo, "bolt",
                          compiling->bolt, "compiler", "id", compiling->compiler->id, "version",
                          compiling->compiler->version, "server_cflags",
                          json_joined(options->pgo ? built->pgo.server_flags : compiling->cflags),
                          "stages", json_strv(built->pgo.stages), "training",
                          options->pgo ? describe_training(&built->pgo, compiling) : json_null(),
                          "settings", settings_to_json(built->pgo.settings), "seconds",
                          round(built->seconds), "notes", json_strv(built->notes)));
    json_object_set_new(result, "extensions",
                        json_strv(compiling->workloads->extension_directories));
    return result;
}
