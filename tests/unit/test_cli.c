#include "probes/os/progress.h"
#include "tests/unit/add_test.h"
#include "tuner/cli/command_line.h"
#include "tuner/report/axis.h"

static void
test_rerun_hint_has_no_command_and_no_value(void)
{
    Invocation call = { .self = "pg_spintune",
                        .arguments = STRV("tune", "--load", "app p=secret", "--load=app secret",
                                          "-D", "a=secret", "--define=b=secret", "--clients", "2",
                                          "--json", "--", "-Dssl=none") };
    g_autoptr(json_t) result = json_pack("{s{ss}}", "blocked", "options", "--clients 8");
    g_autoptr(json_t) command = command_line_format_again(&call, result);
    g_assert_cmpstr(json_string_value(command), ==,
                    "pg_spintune tune --load COMMAND --load COMMAND -D a=VALUE --define b=VALUE "
                    "--json -- -Dssl=none");
}

static void
test_public_command_has_no_directory_of_the_user(void)
{
    Invocation call = { .self = "/home/me/pg_spintune",
                        .arguments =
                            STRV("compare", "/usr/lib/postgresql/15", "/home/me/a b/tuned/",
                                 "--setup=../me/shop.dump", "--script", "sql/buy.sql@2", "--cflags",
                                 "-O2 -I/home/me/include", "--set", "work_mem=9MB",
                                 "--set=app.key=secret", "--json") };
    g_autoptr(json_t) command = command_line_format_public(&call);
    g_assert_cmpstr(json_string_value(command), ==,
                    "pg_spintune compare /usr/lib/postgresql/15 tuned/ --setup=shop.dump --script "
                    "'buy.sql@2' --cflags '-O2 -Iinclude' --set work_mem=9MB --set app.key=VALUE");
}

static void
test_time_left_includes_the_later_parts_of_the_run(void)
{
    const double tolerance_s = 5;
    progress_add_work(100 + 1000);
    progress_begin_work(100);
    g_assert_cmpfloat_with_epsilon(progress_estimate_left_s(9), 1100, tolerance_s);
    progress_revise_work(9);
    g_assert_cmpfloat_with_epsilon(progress_estimate_left_s(-1), 1009, tolerance_s);
    progress_begin_work(1000);
    g_assert_cmpfloat_with_epsilon(progress_estimate_left_s(1200), 1200, tolerance_s);
}

static void
assert_ticks(Axis axis, const char *expected)
{
    g_autoptr(json_t) ticks = axis_list_ticks(&axis);
    g_auto(GStrv) labels = NULL;
    for (size_t i = 0; i < json_array_size(ticks); i++)
        strv_add(&labels, json_text_at(json_array_get(ticks, i), "label"));
    g_autofree char *line = strv_join(" ", labels);
    g_assert_cmpstr(line, ==, expected);
}

static void
test_ticks_are_round(void)
{
    assert_ticks((Axis){ 0, 9351 }, "0 2000 4000 6000 8000 10000");
    assert_ticks((Axis){ 0, 0.27 }, "0 0.05 0.1 0.15 0.2 0.25 0.3");
    assert_ticks((Axis){ 0.89, 1.87, true }, "1 1.2 1.4 1.6 1.8");
    assert_ticks((Axis){ 0.4, 9, true }, "0.5 1 2 4 8");
}

int
main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    ADD_TEST(test_rerun_hint_has_no_command_and_no_value);
    ADD_TEST(test_public_command_has_no_directory_of_the_user);
    ADD_TEST(test_time_left_includes_the_later_parts_of_the_run);
    ADD_TEST(test_ticks_are_round);
    return g_test_run();
}
