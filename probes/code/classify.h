/*
 * classify.h - count atomic and delay instructions in objdump's output.
 *
 * This is the one classifier behind probe, the kernel check and audit.  A call
 * to one of the compiler's outline helpers counts as "outline".  Helpers are
 * known by shape, so stripping does not hide them, and their bodies are left
 * out: both of their paths are there, but a CPU runs only one.
 */
#pragma once

#include "probes/code/elf_file.h"
#include "probes/code/marks.h"

typedef enum {
    INSN_LLSC, /* load-exclusives, so one for each sequence */
    INSN_LSE,
    INSN_OUTLINE,
    INSN_LOCKED,
    INSN_PAUSE,
    INSN_YIELD,
    INSN_ISB,
    INSN_SB,
    INSN_WFE,
    INSN_SWAP, /* these two are counted as well as one of the above */
    INSN_CAS,
    N_INSN_KINDS
} InsnKind;

extern const char *const insn_names[];

typedef struct {
    guint of[N_INSN_KINDS];
} Counts;

void counts_add(Counts *sum, const Counts *more);

typedef struct Classifier Classifier;

/* Reads "objdump -dr --no-show-raw-insn" for all of the file or a range of it. */
Classifier *classifier_new(const Elf *elf);
void classifier_feed(char *line, void *classifier);
void classifier_free(Classifier *classifier);

/* Function name to Counts, from the classifiers of all the ranges of one file. */
GHashTable *classifier_finish(Classifier *const *parts, guint n_parts);

/* Mark, for the range that this one read.  Empty unless the file is linked. */
const GArray *classifier_marks(const Classifier *classifier);
