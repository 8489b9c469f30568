#include <string.h>

#include "probes/os/prompts.h"
#include "tests/unit/add_test.h"
#include "tuner/cli/lists.h"
#include "tuner/render/template.h"
#include "tuner/source/hook.h"

static void
test_values_are_never_read_as_template_or_markup(void)
{
    g_autoptr(json_t) data = json_pack("{ss s[{ss}{}]}", "a", "<b>{{a}}\033", "list", "a", "inner");
    g_autofree char *text = template_render_text(
        "{{#list}}\n{{a}};\n{{/list}}\n{{^none}}end{{/none}}", data, ESCAPE_HTML);
    g_assert_cmpstr(text, ==, "inner;\n&lt;b&gt;{{a}}?;\nend");
}

static void
test_hooks_come_out_to_the_byte(void)
{
    static const char stock[] =
        "a\r\n#  define MAX_DELAY_USEC\t\\\r\n(1000 * 1000L) /* runs\r\n on */\r\n"
        "void perform_spin_delay(SpinDelayStatus *s) {\r\n\tSPIN_DELAY();\r\nno line end";
    g_autofree char *hooked = hook_insert(stock, HOOK_S_LOCK_C, NULL);
    g_assert_nonnull(strstr(hooked, " on */\r\n#define PG_SPINTUNE_IN_S_LOCK_C"));
    g_assert_nonnull(strstr(hooked, "PG_SPINTUNE_WAIT(s);"));
    g_autofree char *restored = hook_remove(hooked);
    g_assert_cmpstr(restored, ==, stock);
    for (const char *end = hooked; (end = strchr(end + 1, '\n'));)
        g_assert_cmpint(end[-1], ==, '\r');
}

static void
test_doubtful_anchors_are_refused(void)
{
#define WAITING(body) "void perform_spin_delay(SpinDelayStatus *s)\n{\n" body "}\n"
    static const char *const texts[] = {
        "#define MAX_DELAY_USEC 1\n" WAITING("/*\nSPIN_DELAY();\n*/\n"),
        "#define MAX_DELAY_USEC 1\n" WAITING("#define PAUSE \\\nSPIN_DELAY();\n"),
        "#define MAX_DELAY_USEC 1\n" WAITING("") "void other(void)\n{\nSPIN_DELAY();\n}\n",
        "#define MAX_DELAY_USEC 1\n#define MAX_DELAY_USEC 2\n" WAITING("SPIN_DELAY();\n"),
        "#define MAX_DELAY_USEC_2 1\n" WAITING("SPIN_DELAY();\n"),
    };
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        g_assert_null(hook_insert(texts[i], HOOK_S_LOCK_C, NULL));
}

static void
test_counts_are_sorted_and_bounded(void)
{
    g_autoptr(GArray) counts = NULL;
    g_assert_true(list_parse_counts("--workers", "64, 8,08,1024,", 1024, &counts, NULL));
    g_assert_cmpmem(counts->data, counts->len * sizeof(int), ((int[]){ 8, 64, 1024 }),
                    3 * sizeof(int));
    strv_foreach (bad, STRV("", "0", "1025", "-1", "1.5", "8x", "1 2"))
        g_assert_false(list_parse_counts("--workers", *bad, 1024, &counts, NULL));
}

static void
test_prompts_and_fences_are_known(void)
{
    strv_foreach (prompt, STRV("me@db1:~$ cat samples", "[root@db1 tmp]#", "(env) me@mac ~ % ", "$",
                               "PS C:\\Users\\me> ", "\xe2\x9d\xaf ls", "```json", " ~~~"))
        g_assert_true(line_is_prompt(*prompt));
}

static void
test_damaged_data_is_no_prompt(void)
{
    strv_foreach (line, STRV("\"round\": 3,", "avx2 bmi2", "phase,round", ""))
        g_assert_false(line_is_prompt(*line));
}

int
main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    ADD_TEST(test_values_are_never_read_as_template_or_markup);
    ADD_TEST(test_hooks_come_out_to_the_byte);
    ADD_TEST(test_doubtful_anchors_are_refused);
    ADD_TEST(test_counts_are_sorted_and_bounded);
    ADD_TEST(test_prompts_and_fences_are_known);
    ADD_TEST(test_damaged_data_is_no_prompt);
    return g_test_run();
}
