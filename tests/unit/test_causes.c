#include "tests/unit/add_test.h"
#include "tuner/report/cures.h"

/* `counts` is "EVENT=SESSIONS ...", the commonest first.  `target` is of one waiter, and may be
 * NULL. */
static json_t *
describe_causes(const char *counts, const WaitTarget *target, int release)
{
    g_autoptr(GHashTable) no_ids = g_hash_table_new(NULL, NULL);
    g_autoptr(GArray) rows = g_array_new(false, false, sizeof(Wait));
    Waits waits = { .waits = rows, .active_count = 100 };
    wait_details_init(&waits.details, NULL);
    g_array_append_vals(waits.details.targets, target, target != NULL);
    g_auto(GStrv) pairs = strv_split(counts);
    strv_foreach (pair, pairs) {
        g_auto(GStrv) parts = g_strsplit(*pair, "=", 2);
        Wait wait = { string_intern(parts[0]), cause_kind_find(parts[0]),
                      g_ascii_strtod(parts[1], NULL), no_ids };
        g_array_append_val(rows, wait);
    }
    g_autoptr(GArray) causes = causes_from_waits(&waits);
    wait_details_clear(&waits.details);
    return cures_describe_causes(&(Diagnosis){ .causes = causes, .release = release }, false);
}

static void
test_events_of_each_release_have_their_cause(void)
{
    const char *const cases[][2] = {
        { "LWLock:LockManager=50 Lock:tuple=20 Lock:transactionid=20", "row-lock" },
        { "LWLock:LockManager=80 Lock:tuple=3", "lock-manager" },
        { "Buffer:BufferShareExclusive=50", "hot-page" },
        { "IO:SLRURead=50 LWLock:SubtransSLRU=30", "subtransactions" },
        { "IO:SlruRead=50 LWLock:MultiXactOffsetBuffer=30", "multixact" },
        { "IO:WalSync=90", "io" },
        { "LWLock:WALWrite=50 IO:WALSync=10", "wal-flush" },
        { "Timeout:SpinDelay=20", "spinlock" },
        { "LWLock:pg_stat_statements=50", "extension-lock" },
        { "LWLock:OidGen=50", "lwlock" },
        { "Lock:object=95", "heavyweight-lock" },
        { "Timeout:PgSleep=50 Client:ClientRead=30 Extension:Extension=20", "" },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(json_t) causes = describe_causes(cases[i][0], NULL, 18);
        g_assert_cmpstr(json_text_at(json_array_get(causes, 0), "id"), ==, cases[i][1]);
    }
}

static void
test_target_tells_notify_and_a_sequence(void)
{
    const char *none = string_intern(""), *ticket = string_intern("ticket");
    g_autoptr(json_t) notify =
        describe_causes("Lock:object=95",
                        &(WaitTarget){ string_intern("Lock:object"), none, none, none, true }, 15);
    g_assert_cmpstr(json_text_at(json_array_get(notify, 0), "id"), ==, "notify");
    g_assert_true(json_is_false(json_at(json_array_get(notify, 0), "tunable")));
    g_autoptr(json_t) sequence = describe_causes(
        "LWLock:BufferContent=80",
        &(WaitTarget){ string_intern("LWLock:BufferContent"), ticket, ticket, none }, 15);
    g_assert_true(g_str_has_prefix(json_text_at(json_array_get(sequence, 0), "cure"),
                                   "run ALTER SEQUENCE ticket CACHE"));
}

static void
test_cures_follow_the_release(void)
{
    for (int release = 16; release <= 17; release++) {
        g_autoptr(json_t) causes = describe_causes("LWLock:SubtransSLRU=50", NULL, release);
        const json_t *cures = json_at(json_array_get(causes, 0), "cures");
        g_assert_cmpuint(json_array_size(cures), ==, 2);
        g_assert_cmpstr(json_text_at(json_array_get(cures, 1), "kind"), ==,
                        release == 16 ? "upgrade" : "setting");
    }
}

int
main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    ADD_TEST(test_events_of_each_release_have_their_cause);
    ADD_TEST(test_target_tells_notify_and_a_sequence);
    ADD_TEST(test_cures_follow_the_release);
    return g_test_run();
}
