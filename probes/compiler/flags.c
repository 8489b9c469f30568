#include "probes/compiler/flags.h"

#include <string.h>

#include "probes/compiler/isa.h"
#include "probes/compiler/needs.h"
#include "probes/compiler/unsafe_flags.h"

#define WHY_NO_CONTRACTION "fused multiply-add would change float results"

typedef struct {
    const Compiler *compiler;
    const FlagsGoal *goal;
    Flags *flags;
    char **user_argv; /* the user's words, those in --cc included */
    Trial base;       /* under the user's flags alone */
    char **base_required;
    GError *fatal; /* once set, nothing more is tried */
} Chooser;

/* What an attempt must bring about. */
typedef struct {
    char **macros;
    bool sets_atomics;
    Atomics atomics;
} Effect;

static void
clear_note(void *data)
{
    FlagNote *note = data;
    g_free(note->flag);
    g_free(note->why);
}

static void
add_note(GArray *notes, const char *flag, const char *why)
{
    FlagNote note = { g_strdup(flag), g_strdup(why) };
    g_array_append_val(notes, note);
}

static char **
required_by(const Compiler *compiler, char *const *strv, const Trial *trial)
{
    g_auto(GStrv) all = strv_concat(compiler->argv, strv);
    g_auto(Needs) needs = needs_compute(
        compiler->arch, all, &(CompilerTarget){ .macros = trial->macros, .march = trial->march });
    if (trial->atomics == ATOMICS_LSE)
        set_add(&needs.required, "atomics");
    return g_steal_pointer(&needs.required);
}

static Flags *
describe_user_flags(const Compiler *compiler, const UserFlags *user, Trial *trial, GError **error)
{
    if (!compiler_try(compiler, user->strv, trial, error)) {
        g_autofree char *text = strv_quote_shell(user->strv);
        g_prefix_error(error, "cannot compile with \"%s\": ", text);
        return NULL;
    }
    Flags *flags = g_new0(Flags, 1);
    flags->strv = g_strdupv(user->strv);
    flags->required = required_by(compiler, user->strv, trial);
    flags->atomics = trial->atomics;
    flags->reasons = g_array_new(false, false, sizeof(FlagNote));
    flags->refusals = g_array_new(false, false, sizeof(FlagNote));
    g_array_set_clear_func(flags->reasons, clear_note);
    g_array_set_clear_func(flags->refusals, clear_note);
    if (user->added_optimisation)
        add_note(flags->reasons, "-O2", "setting CFLAGS makes configure drop its own -O2");
    if (user->added_no_contraction)
        add_note(flags->reasons, NO_CONTRACTION, WHY_NO_CONTRACTION);
    return flags;
}

Flags *
flags_describe(const Compiler *compiler, const UserFlags *user, GError **error)
{
    g_auto(Trial) trial = {};
    return describe_user_flags(compiler, user, &trial, error);
}

/* Why flags that compile will not do, or NULL if they will. */
static char *
find_objection(const Chooser *chooser, char *const *strv, const Trial *trial, const Effect *effect)
{
    g_auto(GStrv) warnings = set_subtract(trial->warnings, chooser->base.warnings);
    if (warnings)
        return g_strdup(warnings[0]);

    g_auto(GStrv) undefined = set_subtract(effect->macros, trial->macros);
    if (undefined)
        return g_strdup_printf("accepted, but ignored: %s is not defined", undefined[0]);
    if (effect->sets_atomics && trial->atomics != effect->atomics)
        return g_strdup_printf("accepted, but ignored: atomics are still %s",
                               atomics_names[trial->atomics]);

    g_auto(GStrv) required = required_by(chooser->compiler, strv, trial);
    g_auto(GStrv) allowed = strv_concat(chooser->goal->features, chooser->base_required);
    g_auto(GStrv) missing = set_subtract(required, allowed);
    return missing ? g_strdup_printf("this compiler takes it to include %s", missing[0]) : NULL;
}

/* Tries `more` after the flags so far.  A refusal is noted; any other failure is fatal. */
static bool
try_flags(Chooser *chooser, char *const *more, const Effect *effect)
{
    if (chooser->fatal)
        return false;
    g_auto(GStrv) strv = strv_concat(chooser->flags->strv, more);
    g_auto(Trial) trial = {};
    g_autoptr(GError) error = NULL;
    g_autofree char *objection = NULL;
    if (compiler_try(chooser->compiler, strv, &trial, &error) &&
        !(objection = find_objection(chooser, strv, &trial, effect)) &&
        compiler_finish_trial(chooser->compiler, strv, &trial, &error))
        return true;

    g_autofree char *flag = strv_join(" ", more);
    if (objection)
        add_note(chooser->flags->refusals, flag, objection);
    else if (error_is(error, ERROR_EXIT_STATUS))
        add_note(chooser->flags->refusals, flag,
                 trial.complaint ? trial.complaint : error->message);
    else
        g_propagate_prefixed_error(&chooser->fatal, g_steal_pointer(&error),
                                   "cannot try %s: ", flag);
    return false;
}

static void
add_flag(Chooser *chooser, const char *flag, const char *why)
{
    strv_add(&chooser->flags->strv, flag);
    strv_add(&chooser->flags->generated, flag);
    add_note(chooser->flags->reasons, flag, why);
}

static bool
attempt_atomics(Chooser *chooser, Atomics atomics, const char *why)
{
    char *flag = atomics == ATOMICS_OUTLINE ? "-moutline-atomics" : "-mno-outline-atomics";
    if (!try_flags(chooser, STRV(flag), &(Effect){ .sets_atomics = true, .atomics = atomics }))
        return false;
    add_flag(chooser, flag, why);
    return true;
}

static void
choose_atomics(Chooser *chooser, Atomics so_far)
{
    if (so_far == ATOMICS_X86 || so_far == ATOMICS_LSE ||
        strv_contains(chooser->user_argv, "-moutline-atomics") ||
        strv_contains(chooser->user_argv, "-mno-outline-atomics"))
        return;
    if (!chooser->goal->outline)
        attempt_atomics(chooser, ATOMICS_LLSC, "without LSE, the outline helpers only add a call");
    else if (!attempt_atomics(chooser, ATOMICS_OUTLINE,
                              "uses LSE where the CPU has it, and runs on any Armv8"))
        attempt_atomics(chooser, ATOMICS_LLSC, "this toolchain cannot do outline atomics");
}

static void
add_expected_effect(Effect *effect, const IsaOption *option)
{
    g_auto(GStrv) needs = strv_split(option->needs);
    set_add(&effect->macros, option->macro);
    effect->sets_atomics |= strv_contains(needs, "atomics");
}

/* Returns whether it works; *has_lse says whether it then makes atomics inline LSE. */
static bool
attempt_march(Chooser *chooser, const IsaOption *level, const GPtrArray *extensions, bool *has_lse)
{
    Effect effect = { .atomics = ATOMICS_LSE };
    add_expected_effect(&effect, level);
    for (guint i = 0; i < extensions->len; i++)
        add_expected_effect(&effect, extensions->pdata[i]);

    /* Keeps a toolchain that lacks the outline helpers from failing every level. */
    g_auto(GStrv) strv = isa_flags(level, extensions);
    if (chooser->base.atomics == ATOMICS_OUTLINE && !effect.sets_atomics)
        strv_add(&strv, "-mno-outline-atomics");
    bool works = try_flags(chooser, strv, &effect);
    if (works)
        *has_lse = effect.sets_atomics;
    g_strfreev(effect.macros);
    return works;
}

/* The extensions that work with this level, or NULL if the level itself does not. */
static GPtrArray *
settle_level(Chooser *chooser, const IsaOption *level, bool *has_lse)
{
    g_autoptr(GPtrArray) extensions = isa_extensions(level, chooser->goal->features);
    if (attempt_march(chooser, level, extensions, has_lse))
        return g_steal_pointer(&extensions);

    g_autoptr(GPtrArray) kept = g_ptr_array_new();
    if (extensions->len == 0 || !attempt_march(chooser, level, kept, has_lse))
        return NULL;
    for (guint i = 0; i < extensions->len; i++) {
        g_ptr_array_add(kept, extensions->pdata[i]);
        if (!attempt_march(chooser, level, kept, has_lse))
            g_ptr_array_remove_index(kept, kept->len - 1);
    }
    return g_steal_pointer(&kept);
}

/* Returns the atomics under the choice. */
static Atomics
choose_march(Chooser *chooser)
{
    g_autoptr(GPtrArray) levels = isa_levels(chooser->compiler->arch, chooser->goal->features);
    for (guint i = 0; i < levels->len; i++) {
        bool has_lse = false;
        g_autoptr(GPtrArray) extensions = settle_level(chooser, levels->pdata[i], &has_lse);
        if (extensions == NULL)
            continue;
        const char *why = chooser->goal->features == NULL ? "the base ISA, which every CPU has"
                          : has_lse
                              ? "the kernel reports all of its features; atomics are inline LSE"
                              : "the kernel reports all of its features";
        g_auto(GStrv) strv = isa_flags(levels->pdata[i], extensions);
        strv_foreach (word, strv)
            add_flag(chooser, *word, why);
        if (has_lse)
            return ATOMICS_LSE;
        return chooser->base.atomics == ATOMICS_LSE ? ATOMICS_LLSC : chooser->base.atomics;
    }
    return chooser->base.atomics;
}

static void
choose_mtune(Chooser *chooser, const Core *core)
{
    g_autofree char *list = g_strjoin(" ", core->name, core->like, NULL);
    g_auto(GStrv) names = strv_split(list);
    strv_foreach (name, names) {
        g_autofree char *flag = g_strconcat("-mtune=", *name, NULL);
        if (try_flags(chooser, STRV(flag), &(Effect){})) {
            add_flag(chooser, flag,
                     name == names ? "schedules for this core, and needs no feature"
                                   : "the nearest core that this compiler knows");
            return;
        }
    }
}

/* Learns what the whole set means, and proves it once more as a whole. */
static bool
finish_flags(Chooser *chooser, GError **error)
{
    Flags *flags = chooser->flags;
    g_auto(Trial) trial = {};
    if (!compiler_try(chooser->compiler, flags->strv, &trial, error))
        return false;
    g_strfreev(flags->required);
    flags->required = required_by(chooser->compiler, flags->strv, &trial);
    flags->atomics = trial.atomics;
    if (flags_allow_fused_multiply_add(chooser->compiler->arch, flags->strv, flags->required))
        add_flag(chooser, NO_CONTRACTION, WHY_NO_CONTRACTION);

    /* The user's own -march stands even where this CPU cannot run it; callers say so. */
    g_auto(GStrv) missing = set_subtract(flags->required, chooser->goal->features);
    return missing || compiler_try_running(chooser->compiler, flags->strv, error);
}

static bool
choose_all_flags(Chooser *chooser, GError **error)
{
    bool user_mcpu = strv_find_prefix(chooser->user_argv, "-mcpu=");
    bool user_march = user_mcpu || strv_find_prefix(chooser->user_argv, "-march=");
    choose_atomics(chooser, user_march ? chooser->base.atomics : choose_march(chooser));

    /* On x86-64 a CPU's name in -march tunes for it as well. */
    const char *march = strv_find_prefix(chooser->user_argv, "-march=");
    bool user_mtune = user_mcpu || strv_find_prefix(chooser->user_argv, "-mtune=") ||
                      (march && chooser->compiler->arch == ARCH_X86_64 && !strstr(march, "x86-64"));
    const Core *core = chooser->goal->core;
    if (core && core->vendor && !user_mtune)
        choose_mtune(chooser, core);

    if (chooser->fatal) {
        g_propagate_error(error, chooser->fatal);
        return false;
    }
    return finish_flags(chooser, error) ||
           fail_within(error, "cannot build and run a trial program: ");
}

Flags *
flags_choose(const Compiler *compiler, const UserFlags *user, const FlagsGoal *goal, GError **error)
{
    g_auto(Trial) base = {};
    g_autoptr(Flags) flags = describe_user_flags(compiler, user, &base, error);
    if (flags == NULL)
        return NULL;
    strv_foreach (native, user->natives)
        add_note(flags->refusals, *native,
                 "it means something else on each build host, so explicit flags replace it");

    g_auto(GStrv) user_argv = strv_concat(compiler->argv, user->strv);
    g_auto(GStrv) base_required = g_strdupv(flags->required);
    Chooser chooser = { compiler, goal, flags, user_argv, base, base_required, NULL };
    return choose_all_flags(&chooser, error) ? g_steal_pointer(&flags) : NULL;
}

void
flags_free(Flags *flags)
{
    g_strfreev(flags->strv);
    g_strfreev(flags->generated);
    g_strfreev(flags->required);
    g_array_unref(flags->reasons);
    g_array_unref(flags->refusals);
    g_free(flags);
}
