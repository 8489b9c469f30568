/*
 * stock_lock.c - say what a tree's own lock does.
 *
 * Stock differs between minor releases, and the files differ in ways that do
 * not matter, so behaviour is compared rather than text.  The preprocessor
 * picks the architecture's branch.
 */
#include <string.h>

#include "probes/compiler/compiler.h"
#include "probes/os/files.h"
#include "probes/os/process.h"
#include "probes/os/temp_directory.h"
#include "tuner/source/hook.h"
#include "tuner/source/release.h"
#include "tuner/source/tree.h"

#define SEPARATOR "@@"
#define QUESTIONS                                                                                  \
    "\n@@ TAS_SPIN(lock) @@ SPIN_DELAY() @@ MIN_SPINS_PER_DELAY @@ DEFAULT_SPINS_PER_DELAY"        \
    " @@ MAX_SPINS_PER_DELAY @@ NUM_DELAYS @@ MIN_DELAY_USEC @@ MAX_DELAY_USEC\n"

enum {
    CODE,
    TAS_SPIN,
    DELAY,
    MIN_SPINS,
    DEFAULT_SPINS,
    MAX_SPINS,
    SLEEPS,
    SHORTEST,
    LONGEST,
    N_ANSWERS
};

static char *
describe_delay(const char *code, const char *expansion)
{
    const char *function =
        strstr(expansion, "spin_delay") ? strstr(code, "spin_delay(void)") : NULL;
    g_autofree char *body =
        function ? g_strndup(function, strcspn(function, "}")) : g_strdup(expansion);
    g_strcanon(body, G_CSET_a_2_z G_CSET_DIGITS "_", ' ');
    g_auto(GStrv) strv = strv_split(body);
    g_auto(GStrv) found = NULL;
    strv_foreach (word, strv) {
        if (strv_contains(STRV("pause", "isb", "yield", "sb", "wfe"), *word))
            strv_add(&found, *word);
        else if (g_str_equal(*word, "rep"))
            strv_add(&found, "pause");
        else if (g_str_equal(*word, "for") || g_str_equal(*word, "while"))
            strv_add(&found, "a loop of");
    }
    return found ? strv_join(" ", found) : g_strdup("no delay");
}

char *
tree_describe_lock(const Tree *tree, Arch arch, char *const *compiler, GError **error)
{
    g_autofree char *both = g_strconcat(tree->stock.of[TREE_S_LOCK_H], "\n",
                                        tree->stock.of[TREE_S_LOCK_C], QUESTIONS, NULL);
    g_autofree char *source = hook_strip_includes(both, "");
    g_autoptr(TempDirectory) temp_directory = temp_directory_new(NULL, error);
    if (temp_directory == NULL || !file_write(temp_directory->path, "lock.c", source, error))
        return NULL;

    g_autofree char *path = temp_directory_join(temp_directory, "lock.c");
    g_auto(GStrv) argv =
        strv_concat(compiler, STRV("-E", "-P", "-w", "-undef", "-D__GNUC__=10", "-DHAVE_SPINLOCKS",
                                   "-DHAVE_GCC__SYNC_INT32_TAS", path));
    strv_addf(&argv, "-D__%s__", arch_names[arch]);
    g_autofree char *output =
        process_capture(&(ProcessSpec){ .argv = argv, .timeout_s = 15 }, error);
    if (output == NULL) {
        g_prefix_error(error, "cannot read the tree's lock: ");
        return NULL;
    }
    g_auto(GStrv) answers = g_strsplit(output, SEPARATOR, -1);
    if (strv_count(answers) != N_ANSWERS)
        return fail_null(error,
                         "cannot read the tree's lock: the preprocessor's answer is garbled");
    for (int i = MIN_SPINS; i < N_ANSWERS; i++)
        g_strstrip(g_strdelimit(answers[i], "L", ' '));

    g_autofree char *delay = describe_delay(answers[CODE], answers[DELAY]);
    return g_strdup_printf("%s, %s, %s to %s spins from %s, %s sleeps of %s to %s us", delay,
                           strchr(answers[TAS_SPIN], '?') ? "plain load first" : "no plain load",
                           answers[MIN_SPINS], answers[MAX_SPINS], answers[DEFAULT_SPINS],
                           answers[SLEEPS], answers[SHORTEST], answers[LONGEST]);
}

static char *
describe_other_stock(const Tree *tree, const Profile *profile, char *const *compiler)
{
    const char *measured = profile->baseline_lock;
    if (*measured == '\0')
        return NULL;
    g_auto(GStrv) usual = NULL;
    if (!strv_parse_shell(compiler_default_command(), "CC", &usual, NULL) || usual == NULL)
        strv_add(&usual, "cc");

    g_autoptr(GError) error = NULL;
    g_autofree char *tree_lock =
        tree_describe_lock(tree, profile->arch, compiler ? compiler : usual, &error);
    if (tree_lock == NULL)
        return g_strdup_printf(
            "this tree's stock lock was not compared with the measured one: %.*s.",
            (int) strcspn(error->message, "\n"), error->message);
    if (g_str_equal(tree_lock, measured))
        return NULL;
    return g_strdup_printf(
        "this tree's stock lock (%s) differs from the one that was measured (%s). The profile is "
        "safe to use, but its figures are not about this tree; tune with --pg-source for those.",
        tree_lock, measured);
}

void
tree_add_notes(const Tree *tree, const Profile *profile, char *const *compiler, char ***notes)
{
    release_add_note(tree->version, notes);
    g_autofree char *note = describe_other_stock(tree, profile, compiler);
    if (note)
        strv_add(notes, note);
}
