/*
 * cores.h - what we know about cores and the products built from them.
 *
 * None of it can add a feature: only the kernel's report does that.
 */
#pragma once

#include <glib.h>

/* Arm's implementer codes are one byte, so these cannot collide with them. */
enum { VENDOR_INTEL = 0x100, VENDOR_AMD, VENDOR_HYGON, VENDOR_OTHER };

#define X86_PART(family, model) ((family) << 8 | (model))

typedef struct {
    const char *name; /* GCC's, where it has one */
    guint vendor;
    guint parts[8][2];  /* inclusive ranges; the second of a pair may be left 0 */
    const char *like;   /* the next best -mtune names, for older compilers */
    const char *marker; /* a feature that tells it from a later row with the same part */
    const char *lacks;  /* features that some kernels report for it wrongly */
    int size;           /* on mixed hosts the largest is timed; 0 is a usual big core */
} Core;

/* Never NULL: a core with no row is named "unknown". */
const Core *core_find(guint vendor, guint part, char *const *features);

/* The first row of that name, or NULL. */
const Core *core_named(const char *name);

typedef struct {
    const Core *core;
    guint vendor;
    char *const *features;
    double bogomips;
    const char *dmi_vendor; /* NULL where there is no DMI */
} ProductClues;

/* NULL if it cannot be told.  A name from weak marks begins with "probably". */
char *product_guess(const ProductClues *clues);
