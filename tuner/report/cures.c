#include "tuner/report/cures.h"

#include "tuner/render/template.h"

static void
add_cure(json_t *cures, CureKind kind, const char *text)
{
    if (*text)
        json_array_append_new(
            cures, json_pack("{ss so}", "kind", cure_kind_names[kind], "text", json_text(text)));
}

/* A release that is not known gets only the cures that apply to all. */
static bool
applies_to_release(const Cure *cure, int release)
{
    return (cure->first_major == 0 || release >= cure->first_major) &&
           (cure->last_major == 0 || (release && release <= cure->last_major));
}

static void
add_cure_of_site(json_t *cures, const KnownSite *site, const Diagnosis *diagnosis)
{
    bool is_already_off = g_strcmp0(site->workload, "track-planning") == 0 && diagnosis->waits &&
                          g_strcmp0(diagnosis->waits->track_planning, "off") == 0;
    if (site->cure && !is_already_off && !(site->cured_in && diagnosis->release >= site->cured_in))
        add_cure(cures, site->cured_in ? CURE_UPGRADE : CURE_SETTING, site->cure);
}

static bool
is_tunable(const CauseKind *kind)
{
    for (int i = 0; i < MAX_CURES && kind->cures[i].text; i++)
        if (kind->cures[i].kind == CURE_BUILD)
            return true;
    return false;
}

static json_t *
list_cures(const Cause *cause, const json_t *description, const Diagnosis *diagnosis,
           bool wastes_lse)
{
    g_autoptr(json_t) facts = json_copy((json_t *) description);
    json_absorb(facts,
                json_pack("{so si sb sb}", "sequence", json_text(cause->sequence), "relation_count",
                          cause->relation_count, "blocker_is_old", cause->is_blocker_old,
                          "is_stat_statements",
                          g_ptr_array_find(cause->events,
                                           string_intern("LWLock:pg_stat_statements"), NULL)));
    json_t *cures = json_array();
    if (wastes_lse && is_tunable(cause->kind))
        add_cure(
            cures, CURE_BUILD,
            "use a build with LSE atomics, as this CPU has them and this server uses only LL/SC");
    if (cause->site)
        add_cure_of_site(cures, cause->site, diagnosis);
    for (const Cure *cure = cause->kind->cures; cure < cause->kind->cures + MAX_CURES && cure->text;
         cure++) {
        g_autofree char *text = template_render_text(cure->text, facts, ESCAPE_NONE);
        add_cure(cures, cure->kind, applies_to_release(cure, diagnosis->release) ? text : "");
    }
    return cures;
}

static json_t *
describe_texts(const GPtrArray *texts)
{
    json_t *list = json_array();
    for (guint i = 0; i < texts->len; i++)
        json_array_append_new(list, json_text(texts->pdata[i]));
    return list;
}

static json_t *
describe_what(const Cause *cause)
{
    if (cause->site && cause->site->role == ROLE_USES)
        return json_textf("%s, at %s", cause->kind->what, cause->site->what);
    return cause->location ? json_textf("%s, in %s", cause->kind->what, cause->location)
                           : json_text(cause->kind->what);
}

json_t *
cures_describe_causes(const Diagnosis *diagnosis, bool wastes_lse)
{
    json_t *rows = json_array();
    for (guint i = 0; i < diagnosis->causes->len; i++) {
        const Cause *cause = &g_array_index(diagnosis->causes, Cause, i);
        json_t *row =
            json_pack("{ss so sf so sb sb so}", "id", cause->kind->id, "what", describe_what(cause),
                      "share", cause->share, "relation", json_text(cause->relation), "tunable",
                      is_tunable(cause->kind), "is_lock", !cause->kind->is_not_a_lock, "workload",
                      json_text(cause->workload));
        json_absorb(row,
                    json_pack("{so so so so}", "events", describe_texts(cause->events), "query_ids",
                              describe_texts(cause->query_ids), "blocking_pid",
                              cause->blocking_pid ? json_integer(cause->blocking_pid) : json_null(),
                              "oldest_transaction",
                              cause->oldest_pid ? json_pack("{si sf}", "pid", cause->oldest_pid,
                                                            "seconds", cause->oldest_age_s)
                                                : json_null()));
        json_t *cures = list_cures(cause, row, diagnosis, wastes_lse);
        json_absorb(row, json_pack("{ss so}", "cure",
                                   json_text_at(json_array_get(cures, 0), "text"), "cures", cures));
        json_array_append_new(rows, row);
    }
    return rows;
}
