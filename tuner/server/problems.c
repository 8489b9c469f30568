#include "tuner/server/problems.h"

static void
problem_free(void *data)
{
    Problem *problem = data;
    g_free(problem->text);
    g_free(problem->cure);
    g_free(problem);
}

Problems *
problems_new(void)
{
    return g_ptr_array_new_with_free_func(problem_free);
}

void
problems_add(Problems *problems, Problem problem)
{
    Problem *added = g_memdup2(&problem, sizeof problem);
    for (guint i = 0; i < problems->len; i++) {
        if (g_str_equal(((Problem *) problems->pdata[i])->text, added->text)) {
            problem_free(added);
            return;
        }
    }
    g_ptr_array_add(problems, added);
}

bool
problems_remove_cured(Problems *problems, const char *cure)
{
    guint count_before = problems->len;
    for (guint i = problems->len; i-- > 0;)
        if (g_strcmp0(((Problem *) problems->pdata[i])->cure, cure) == 0)
            g_ptr_array_remove_index(problems, i);
    return problems->len < count_before;
}

bool
problems_report(const Problems *problems, const char *extension_hint, GError **error)
{
    if (problems->len == 0)
        return true;
    g_autoptr(GString) details = g_string_new(NULL), options = g_string_new(NULL);
    g_auto(GStrv) cures = NULL;
    bool needs_extension = false;
    for (guint i = 0; i < problems->len; i++) {
        const Problem *problem = problems->pdata[i];
        needs_extension |= problem->needs_extension;
        g_string_append_printf(details, DETAIL "%s.", problem->text);
        if (problem->cure == NULL)
            continue;
        g_autofree char *quoted = shell_quote_word(problem->cure);
        g_string_append_printf(details, " Cure: --set %s", quoted);
        if (!strv_contains(cures, quoted))
            g_string_append_printf(options, " --set %s", quoted);
        strv_add(&cures, quoted);
    }
    fail(error, "your settings and setup have %u problem%s on this host%s", problems->len,
         problems->len > 1 ? "s" : "", details->str);
    if (needs_extension)
        error_append(error, HINT "%s", extension_hint);
    return cures && error_append(error, HINT "To apply the cures, add:%s", options->str);
}
