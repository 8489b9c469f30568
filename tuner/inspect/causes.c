#include "tuner/inspect/causes.h"

/* A cause with a smaller share is not listed, and takes over no other's waits. */
constexpr double MIN_SHARE = 0.02;

/* Waits are the consequence of a cause that has at least this many of its own for each of them. */
constexpr double MIN_CAUSE_RATIO = 0.25;

/* A transaction that has been open for longer is no ordinary part of a busy load. */
constexpr double OLD_TRANSACTION_S = 2;

constexpr guint MAX_QUERY_IDS = 3;

static void
clear_cause(void *data)
{
    g_ptr_array_unref(((Cause *) data)->events);
    g_ptr_array_unref(((Cause *) data)->query_ids);
}

Cause *
causes_get(GArray *causes, const CauseKind *kind)
{
    for (guint i = 0; i < causes->len; i++)
        if (g_array_index(causes, Cause, i).kind == kind)
            return &g_array_index(causes, Cause, i);
    Cause cause = { kind, 0, g_ptr_array_new(), g_ptr_array_new(), .workload = kind->workload };
    g_array_append_val(causes, cause);
    return &g_array_index(causes, Cause, causes->len - 1);
}

static bool
is_on_sequence(const WaitTarget *target)
{
    return *target->sequence && target->sequence == target->relation;
}

/* One event stands for two causes where only the lock's target tells them apart. */
static const CauseKind *
find_kind_of_target(const WaitTarget *target)
{
    const CauseKind *kind = cause_kind_find(target->event);
    if (target->is_notify)
        return cause_kind_get("notify");
    return kind == cause_kind_get("hot-page") && is_on_sequence(target) ? cause_kind_get("sequence")
                                                                        : kind;
}

/* The kind that most of the wait's known targets have. */
static const CauseKind *
refine_kind(const Wait *wait, const GArray *targets)
{
    const CauseKind *other = NULL;
    int balance = 0;
    for (guint i = 0; i < targets->len; i++) {
        const WaitTarget *target = &g_array_index(targets, WaitTarget, i);
        if (cause_kind_find(target->event) != wait->kind ||
            (g_str_has_prefix(wait->event, "Lock:") ? target->event != wait->event
                                                    : !*target->relation))
            continue;
        const CauseKind *kind = find_kind_of_target(target);
        other = kind != wait->kind ? kind : other;
        balance += kind != wait->kind ? 1 : -1;
    }
    return balance > 0 ? other : wait->kind;
}

static const CauseKind *
find_root_kind(const Waits *waits, const Wait *wait)
{
    for (guint i = 0; i < waits->waits->len; i++) {
        const Wait *other = &g_array_index(waits->waits, Wait, i);
        const CauseKind *kind = other->kind ? refine_kind(other, waits->details.targets) : NULL;
        if (kind && other->count >= MIN_SHARE * waits->active_count &&
            other->count >= MIN_CAUSE_RATIO * wait->count &&
            cause_kind_has_consequence(kind, wait->event))
            return kind;
    }
    return refine_kind(wait, waits->details.targets);
}

static int
compare_query_counts(const void *a, const void *b, void *counts)
{
    return GPOINTER_TO_INT(g_hash_table_lookup(counts, b)) -
           GPOINTER_TO_INT(g_hash_table_lookup(counts, a));
}

static void
add_wait(Cause *cause, const Wait *wait, double active_count)
{
    cause->share += wait->count / active_count;
    g_ptr_array_add(cause->events, (void *) wait->event);
    g_autoptr(GList) ids = g_list_sort_with_data(g_hash_table_get_keys(wait->query_ids),
                                                 compare_query_counts, wait->query_ids);
    for (const GList *id = ids; id && cause->query_ids->len < MAX_QUERY_IDS; id = id->next)
        if (!g_ptr_array_find(cause->query_ids, id->data, NULL))
            g_ptr_array_add(cause->query_ids, id->data);
}

/* The first target of the cause with the relation that most have, or NULL. */
static const WaitTarget *
find_typical_target(const Cause *cause, const GArray *targets)
{
    g_autoptr(GPtrArray) matching = g_ptr_array_new();
    g_autoptr(GHashTable) counts = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < targets->len; i++) {
        WaitTarget *target = &g_array_index(targets, WaitTarget, i);
        if (*target->relation == '\0' || find_kind_of_target(target) != cause->kind)
            continue;
        int count = GPOINTER_TO_INT(g_hash_table_lookup(counts, target->relation));
        g_hash_table_insert(counts, (void *) target->relation, GINT_TO_POINTER(count + 1));
        g_ptr_array_add(matching, target);
    }
    const WaitTarget *typical = NULL;
    int max_count = 0;
    for (guint i = 0; i < matching->len; i++) {
        const WaitTarget *target = matching->pdata[i];
        int count = GPOINTER_TO_INT(g_hash_table_lookup(counts, target->relation));
        if (count > max_count) {
            max_count = count;
            typical = target;
        }
    }
    return typical;
}

/* The oldest of those at the head of a queue, or else any. */
static void
add_blocker(Cause *cause, const GArray *targets)
{
    const WaitTarget *chosen = NULL;
    for (guint i = 0; i < targets->len; i++) {
        const WaitTarget *target = &g_array_index(targets, WaitTarget, i);
        if (target->blocking_pid && find_kind_of_target(target) == cause->kind &&
            (chosen == NULL ||
             (!target->is_blocker_waiting &&
              (chosen->is_blocker_waiting || target->blocker_age_s > chosen->blocker_age_s))))
            chosen = target;
    }
    cause->blocking_pid = chosen ? chosen->blocking_pid : 0;
    cause->is_blocker_old =
        chosen && !chosen->is_blocker_waiting && chosen->blocker_age_s >= OLD_TRANSACTION_S;
}

static void
add_details(Cause *cause, const WaitDetails *details)
{
    const char *id = cause->kind->id;
    const WaitTarget *target = find_typical_target(cause, details->targets);
    add_blocker(cause, details->targets);
    if (target && !strv_contains(STRV("advisory-lock", "notify", "heavyweight-lock"), id))
        cause->relation = target->relation;
    if (target && g_str_equal(id, "hot-page")) {
        cause->sequence = *target->sequence ? target->sequence : NULL;
        cause->workload =
            g_str_equal(target->lock_mode, "RowExclusiveLock") ? "hash-insert" : cause->workload;
    }
    if (g_str_equal(id, "lock-manager")) {
        cause->relation = details->partitioned_table;
        cause->relation_count = details->partition_relation_count;
    }
    if (strv_contains(STRV("subtransactions", "multixact"), id) &&
        details->oldest_age_s >= OLD_TRANSACTION_S) {
        cause->oldest_pid = details->oldest_pid;
        cause->oldest_age_s = details->oldest_age_s;
    }
}

GArray *
causes_from_waits(const Waits *waits)
{
    GArray *causes = g_array_new(false, false, sizeof(Cause));
    g_array_set_clear_func(causes, clear_cause);
    for (guint i = 0; waits && i < waits->waits->len; i++) {
        const Wait *wait = &g_array_index(waits->waits, Wait, i);
        if (wait->kind)
            add_wait(causes_get(causes, find_root_kind(waits, wait)), wait, waits->active_count);
    }
    for (guint i = causes->len; waits && i-- > 0;)
        if (g_array_index(causes, Cause, i).share < MIN_SHARE)
            g_array_remove_index(causes, i);
        else
            add_details(&g_array_index(causes, Cause, i), &waits->details);
    causes_sort(causes);
    return causes;
}

static int
compare_shares(const void *a, const void *b)
{
    return (((const Cause *) a)->share < ((const Cause *) b)->share) -
           (((const Cause *) a)->share > ((const Cause *) b)->share);
}

void
causes_sort(GArray *causes)
{
    g_array_sort(causes, compare_shares);
}

double
causes_sum_lock_shares(const GArray *causes)
{
    double sum = 0;
    for (guint i = 0; i < causes->len; i++)
        sum += g_array_index(causes, Cause, i).kind->is_not_a_lock
                   ? 0
                   : g_array_index(causes, Cause, i).share;
    return sum;
}
