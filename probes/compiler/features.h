/*
 * features.h - the ISA features that compilers can enable, and the kernel's name for each.  No I/O.
 */
#pragma once

#include "probes/cpu/arch.h"
#include "probes/os/strv.h"

typedef struct {
    /* Its names in flags, macros and Clang's target features, in lower case and without
       punctuation.  A final "*" makes one a prefix. */
    const char *spellings;

    /* In /proc/cpuinfo.  NULL if the kernel does not list it; "" if it adds no instruction that
       can trap in a server. */
    const char *kernel_name;

    bool is_automatic; /* compilers emit its instructions without an intrinsic */
    guint since_minor; /* on AArch64, part of Armv8.N and later; 0 if of no level */
} Feature;

/* `name` is spelled as in "-mavx2", "+sve2-aes" or "__AMX_TILE__", less the "-m" or "+". */
const Feature *feature_find(Arch arch, const char *name);

/* The rows of one architecture, ending with one whose `spellings` is NULL. */
const Feature *feature_get_table(Arch arch);

/* Whether "-mNAME" is known to enable no feature, as "-mfentry" and "-moutline-atomics" are. */
bool feature_is_other_option(const char *name);
