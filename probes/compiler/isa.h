/*
 * isa.h - which kernel-reported features each -march choice needs.  No I/O.
 */
#pragma once

#include "probes/cpu/arch.h"
#include "probes/os/strv.h"

/* A level such as "armv8.2-a", or an extension such as "+sve" or "-mpopcnt". */
typedef struct {
    Arch arch;
    const char *name;
    const char *needs;
    const char *macro; /* shows that it took effect, where every compiler defines one */
} IsaOption;

/* What a CPU with these features can run, as const IsaOption *.  Levels come best first. */
GPtrArray *isa_levels(Arch arch, char *const *features);

/* The extensions that the CPU has and the level does not include. */
GPtrArray *isa_extensions(const IsaOption *level, char *const *features);

char **isa_flags(const IsaOption *level, const GPtrArray *extensions);

/* Adds what the value of a -march needs, as far as it is made of these options. */
void isa_add_needs(char ***required, Arch arch, const char *march);
