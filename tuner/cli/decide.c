#include "probes/os/files.h"
#include "tuner/cli/command_line.h"
#include "tuner/cli/lists.h"
#include "tuner/report/explain.h"
#include "tuner/report/report.h"
#include "tuner/report/samples_file.h"
#include "tuner/report/settings.h"

static GArray *
read_samples(const char *path, GError **error)
{
    g_autofree char *file = g_file_test(path, G_FILE_TEST_IS_DIR)
                                ? g_build_filename(path, "samples.jsonl", NULL)
                                : g_strdup(g_str_equal(path, "-") ? "/dev/stdin" : path);
    g_autofree char *text = file_read_text(file, SAMPLES_MAX_BYTES, error);
    GArray *samples = text ? samples_parse(text, error) : NULL;
    if (text && samples == NULL)
        g_prefix_error(error, "cannot use \"%s\": ", file);
    return samples;
}

/* Keeps the samples whose scenario, or worker count, is listed.  Each item must match some. */
static bool
keep_listed(GArray *samples, char *const *listed, bool by_scenario, GError **error)
{
    g_auto(GStrv) matched = NULL;
    guint kept = 0;
    for (guint i = 0; listed && i < samples->len; i++) {
        Sample sample = g_array_index(samples, Sample, i);
        char count[16];
        g_snprintf(count, sizeof count, "%d", sample.cell.workers);
        const char *label = by_scenario ? sample.cell.scenario : count;
        if (!strv_contains(listed, label))
            continue;
        sample.cell.is_regression_check &= !by_scenario; /* a load that the user names counts */
        g_array_index(samples, Sample, kept++) = sample;
        if (!strv_contains(matched, label))
            strv_add(&matched, label);
    }
    g_auto(GStrv) unmatched = set_subtract(listed, matched);
    if (unmatched)
        return fail_usage(error, "no sample has %s %s", by_scenario ? "--scenario" : "--workers",
                          unmatched[0]);
    g_array_set_size(samples, listed ? kept : samples->len);
    return true;
}

static json_t *
list_differences(const Decision *decision)
{
    json_t *list = json_array();
    for (guint i = 0; i < decision->comparisons->len; i++) {
        const Comparison *comparison = decision->comparisons->pdata[i];
        if (comparison != decision->control)
            json_array_append_new(
                list, json_pack("{ss ss so}", "name", comparison->candidate, "difference",
                                difference_names[decision_difference(decision, comparison)],
                                "speedup", explain_ratio(comparison->speed)));
    }
    return list;
}

static bool
run_command(Invocation *call, GError **error)
{
    RuleOptions options = {};
    const GOptionEntry entries[] = { OPTIONS_RULES(options), OPTION_MARGIN(&options.margin),
                                     OPTIONS_END };
    Rules rules;
    g_autoptr(GArray) counts = NULL;
    g_auto(GStrv) scenarios = NULL;
    if (!cli_parse(call, entries, error) || !cli_read_rules(&options, &rules, error) ||
        !list_parse_counts("--workers", options.workers, G_MAXINT, &counts, error) ||
        !list_parse_names("--scenario", options.scenarios, &scenarios, error))
        return false;
    g_auto(GStrv) workers = NULL;
    for (guint i = 0; counts && i < counts->len; i++)
        strv_addf(&workers, "%d", g_array_index(counts, int, i));

    g_autoptr(GArray) samples = read_samples(call->operands[0], error);
    if (samples == NULL || !keep_listed(samples, scenarios, true, error) ||
        !keep_listed(samples, workers, false, error))
        return false;
    if (!verdict_check_samples(samples, error))
        return fail_within(error, "cannot use \"%s\": ", call->operands[0]);

    rules.min_rounds = MIN_ROUNDS; /* people's own benchmarks have fewer rounds than tune takes */
    g_autoptr(Decision) decision = verdict_decide(samples, &rules);
    g_autoptr(json_t) result = explain_decision(decision, &wording_of_samples);
    json_absorb(result,
                json_pack("{ss so}", "difference",
                          difference_names[decision_difference(decision, decision->finalist)],
                          "differences", list_differences(decision)));
    json_absorb(result, durability_to_json(samples));
    g_autoptr(json_t) view = report_view(result);
    if (g_array_index(samples, Sample, 0).n_succeeded == 0) /* not a server's */
        json_object_del(view, "differences");
    json_object_set_new(view, "again", command_line_format_again(call, result));
    cli_print(call, result, view, STRV("verdict"));
    return true;
}

const Command command_decide = {
    .name = "decide",
    .operands = "FILE",
    .summary = "Give the verdict on recorded samples, ours or your own",
    .example = "profile/samples.jsonl --workers 32,64 --max-regression 5",
    .min_operands = 1,
    .max_operands = 1,
    .run = run_command,
};
