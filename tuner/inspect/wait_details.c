#include "tuner/inspect/wait_details.h"

#include <math.h>
#include <string.h>

#include "probes/os/clock.h"
#include "probes/os/embedded.h"

#define SQL(name) embedded_get_text("tuner/inspect/sql/" name ".sql")

/* Of a look's active sessions.  A rarer kind of wait is not worth a query. */
constexpr double MIN_SHARE = 0.1;

/* Statistics are flushed once a second, so a second count of scans comes no sooner. */
constexpr double MIN_INTERVAL_S = 0.6;

/* pg_locks stops all other users of the lock table while it is copied, so it is read rarely. */
constexpr int MAX_QUERIES = 4;
constexpr guint ENOUGH_TARGETS = 16;

constexpr int QUERY_TIMEOUT_S = 5;

void
wait_details_init(WaitDetails *details, Login *login)
{
    *details = (WaitDetails){ login, .targets = g_array_new(false, false, sizeof(WaitTarget)),
                              .scan_counts = g_hash_table_new_full(NULL, NULL, NULL, g_free) };
}

void
wait_details_note(DetailRequest *request, const char *event, const CauseKind *kind, double count,
                  const char *database)
{
    request->active_count += count;
    if (kind == NULL || kind->is_not_a_lock)
        return;
    if (request->database == NULL && *database)
        request->database = string_intern(database);
    if (g_str_has_prefix(event, "Lock:") || kind == cause_kind_get("hot-page"))
        request->target_count += count;
    else if (kind == cause_kind_get("lock-manager"))
        request->lock_manager_count += count;
    else if (kind == cause_kind_get("subtransactions") || kind == cause_kind_get("multixact"))
        request->slru_count += count;
}

/* As psql shows it with the default search_path. */
static const char *
shorten_name(const char *name)
{
    return string_intern(name + (g_str_has_prefix(name, "public.") ? strlen("public.") : 0));
}

static void
take_target(const char *const *row, void *data)
{
    enum { EVENT, RELATION, SEQUENCE, MODE, IS_NOTIFY, BLOCKING_PID, IS_WAITING, AGE };
    WaitTarget target = {
        string_intern(row[EVENT]),   shorten_name(row[RELATION]),
        shorten_name(row[SEQUENCE]), string_intern(row[MODE]),
        *row[IS_NOTIFY] == 't',      (int) g_ascii_strtoll(row[BLOCKING_PID], NULL, 10),
        *row[IS_WAITING] == 't',     g_ascii_strtod(row[AGE], NULL)
    };
    g_array_append_val(((WaitDetails *) data)->targets, target);
}

static void
take_scan_count(const char *const *row, void *data)
{
    enum { TABLE, RELATION_COUNT, SCAN_COUNT };
    WaitDetails *details = data;
    const char *table = shorten_name(row[TABLE]),
               *first_count = g_hash_table_lookup(details->scan_counts, table);
    double added =
        first_count ? g_ascii_strtod(row[SCAN_COUNT], NULL) - g_ascii_strtod(first_count, NULL) : 0;
    if (first_count == NULL)
        g_hash_table_insert(details->scan_counts, (void *) table, g_strdup(row[SCAN_COUNT]));
    if (added > details->partition_scan_count) {
        details->partitioned_table = table;
        details->partition_relation_count = (int) g_ascii_strtoll(row[RELATION_COUNT], NULL, 10);
        details->partition_scan_count = added;
    }
}

static void
take_oldest(const char *const *row, void *data)
{
    WaitDetails *details = data;
    details->oldest_pid = (int) g_ascii_strtoll(row[0], NULL, 10);
    details->oldest_age_s = g_ascii_strtod(row[1], NULL);
}

static void
run_query(WaitDetails *details, const char *database, const char *sql, RowFunction *take)
{
    g_autoptr(GError) cause = NULL;
    if (details->failure == NULL &&
        !((details->connection ||
           (details->connection = login_connect(details->login, database, &cause))) &&
          connection_each_row(details->connection, sql, QUERY_TIMEOUT_S, take, details, &cause)))
        details->failure = g_strdup(cause->message);
    details->next_look_s = clock_now_s() + MIN_INTERVAL_S;
}

void
wait_details_look(WaitDetails *details, const DetailRequest *request)
{
    double min_count = fmax(MIN_SHARE * request->active_count, 1);
    if (request->database == NULL || clock_now_s() < details->next_look_s)
        return;
    if (request->target_count >= min_count && details->targets->len < ENOUGH_TARGETS &&
        details->target_query_count++ < MAX_QUERIES)
        run_query(details, request->database, SQL("lock_targets"), take_target);
    if (request->lock_manager_count >= min_count && !details->partitioned_table &&
        details->partition_query_count++ < MAX_QUERIES)
        run_query(details, request->database, SQL("partition_scans"), take_scan_count);
    if (request->slru_count >= min_count)
        run_query(details, request->database, SQL("oldest_transaction"), take_oldest);
}

void
wait_details_clear(WaitDetails *details)
{
    g_clear_pointer(&details->connection, connection_close);
    g_free(details->failure);
    g_array_unref(details->targets);
    g_hash_table_unref(details->scan_counts);
}
