/*
 * unsafe_flags.h - flags under which PostgreSQL gives other answers, misreads its
 * data, or needs more of a CPU than its features can show.  No I/O.
 */
#pragma once

#include "probes/compiler/needs.h"

#define NO_CONTRACTION "-ffp-contract=off"

typedef struct {
    char *cause;      /* the flag, or what the compiler revealed */
    const char *harm; /* a sentence */
} UnsafeFlag;

/* Each gives the first hazard, or NULL.  A flag that a later one switches off is none. */
UnsafeFlag *unsafe_flag_find_in_flags(Arch arch, char *const *flags);

/* From the command lines that the compiler's driver runs, and the output of "-E -dM". */
UnsafeFlag *unsafe_flag_find_in_compiler(Arch arch, char *const *commands, const char *macros);

/* A feature that cannot be matched to a CPU. */
UnsafeFlag *unsafe_flag_find_in_needs(const Needs *needs);

/* From a profile's complete flags and the features that they need. */
UnsafeFlag *unsafe_flag_find_in_recipe(Arch arch, char *const *flags, char *const *required);

/*
 * Whether code that needs these features may fuse a multiply and an add under
 * these flags, where a stock build would not.  On AArch64 stock builds fuse too.
 */
bool flags_allow_fused_multiply_add(Arch arch, char *const *flags, char *const *required);

void unsafe_flag_free(UnsafeFlag *unsafe_flag);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(UnsafeFlag, unsafe_flag_free)
