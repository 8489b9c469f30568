#include "tuner/report/diagnosis.h"

#include <gsl/gsl_statistics_ulong.h>
#include <math.h>
#include <string.h>

#include "tuner/inspect/audit.h"
#include "tuner/profile/profile.h"
#include "tuner/report/cures.h"
#include "tuner/search/plan.h"

constexpr int MAX_ROWS = 12;

/* A wait that is no lock is the finding from this share on. */
constexpr double MIN_MAIN_SHARE = 0.3;

/* Above it, the error of sampling swamps a bound on the gain. */
constexpr double MAX_BOUNDED_SHARE = 0.98;

static const char *const state_names[] = { "contended", "clear", "idle", NULL };
static const char *const kind_descriptions[] = { "spinlocks", "buffer headers", "LWLocks",
                                                 "other atomics" };

static json_t *
describe_sites(const Attribution *seen)
{
    json_t *rows = json_array();
    for (guint i = 0; seen && i < MIN(seen->sites->len, MAX_ROWS); i++) {
        const LockSite *site = seen->sites->pdata[i];
        json_array_append_new(
            rows,
            json_pack("{so sf so so ss sf}", "function", json_text(site->function), "share",
                      (double) site->n_samples / (double) seen->n_samples, "library",
                      json_text(site->library), "what",
                      json_text(site->known ? site->known->what : NULL), "kind",
                      lock_kind_names[gsl_stats_ulong_max_index(site->by_kind, 1, N_LOCK_KINDS)],
                      "waiting_share", (double) site->n_waiting / (double) seen->n_samples));
    }
    return rows;
}

static json_t *
describe_kinds(const Attribution *seen)
{
    json_t *rows = json_array();
    for (int kind = 0; seen && kind < N_LOCK_KINDS; kind++)
        json_array_append_new(
            rows,
            json_pack("{ss ss sf}", "kind", lock_kind_names[kind], "name", kind_descriptions[kind],
                      "share", (double) seen->by_kind[kind] / (double) MAX(seen->n_samples, 1)));
    return rows;
}

static json_t *
describe_waits(const Waits *waits)
{
    if (waits == NULL)
        return json_null();
    json_t *rows = json_array();
    double on_locks = 0;
    for (guint i = 0; i < waits->waits->len; i++) {
        const Wait *wait = &g_array_index(waits->waits, Wait, i);
        g_auto(GStrv) parts = g_strsplit(wait->event, ":", 2);
        on_locks += wait_is_on_lock(wait) ? wait->count : 0;
        if (i < MAX_ROWS)
            json_array_append_new(rows,
                                  json_pack("{so so sf sb}", "type", json_text(parts[0]), "event",
                                            json_text(parts[0] && *parts[1] ? parts[1] : NULL),
                                            "share", wait->count / waits->active_count, "on_lock",
                                            wait_is_on_lock(wait)));
    }
    return json_pack("{ss si sf sf so}", "source", waits->has_events ? "pg_stat_activity" : "/proc",
                     "looks", waits->look_count, "active_sessions",
                     waits->active_count / MAX(waits->look_count, 1), "lock_share",
                     on_locks / fmax(waits->active_count, 1), "events", rows);
}

static bool
wastes_lse(const Attribution *seen, bool cpu_has_lse)
{
    const guint *of = seen ? seen->instruction_counts->totals.of : NULL;
    return cpu_has_lse && of && of[INSN_LLSC] && !of[INSN_LSE] && !of[INSN_OUTLINE];
}

static json_t *
describe_binary(const Attribution *seen, bool cpu_has_lse)
{
    if (seen == NULL)
        return json_null();
    const InstructionCounts *instruction_counts = seen->instruction_counts;
    g_autofree char *id = elf_find_mark(instruction_counts->elf, PROFILE_MARK, PROFILE_ID_DIGITS);
    return json_pack("{so ss sb so ss ss sb}", "path", json_text(seen->program), "arch",
                     arch_names[instruction_counts->elf->arch], "stripped",
                     instruction_counts->elf->stripped, "profile_id", json_text(id), "atomics",
                     atomics_names[counts_atomics(&instruction_counts->totals)], "summary",
                     audit_summarise(&instruction_counts->totals, true, true), "wastes_lse",
                     wastes_lse(seen, cpu_has_lse));
}

/* If a session's waits for locks took no time, and all else stayed the same. */
static double
compute_max_gain(const Diagnosis *diagnosis)
{
    double share = diagnosis->state == LOAD_CONTENDED ? causes_sum_lock_shares(diagnosis->causes)
                                                      : diagnosis->lock_share;
    return share <= MAX_BOUNDED_SHARE ? 1 / (1 - share) : NAN;
}

static json_t *
describe_reason(const Diagnosis *diagnosis, const json_t *cause)
{
    double max_gain = compute_max_gain(diagnosis), percent = 100 * json_number_at(cause, "share");
    if (diagnosis->state == LOAD_IDLE)
        return json_text("the server did next to nothing, and no session waited for a lock");
    if (diagnosis->state == LOAD_UNKNOWN)
        return json_text(
            diagnosis->attribution
                ? "little CPU time goes to locks, but sessions that sleep on one were not examined"
                : "few sessions sleep on a lock, but those that spin on one were not examined");
    if (diagnosis->state == LOAD_CLEAR && cause)
        return json_textf("few sessions wait for a lock, but %.0f%% of their time goes to %s",
                          percent, json_text_at(cause, "what"));
    if (diagnosis->state == LOAD_CLEAR)
        return json_textf("few sessions wait for a lock, and locks take %.0f%% of the CPU time",
                          100 * diagnosis->lock_share);
    const char *relation = json_text_at(cause, "relation");
    g_autofree char *bound =
        isnan(max_gain)
            ? g_strdup("")
            : g_strdup_printf(
                  "; with no wait for a lock, throughput would be at most %.1f times as high",
                  max_gain);
    return json_textf("%.0f%% of the active sessions' time goes to %s%s%s%s%s", percent,
                      json_text_at(cause, "what"), *relation ? " (" : "", relation,
                      *relation ? ")" : "", bound);
}

/* Null where no command of ours can help. */
static json_t *
choose_next_command(const Diagnosis *diagnosis, const json_t *cause, const char *self,
                    bool is_lse_wasted)
{
    g_autofree char *count =
        g_strdup_printf("%d", CLAMP(diagnosis->concurrency, 2, PLAN_MAX_WORKERS));
    g_autofree char *pid = diagnosis->target ? g_strdup_printf("%d", diagnosis->target->pid) : NULL;
    char *tool = (char *) self, *workload = (char *) json_text_at(cause, "workload");
    bool lacks_names = diagnosis->waits && !diagnosis->waits->has_events;
    if (diagnosis->state == LOAD_IDLE || diagnosis->state == LOAD_UNKNOWN ||
        (lacks_names && json_array_size(json_at(cause, "events")) > 0 && !*workload))
        return json_joined(STRV(tool, "diagnose", pid ? "--pid" : NULL, pid,
                                lacks_names ? "--dbname" : NULL, "CONNINFO"));
    if (diagnosis->state == LOAD_CLEAR && cause == NULL)
        return json_joined(
            STRV(tool, "build", "--pg-source", "PGSOURCE", "--prefix", "PREFIX", "--pgo"));
    if (!json_is_true(json_at(cause, "tunable")))
        return json_null();
    if (is_lse_wasted)
        return json_joined(STRV(tool, "compare", "--pg-source", "PGSOURCE", "--atomics",
                                "llsc,outline,lse", "--clients", count));
    return json_joined(STRV(tool, "tune", "--server", "--pg-source", "PGSOURCE", "-o", "profile",
                            *workload ? "--workload" : "--script",
                            *workload ? workload : "YOURS.sql", "--clients", count));
}

/* The largest lock of a contended server, or else a larger wait that is no lock; or NULL. */
static const json_t *
find_main_cause(const Diagnosis *diagnosis, const json_t *causes)
{
    for (size_t i = 0; i < json_array_size(causes); i++) {
        const json_t *cause = json_array_get(causes, i);
        if (diagnosis->state == LOAD_CONTENDED
                ? json_is_true(json_at(cause, "is_lock"))
                : diagnosis->state == LOAD_CLEAR &&
                      json_number_at(cause, "share") >= MIN_MAIN_SHARE)
            return cause;
    }
    return NULL;
}

/* The kernel scenario that models the cause's workload, or NULL. */
static const char *
find_scenario(const Diagnosis *diagnosis, const json_t *row)
{
    for (guint i = 0; i < diagnosis->causes->len; i++) {
        const Cause *cause = &g_array_index(diagnosis->causes, Cause, i);
        if (g_str_equal(cause->kind->id, json_text_at(row, "id")))
            return cause->site                                      ? cause->site->scenario
                   : g_strcmp0(cause->workload, "wal-records") == 0 ? "wal-insert"
                                                                    : cause->workload;
    }
    return NULL;
}

json_t *
diagnosis_to_json(const Diagnosis *diagnosis, const char *self, bool cpu_has_lse)
{
    const Attribution *seen = diagnosis->attribution;
    json_t *causes = cures_describe_causes(diagnosis, wastes_lse(seen, cpu_has_lse));
    const json_t *cause = find_main_cause(diagnosis, causes);
    g_auto(GStrv) unsampled =
        diagnosis->unsampled ? g_strsplit(diagnosis->unsampled->message, "\n", -1) : NULL;
    json_t *result =
        json_pack("{so so so so so so so}", "verdict", json_text(state_names[diagnosis->state]),
                  "reason", describe_reason(diagnosis, cause), "cure",
                  json_text(json_string_value(json_at(cause, "cure"))), "next",
                  choose_next_command(diagnosis, cause, self, wastes_lse(seen, cpu_has_lse)),
                  "causes", causes, "lock_share", json_figure(diagnosis->lock_share),
                  "waiting_share", json_figure(diagnosis->waiting_share));
    json_absorb(result, json_pack("{so so so si so so}", "most_gain",
                                  json_figure(compute_max_gain(diagnosis)), "scenario",
                                  json_text(find_scenario(diagnosis, cause)), "workload",
                                  json_text(json_string_value(json_at(cause, "workload"))),
                                  "concurrency", diagnosis->concurrency, "kinds",
                                  describe_kinds(seen), "sites", describe_sites(seen)));
    json_absorb(result,
                json_pack("{so sf sI so sb}", "pid",
                          diagnosis->target ? json_integer(diagnosis->target->pid) : json_null(),
                          "seconds", diagnosis->seconds, "samples",
                          (json_int_t) (seen ? seen->n_samples : 0), "busy_cpus",
                          json_figure(diagnosis->busy_cpus), "has_kernel_time",
                          diagnosis->has_kernel));
    json_absorb(result, json_pack("{so so so so}", "binary", describe_binary(seen, cpu_has_lse),
                                  "waits", describe_waits(diagnosis->waits), "not_sampled",
                                  json_strv(unsampled), "notes", json_strv(diagnosis->notes)));
    return result;
}

static void
add_percents(json_t *value)
{
    const char *key;
    size_t i;
    json_t *member;
    json_array_foreach (value, i, member)
        add_percents(member);
    g_autoptr(json_t) percents = json_object();
    json_object_foreach (value, key, member) {
        add_percents(member);
        g_autofree char *name = g_strconcat(key, "_percent", NULL);
        if (g_str_has_suffix(key, "share"))
            json_object_set_new(percents, name, json_real(100 * json_number_value(member)));
    }
    json_object_update(value, percents);
}

json_t *
diagnosis_view(const json_t *result)
{
    json_t *view = json_deep_copy(result);
    add_percents(view);
    size_t i;
    json_t *cause;
    json_array_foreach (json_at(view, "causes"), i, cause) {
        g_auto(GStrv) ids = json_strv_at(cause, "query_ids");
        g_autofree char *list = strv_join(", ", ids);
        json_object_set_new(cause, "query_id_list", json_text(list));
    }
    json_object_set_new(view, "is_idle",
                        json_boolean(g_str_equal(json_text_at(result, "verdict"), "idle")));
    return view;
}
