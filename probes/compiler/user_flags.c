/*
 * user_flags.c - read the flags that the user brings.
 */
#include "probes/compiler/flags.h"
#include "probes/compiler/needs.h"
#include "probes/compiler/unsafe_flags.h"
#include "probes/os/files.h"

/* Response files may name each other.  Real ones are few, so more than this is a loop. */
constexpr int MAX_RESPONSE_FILES = 16;

static bool
is_native(const char *flag)
{
    return g_str_has_prefix(flag, "-march=native") || g_str_has_prefix(flag, "-mcpu=native") ||
           g_str_equal(flag, "-mtune=native");
}

/* A profile must hold the flags themselves: "@FILE" would mean others on the next host. */
static bool
split_flags(const char *text, const char *what, int *n_files, char ***flags, GError **error)
{
    g_auto(GStrv) strv = NULL;
    if (!strv_parse_shell(text, what, &strv, error))
        return false;
    strv_foreach (word, strv) {
        if (**word != '@') {
            strv_add(flags, *word);
            continue;
        }
        if (++*n_files > MAX_RESPONSE_FILES)
            return fail_usage(error, "the flags name more than %d response files",
                              MAX_RESPONSE_FILES);
        g_autofree char *content = file_read_text(*word + 1, MEGABYTE, error);
        if (content == NULL || !split_flags(content, *word, n_files, flags, error))
            return false;
    }
    return true;
}

static bool
refuse_flag(const UnsafeFlag *unsafe_flag, const char *source, GError **error)
{
    return fail_usage(error, "cannot build PostgreSQL with %s" DETAIL "%s" HINT "%s",
                      unsafe_flag->cause, unsafe_flag->harm, source);
}

/* The macros that only the -march in `flags`, or the compiler's default one, sets. */
static bool
find_march_macros(const Compiler *compiler, char *const *flags, char *const *macros,
                  char ***march_macros, GError **error)
{
    g_auto(GStrv) base_flags = NULL;
    strv_foreach (flag, flags)
        if (!g_str_has_prefix(*flag, "-march="))
            strv_add(&base_flags, *flag);
    strv_add(&base_flags, "-march=x86-64");
    g_autofree char *definitions = compiler_macros(compiler, base_flags, error);
    g_auto(GStrv) base_macros = definitions ? macros_that_are_set(definitions) : NULL;
    *march_macros = set_subtract(macros, base_macros);
    return definitions != NULL;
}

static bool
check_features(const Compiler *compiler, UserFlags *user, const char *definitions, GError **error)
{
    g_auto(GStrv) arguments = strv_concat(compiler->argv, user->strv);
    g_auto(GStrv) macros = macros_that_are_set(definitions), march_macros = NULL;
    g_autofree char *march = NULL;
    if (!(compiler->arch == ARCH_X86_64
              ? find_march_macros(compiler, user->strv, macros, &march_macros, error)
              : compiler_expand_march(compiler, user->strv, &march, error)))
        return false;
    g_auto(Needs) needs =
        needs_compute(compiler->arch, arguments, &(CompilerTarget){ macros, march_macros, march });
    user->added_no_contraction =
        flags_allow_fused_multiply_add(compiler->arch, user->strv, needs.required);
    g_autoptr(UnsafeFlag) unmatched = unsafe_flag_find_in_needs(&needs);
    return unmatched == NULL ||
           refuse_flag(unmatched,
                       "Leave out the flag that enables it. Without a -march or -mcpu of yours, "
                       "pg_spintune chooses one that this CPU can run.",
                       error);
}

/* The words as given name the offending flag best; the compiler then shows what else reaches it. */
static bool
examine_flags(const Compiler *compiler, UserFlags *user, GError **error)
{
    g_auto(GStrv) user_argv = strv_concat(compiler->argv, user->strv);
    g_autoptr(UnsafeFlag) named = unsafe_flag_find_in_flags(compiler->arch, user_argv);
    if (named)
        return refuse_flag(named, "Leave it out.", error);

    g_auto(GStrv) commands = NULL;
    g_autofree char *macros = compiler_macros(compiler, user->strv, error);
    if (macros == NULL || !compiler_commands(compiler, user->strv, &commands, error)) {
        g_autofree char *text = strv_quote_shell(user->strv);
        return fail_within(error, "cannot compile with \"%s\": ", text);
    }
    g_autoptr(UnsafeFlag) revealed = unsafe_flag_find_in_compiler(compiler->arch, commands, macros);
    if (revealed)
        return refuse_flag(
            revealed,
            "It comes from one of your flags, a wrapper, a specs file or the compiler's "
            "defaults. Run the compiler with your flags and -### to see which.",
            error);
    return check_features(compiler, user, macros, error);
}

bool
user_flags_parse(const char *text, const Compiler *compiler, UserFlags *user, GError **error)
{
    strv_foreach (word, compiler->argv)
        if (is_native(*word))
            return fail_usage(error,
                              "--cc holds %s" HINT
                              "Give it in --cflags, where it is turned into explicit flags.",
                              *word);

    g_auto(GStrv) user_argv = NULL;
    if (!split_flags(text, "--cflags", &(int){ 0 }, &user_argv, error))
        return false;
    strv_foreach (word, user_argv)
        strv_add(is_native(*word) ? &user->natives : &user->strv, *word);

    /* This comes first, as a -O2 of ours would hide an -Ofast in --cc. */
    if (!examine_flags(compiler, user, error))
        return false;

    /* configure drops its own -O2 as soon as CFLAGS is set. */
    user->added_optimisation = strv_find_prefix(user->strv, "-O") == NULL;
    if (user->added_optimisation)
        strv_add(&user->strv, "-O2");
    if (user->added_no_contraction)
        strv_add(&user->strv, NO_CONTRACTION);
    return true;
}

void
user_flags_clear(UserFlags *user)
{
    g_strfreev(user->strv);
    g_strfreev(user->natives);
}
