#include <string.h>

#include "probes/os/files.h"
#include "probes/os/text.h"
#include "tests/unit/add_test.h"
#include "tuner/server/memory_check.h"
#include "tuner/workload/setup_requirements.h"

constexpr double GIGABYTE = 1024.0 * MEGABYTE;

static void
assert_requirements(const char *sql, const char *expected_extensions,
                    const char *expected_arguments)
{
    SetupRequirements requirements = {};
    g_autofree char *copy = g_strdup(sql);
    for (char *rest = copy, *line; (line = text_next_line(&rest));)
        setup_requirements_scan_line(&requirements, line);
    g_auto(GStrv) extensions = requirements.extensions;
    g_auto(GStrv) arguments = features_list_arguments(requirements.features, 18, true);
    g_autofree char *extension_list = strv_join(" ", extensions);
    g_autofree char *argument_list = strv_join(" ", arguments);
    g_assert_cmpstr(extension_list, ==, expected_extensions);
    g_assert_cmpstr(argument_list, ==, expected_arguments);
}

static void
test_only_an_extension_that_is_certain_to_be_created_counts(void)
{
    assert_requirements("SELECT 1; -- CREATE EXTENSION a\n"
                        "/*\nCREATE EXTENSION b;\n*/ CREATE EXTENSION First;\n"
                        "DO $x$ BEGIN\nCREATE EXTENSION c; EXCEPTION WHEN others THEN END $x$;\n"
                        "\\if :optional\nCREATE EXTENSION d;\n\\endif\n"
                        "SELECT 'CREATE EXTENSION e', '$$';\n"
                        "CREATE EXTENSION IF NOT EXISTS\n  f;\n"
                        "create extension if not exists \"Second\" WITH SCHEMA public;",
                        "first Second", "");
}

static void
test_features_follow_what_pg_dump_writes(void)
{
    assert_requirements("    name text COLLATE pg_catalog.\"de-x-icu\",", "", "-Dicu=enabled");
    assert_requirements("CREATE DATABASE d WITH LOCALE_PROVIDER = icu;", "", "-Dicu=enabled");
    assert_requirements("ALTER TABLE ONLY t ALTER COLUMN a SET COMPRESSION lz4;", "",
                        "-Dlz4=enabled");
    assert_requirements("    document xml NOT NULL,", "", "-Dlibxml=enabled");
    assert_requirements("CREATE EXTENSION pgcrypto;", "pgcrypto", "-Dssl=openssl -Dzlib=enabled");
    assert_requirements(
        "SET xmloption = content;\nCREATE TABLE icu (lz4 int, xml text); -- not xml", "", "");
}

/* Returns the cures, and checks that nothing is left after them. */
static char *
find_memory_cures(char *const *assignments, HostMemory host, guint server_count)
{
    g_autoptr(GPtrArray) settings = settings_new(), cures = settings_new();
    for (char *const *name = assignments; *name; name += 2)
        settings_set(settings, name[0], name[1], "line 1");
    g_autoptr(GPtrArray) problems = problems_new(), remaining = problems_new();
    memory_check_settings(settings, host, server_count, problems);
    g_auto(GStrv) texts = NULL;
    for (guint i = 0; i < problems->len; i++) {
        g_auto(GStrv) parts = g_strsplit(((Problem *) problems->pdata[i])->cure, "=", 2);
        settings_set(cures, parts[0], parts[1], "--set");
        strv_add(&texts, ((Problem *) problems->pdata[i])->cure);
    }
    settings_override(settings, cures);
    memory_check_settings(settings, host, server_count, remaining);
    g_assert_cmpuint(remaining->len, ==, 0);
    return strv_join(" ", texts);
}

static void
test_memory_is_needed_once_for_each_server(void)
{
    char **settings = STRV("shared_buffers", "786432", "huge_pages", "on"); /* 6 GB, in blocks */
    HostMemory host = { 16 * GIGABYTE, 7 * GIGABYTE };
    g_autofree char *for_one = find_memory_cures(settings, host, 1);
    g_autofree char *for_two = find_memory_cures(settings, host, 2);
    g_autofree char *for_five = find_memory_cures(settings, (HostMemory){ host.total_bytes }, 5);
    g_assert_cmpstr(for_one, ==, "");
    g_assert_cmpstr(for_two, ==, "huge_pages=off");
    g_assert_cmpstr(for_five, ==, "shared_buffers=1024MB huge_pages=off");
}

static void
test_a_small_host_gets_all_of_its_cures_at_once(void)
{
    g_autofree char *cures =
        find_memory_cures(STRV("shared_buffers", "384 GB", "wal_buffers", "1GB", "max_connections",
                               "3000", "max_locks_per_transaction", "4096"),
                          (HostMemory){ 2 * GIGABYTE }, 3);
    g_assert_cmpstr(cures, ==,
                    "shared_buffers=256MB max_locks_per_transaction=DEFAULT wal_buffers=DEFAULT");
}

int
main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    ADD_TEST(test_only_an_extension_that_is_certain_to_be_created_counts);
    ADD_TEST(test_features_follow_what_pg_dump_writes);
    ADD_TEST(test_memory_is_needed_once_for_each_server);
    ADD_TEST(test_a_small_host_gets_all_of_its_cures_at_once);
    return g_test_run();
}
