#include "tuner/profile/warnings.h"

#include <math.h>

bool
load_is_artificial(const char *name)
{
    return strv_contains(STRV("saturated", "spinlock-storm", "spinlock-collapse"), name);
}

/* The cells of ordinary loads that counted towards the verdict, in logarithms. */
typedef struct {
    double count, sum, squared_errors;
} OrdinaryCells;

static double
log_or_zero(double ratio)
{
    return ratio > 0 && isfinite(ratio) ? log(ratio) : 0;
}

static void
add_cell(OrdinaryCells *cells, const json_t *cell)
{
    double half_width =
        log_or_zero(json_number_at(cell, "speedup.high") / json_number_at(cell, "speedup.low")) / 2;
    cells->count++;
    cells->sum += log_or_zero(json_number_at(cell, "speedup.estimate"));
    cells->squared_errors += half_width * half_width;
}

/* By the lower end of the mean's interval: a mean that noise lifted is no gain. */
static bool
gain_is_shown(const OrdinaryCells *cells, double needed)
{
    return cells->count > 0 &&
           exp((cells->sum - sqrt(cells->squared_errors)) / cells->count) > needed;
}

static char **
list_artificial_gains(const json_t *json)
{
    const json_t *percent = json_at(json, "limits.min_gain_percent");
    double needed = 1 + (json_is_number(percent) ? MAX(json_number_value(percent), 0) / 100
                                                 : RULES_DEFAULT.min_gain);
    g_auto(GStrv) artificial = NULL;
    OrdinaryCells ordinary = {};
    size_t i;
    json_t *cell;
    json_array_foreach (json_at(json, "cells"), i, cell) {
        const char *name = json_text_at(cell, "scenario");
        if (json_is_true(json_at(cell, "guard_only")))
            continue;
        if (!load_is_artificial(name))
            add_cell(&ordinary, cell);
        else if (json_number_at(cell, "speedup.estimate") > needed)
            set_add(&artificial, name);
    }
    return gain_is_shown(&ordinary, needed) ? NULL : g_steal_pointer(&artificial);
}

char **
profile_artificial_gains(const Profile *profile)
{
    if (configuration_is_stock(&profile->configuration))
        return NULL;

    /* A merged profile has one member's cells, so it lists what the others' showed. */
    char **loads = list_artificial_gains(profile->json);
    g_auto(GStrv) inherited = json_strv_at(profile->json, "artificial_gains");
    strv_foreach (name, inherited)
        if (load_is_artificial(*name))
            set_add(&loads, *name);
    return loads;
}

char **
profile_list_warnings(const Profile *profile)
{
    char **warnings = NULL;
    if (profile->verdict == VERDICT_PICKED)
        strv_add(&warnings, "this profile was picked by name and is unproven: nothing has shown "
                            "that it is faster than stock.");
    g_auto(GStrv) artificial = profile_artificial_gains(profile);
    g_autofree char *names = strv_join(" and ", artificial);
    if (artificial)
        strv_addf(&warnings,
                  "%sthis lock's only gain was in %s, %s. None is shown for other loads as a "
                  "whole, so yours may gain nothing. Tune again, or test it with \"tune --server "
                  "--candidate\".",
                  json_array_size(json_at(profile->json, "members")) > 1 ? "on a member, " : "",
                  names, artificial[1] ? "which are artificial loads" : "an artificial load");
    return warnings;
}
