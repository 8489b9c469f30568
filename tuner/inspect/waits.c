#include "tuner/inspect/waits.h"

#include <math.h>

#include "tuner/inspect/sleepers.h"

/* It reads no query text. */
#define LOOK                                                                                       \
    "SELECT wait_event_type || ':' || wait_event, count(*), %s, datname FROM pg_stat_activity "    \
    "WHERE state = 'active' AND application_name <> 'pg_spintune' AND pid <> pg_backend_pid() "    \
    "AND wait_event_type IS DISTINCT FROM 'Activity' GROUP BY 1, 3, 4 ORDER BY 2 DESC"

#define OPENING                                                                                    \
    "SELECT pg_has_role('pg_read_all_stats', 'USAGE'), current_setting('server_version_num'), "    \
    "current_setting('pg_stat_statements.track_planning', true), "                                 \
    "current_setting('track_activities')"

#define SPIN_EVENT "Timeout:SpinDelay"
constexpr int QUERY_ID_MAJOR = 14;
constexpr int SPIN_EVENT_MAJOR = 16;

/* A server that is this slow to answer is left alone. */
constexpr int QUERY_TIMEOUT_S = 10;

/* A smaller share could not make a server contended, whatever those sessions waited for. */
constexpr double MAX_UNEXAMINED_SHARE = 0.05;

static void
take_opening(const char *const *row, void *data)
{
    enum { SEES_ALL, VERSION, TRACK_PLANNING, TRACK_ACTIVITIES, VERSIONS_PER_RELEASE = 10000 };
    Waits *waits = data;
    waits->has_events = *row[SEES_ALL] == 't' && g_str_equal(row[TRACK_ACTIVITIES], "on");
    waits->release = (int) g_ascii_strtoll(row[VERSION], NULL, 10) / VERSIONS_PER_RELEASE;
    waits->track_planning = string_intern(row[TRACK_PLANNING]);
}

static void
clear_wait(void *wait)
{
    g_hash_table_unref(((Wait *) wait)->query_ids);
}

Waits *
waits_open(const Target *target, const char *connection_string, GError **error)
{
    g_autoptr(Waits) waits = g_new(Waits, 1);
    *waits =
        (Waits){ { target, connection_string }, .waits = g_array_new(false, false, sizeof(Wait)) };
    g_array_set_clear_func(waits->waits, clear_wait);
    wait_details_init(&waits->details, &waits->login);
    g_autoptr(GError) cause = NULL;
    waits->connection = login_connect(&waits->login, NULL, &cause);
    if (!(waits->connection && connection_each_row(waits->connection, OPENING, QUERY_TIMEOUT_S,
                                                   take_opening, waits, &cause)) &&
        connection_string) {
        g_propagate_prefixed_error(error, g_steal_pointer(&cause), "cannot read wait events: ");
        return NULL;
    }
    if (!waits->has_events) {
        g_clear_pointer(&waits->connection, connection_close);
        strv_addf(&waits->notes,
                  "the waits were read from /proc, as %s%s. With --dbname for a role that has "
                  "pg_read_all_stats, "
                  "they get their names, relations and blocking sessions",
                  cause ? "the server refused a session: " : "",
                  cause ? cause->message
                        : "the role cannot see other sessions' waits, or track_activities is off");
    }
    return g_steal_pointer(&waits);
}

bool
wait_is_on_lock(const Wait *wait)
{
    return wait->kind && !wait->kind->is_not_a_lock;
}

static Wait *
add_to_wait(Waits *waits, const char *event, double count)
{
    guint index = 0;
    while (index < waits->waits->len &&
           !g_str_equal(g_array_index(waits->waits, Wait, index).event, event))
        index++;
    if (index == waits->waits->len)
        g_array_append_vals(waits->waits,
                            &(Wait){ string_intern(event), cause_kind_find(event), 0,
                                     g_hash_table_new(NULL, NULL) },
                            1);
    Wait *wait = &g_array_index(waits->waits, Wait, index);
    wait->count += count;
    waits->active_count += count;
    return wait;
}

typedef struct {
    Waits *waits;
    double running_count;
    DetailRequest request;
} Look;

static void
take_wait(const char *const *row, void *data)
{
    enum { EVENT, COUNT, QUERY_ID, DATABASE };
    Look *look = data;
    guint count = (guint) g_ascii_strtoull(row[COUNT], NULL, 10);
    Wait *wait = add_to_wait(look->waits, row[EVENT], count);
    look->running_count += *row[EVENT] ? 0 : count;
    void *query_id = (void *) string_intern(row[QUERY_ID]);
    if (*row[QUERY_ID])
        g_hash_table_insert(
            wait->query_ids, query_id,
            GUINT_TO_POINTER(GPOINTER_TO_UINT(g_hash_table_lookup(wait->query_ids, query_id)) +
                             count));
    wait_details_note(&look->request, wait->event, wait->kind, count, row[DATABASE]);
}

/* Where a spinlock's sleep has no wait event, such a session seems to run. */
static void
add_spinlock_sleeps(Waits *waits, double running_count)
{
    double counts[SLEEP_KIND_COUNT];
    sleepers_count(waits->login.target, counts);
    double count = fmin(counts[SLEEP_ON_SPINLOCK], running_count);
    if (count > 0) {
        add_to_wait(waits, "", -count);
        add_to_wait(waits, SPIN_EVENT, count);
    }
}

static bool
look_at_events(Waits *waits)
{
    g_autofree char *sql =
        g_strdup_printf(LOOK, waits->release >= QUERY_ID_MAJOR ? "query_id" : "NULL::int8");
    g_autoptr(GError) cause = NULL;
    Look look = { waits };
    if (!connection_each_row(waits->connection, sql, QUERY_TIMEOUT_S, take_wait, &look, &cause)) {
        strv_addf(&waits->notes, "the wait events ended early: %s", cause->message);
        g_clear_pointer(&waits->connection, connection_close);
        return false;
    }
    if (waits->release < SPIN_EVENT_MAJOR && look.running_count > 0)
        add_spinlock_sleeps(waits, look.running_count);
    wait_details_look(&waits->details, &look.request);
    return true;
}

static bool
look_at_processes(Waits *waits)
{
    static const char *const events[SLEEP_KIND_COUNT] = {
        [SLEEP_NONE] = "",
        [SLEEP_ON_LOCK] = "Lock:",
        [SLEEP_ON_LWLOCK] = "LWLock:",
        [SLEEP_ON_SPINLOCK] = SPIN_EVENT,
        [SLEEP_ON_IO] = "IO:",
        [SLEEP_ON_LATCH] = "Latch:",
        [SLEEP_UNKNOWN] = "Unknown:",
    };
    double counts[SLEEP_KIND_COUNT];
    sleepers_count(waits->login.target, counts);
    for (int kind = 0; kind < SLEEP_KIND_COUNT; kind++)
        if (counts[kind] > 0)
            add_to_wait(waits, events[kind], counts[kind]);
    waits->unexamined_count += counts[SLEEP_UNKNOWN];
    return true;
}

static int
compare_counts(const void *a, const void *b)
{
    return (((const Wait *) a)->count < ((const Wait *) b)->count) -
           (((const Wait *) a)->count > ((const Wait *) b)->count);
}

void
waits_look(Waits *waits)
{
    double before = waits->active_count;
    if (!(waits->has_events ? waits->connection && look_at_events(waits)
                            : look_at_processes(waits)))
        return;
    waits->look_count++;
    waits->max_active = MAX(waits->max_active, (int) lround(waits->active_count - before));
    g_array_sort(waits->waits, compare_counts);
}

bool
waits_are_examined(const Waits *waits)
{
    return waits->look_count > 0 &&
           waits->unexamined_count <= MAX_UNEXAMINED_SHARE * waits->active_count;
}

void
waits_free(Waits *waits)
{
    g_clear_pointer(&waits->connection, connection_close);
    wait_details_clear(&waits->details);
    g_array_unref(waits->waits);
    g_strfreev(waits->notes);
    g_free(waits);
}
