/*
 * needs.h - which kernel-reported features a set of flags needs.  No I/O.
 *
 * A feature is needed if the compiler may use it unasked, or if a flag names it.
 * One that only intrinsics reach, and that merely comes with a CPU's name, is not:
 * hypervisors and kernels hide such features on hosts that run the code well.
 */
#pragma once

#include "probes/cpu/arch.h"
#include "probes/os/strv.h"

/* What a compiler reveals about a set of flags.  All NULL where no compiler is at hand. */
typedef struct {
    char *const *macros;       /* the names that are set */
    char *const *march_macros; /* on x86-64, those of them that -march=x86-64 would not set */
    const char *march;         /* on AArch64, the level and extensions in effect */
} CompilerTarget;

typedef struct {
    char **required; /* as the kernel names them */
    char *unmatched; /* the first flag, modifier or macro whose feature has no such name, or NULL */
} Needs;

Needs needs_compute(Arch arch, char *const *flags, const CompilerTarget *target);
void needs_clear(Needs *needs);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Needs, needs_clear)

/* From the "-target-feature +v8.2a" pairs of Clang's driver, to the form of an AArch64 -march. */
char *march_from_target_features(char *const *strv);
