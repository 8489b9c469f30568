/*
 * flags.c - which compiler flags may go into a package.
 *
 * A profile may come from anywhere, and its flags end up in a makefile on a
 * build host.  So each must be plain text to make and the shell, and must not
 * make the compiler load or run anything.
 */
#include "tuner/package/edit.h"

typedef enum { FLAG_KEEP, FLAG_LEAVE_OUT, FLAG_REFUSE } FlagAction;

#define NAME "[-+=.,:\\w]"
#define PATH "[-+=.,:~/\\w]"
#define MACRO "-[DU]\\w[-+=.:/\\w]*"

/* The first row that matches the whole flag decides, and a flag with no row is refused. */
static const struct {
    const char *pattern;
    FlagAction action;
} rules[] = {
    /* These only rename directories in debug data, so one that would need quoting can go. */
    { "-f(file|debug|macro|profile|coverage)-prefix-map=" PATH "+", FLAG_KEEP },
    { "-f(file|debug|macro|profile|coverage)-prefix-map=.*", FLAG_LEAVE_OUT },

    /* A distribution's hardening files can load plugins.  Its own build names those it wants. */
    { "(--?specs|--config)=/usr/(lib/rpm|share/dpkg)(/\\w[-.\\w]*)+", FLAG_LEAVE_OUT },

    { MACRO "(," NAME "*)?|-Wp(," MACRO ")+|-Wa,--noexecstack", FLAG_KEEP },

    /* These name a program or a library, or hand further options on. */
    { "-f(plugin|pass-plugin|use-ld|module|compare-debug|offload|openmp[=-]|thinlto-dist).*",
      FLAG_REFUSE },
    { "-(mllvm|mmlir|W[lap],|gcc-).*|.*=-.*", FLAG_REFUSE },

    { "-[OgmfW]" NAME "*|(-std|--param)=" NAME "+|-pipe|-pthread|-pedantic|-w", FLAG_KEEP },
};

static FlagAction
action_for(const char *flag)
{
    for (size_t i = 0; i < G_N_ELEMENTS(rules); i++) {
        g_autofree char *whole = g_strdup_printf("\\A(?:%s)\\z", rules[i].pattern);
        if (g_regex_match_simple(whole, flag, G_REGEX_RAW, 0))
            return rules[i].action;
    }
    return FLAG_REFUSE;
}

bool
package_select_flags(char *const *flags, char ***selected, char ***notes, GError **error)
{
    g_auto(GStrv) left_out = NULL;
    strv_foreach (word, flags) {
        /* A value in a word of its own is joined to its option, to be judged with it. */
        bool is_macro = strv_contains(STRV("-D", "-U"), *word);
        bool is_pair =
            word[1] && (is_macro || strv_contains(STRV("--param", "--config", "-specs"), *word));
        g_autofree char *flag =
            is_pair ? g_strconcat(word[0], is_macro ? "" : "=", word[1], NULL) : g_strdup(*word);
        word += is_pair;

        FlagAction action = action_for(flag);
        if (action == FLAG_REFUSE)
            return fail(error,
                        "the flag \"%s\" cannot go into a package" HINT
                        "Tune without it: the distribution's own flags stay in force anyway.",
                        flag);
        strv_add(action == FLAG_KEEP ? selected : &left_out, flag);
    }
    g_autofree char *list = strv_quote_shell(left_out);
    if (left_out)
        strv_addf(notes,
                  "these flags name files of the host that made the profile, and are left out, as "
                  "a package's build sets its own: %s.",
                  list);
    return true;
}
