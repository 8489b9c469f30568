/*
 * flags.h - choose compiler flags for a CPU.
 *
 * The part number chooses -mtune, and only reported features choose -march.  A
 * flag is taken when it compiles, assembles, links, has its effect, needs
 * nothing that the CPU lacks, and runs where the target is at hand.
 */
#pragma once

#include "probes/compiler/compiler.h"

typedef struct {
    char *flag, *why;
} FlagNote;

/* The user's own flags, made complete: what they would build with, without us. */
typedef struct {
    char **strv;
    char **natives;          /* "native" flags that were taken out, for explicit ones to replace */
    bool added_optimisation; /* -O2 */
    bool added_no_contraction; /* -ffp-contract=off */
} UserFlags;

typedef struct {
    char **strv; /* complete: the user's, then ours */
    char **generated;
    char **required; /* features */
    Atomics atomics;
    GArray *reasons, *refusals; /* FlagNote */
} Flags;

typedef struct {
    char *const *features; /* what the flags may need */
    const Core *core;      /* what to tune for; may be NULL */
    bool outline;          /* without inline LSE: outline atomics, rather than LL/SC */
} FlagsGoal;

/* Reads response files, and refuses what unsafe_flags.h describes.  Runs the compiler. */
[[nodiscard]] bool user_flags_parse(const char *text, const Compiler *compiler, UserFlags *user,
                                    GError **error);
void user_flags_clear(UserFlags *user);

/* The user's flags alone. */
Flags *flags_describe(const Compiler *compiler, const UserFlags *user, GError **error);
Flags *flags_choose(const Compiler *compiler, const UserFlags *user, const FlagsGoal *goal,
                    GError **error);

void flags_free(Flags *flags);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(UserFlags, user_flags_clear)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Flags, flags_free)
