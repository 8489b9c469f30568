/*
 * marks.h - the addresses at which a profiler's sample means an atomic or a delay.
 *
 * An interrupt is taken when an instruction has finished, so the time of a slow
 * one shows on the next.  A mark therefore reaches one instruction further.
 */
#pragma once

#include "probes/cpu/arch.h"
#include "probes/os/error.h"

typedef struct {
    guint64 first, last;
    bool is_delay;
    bool takes_slock; /* it swaps something the size of a slock_t */
    bool is_helper;   /* an outline helper's body, which works for its caller */
} Mark;

/* One instruction, as the classifier saw it. */
typedef struct {
    guint64 address;
    const char *mnemonic, *operands;
    bool is_atomic, is_delay, is_swap, is_cas, opens_loop; /* the last is a load-exclusive */
    const guint64 *helper;                                 /* its entry, inside a helper's body */
} Instruction;

typedef struct {
    Arch arch;
    GArray *marks;  /* Mark, by address */
    int n_to_cover; /* instructions that the last mark still takes in */
    bool in_loop;
} Marker;

void marker_feed(Marker *marker, const Instruction *instruction);

/* NULL if the address is in none. */
const Mark *marks_find(const GArray *marks, guint64 address);
