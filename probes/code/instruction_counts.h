/*
 * instruction_counts.h - the atomic and delay instructions of binaries, by function.
 */
#pragma once

#include "probes/code/classify.h"

typedef struct {
    char *path;
    char *code_path; /* what objdump reads: the file, or a copy with fewer members */
    Elf *elf;
    GHashTable *functions; /* name to Counts; only functions that have any */
    Counts totals;
    GArray *marks; /* Mark */
} InstructionCounts;

/*
 * One InstructionCounts for each path.  Each keeps its file mapped, and every mapping makes
 * starting a process slower, so take no more than INSTRUCTION_COUNTS_BATCH at a time.
 */
constexpr int INSTRUCTION_COUNTS_BATCH = 256;
GPtrArray *instruction_counts_read_all(char *const *paths, guint count, GError **error);
InstructionCounts *instruction_counts_read(const char *path, GError **error);

/* The sum over the functions whose names begin with `prefix`. */
Counts instruction_counts_sum(const InstructionCounts *instruction_counts, const char *prefix);

/* The mode that most of these atomics were compiled in. */
Atomics counts_atomics(const Counts *counts);

void instruction_counts_free(InstructionCounts *instruction_counts);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(InstructionCounts, instruction_counts_free)
