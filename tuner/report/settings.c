#include "tuner/report/settings.h"

json_t *
settings_to_json(const Settings *settings)
{
    if (settings == NULL || settings->len == 0)
        return json_null();
    g_autoptr(json_t) by_reason = json_object();
    json_t *applied = json_array(), *overridden = json_array();
    for (guint i = 0; i < settings->len; i++) {
        const Setting *setting = settings->pdata[i];
        const char *why = setting->override_reason;
        if (why && json_object_get(by_reason, why) == NULL) {
            json_object_set_new(by_reason, why, json_array());
            json_array_append_new(
                overridden,
                json_pack("{sO ss}", "names", json_object_get(by_reason, why), "why", why));
        }
        json_array_append_new(why ? json_object_get(by_reason, why) : applied,
                              json_text(setting->name));
    }
    return json_pack("{so so}", "applied", applied, "kept_ours", overridden);
}

static json_t *
parse_durability(const char *text)
{
    json_t *object = json_object();
    g_auto(GStrv) pairs = strv_split(text);
    strv_foreach (pair, pairs) {
        g_auto(GStrv) parts = g_strsplit(*pair, "=", 2);
        json_object_set_new(object, parts[0], json_text(parts[1]));
    }
    return object;
}

json_t *
durability_to_json(const GArray *samples)
{
    const char *baseline = NULL;
    for (guint i = 0; baseline == NULL && i < samples->len; i++)
        if (g_array_index(samples, Sample, i).candidate == STOCK)
            baseline = g_array_index(samples, Sample, i).durability;
    if (baseline == NULL)
        return json_object();
    g_auto(GStrv) clauses = strv_concat(STRV((char *) baseline), NULL);
    for (guint i = 0; i < samples->len; i++) {
        const Sample *sample = &g_array_index(samples, Sample, i);
        if (sample->durability == NULL || sample->durability == baseline)
            continue;
        g_autofree char *clause =
            g_strconcat(sample->candidate, " with ", sample->durability, NULL);
        if (!strv_contains(clauses, clause))
            strv_add(&clauses, clause);
    }
    g_autofree char *note = strv_join("; ", clauses);
    return json_pack("{so so}", "durability", parse_durability(baseline), "durability_note",
                     json_textf("Timed with %s.", note));
}
