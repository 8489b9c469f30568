/*
 * counts.h - how each compiler counts what a server does, and uses the counts.
 */
#pragma once

#include "tuner/build/builder.h"

/* Directories in the builder's temporary directory. */
#define COUNTS_RAW "raw-counts" /* where an instrumented server writes */
#define COUNTS_KEPT "training"  /* what --save-training keeps, and --training brings */
#define COUNTS_COMPILER COUNTS_KEPT "/counts"

typedef struct {
    const char *id;             /* the compiler's */
    const char *required_tools; /* for the hint when the trial build fails */

    /* Adds the flags of the final build, which are also given to its link. */
    void (*add_use_flags)(char ***flags, const Builder *builder, const Compiler *compiler);
    char *const *bolt_flags;
    char *const *retry_flags; /* for a file on which counts of another build crash the compiler */

    /* Makes COUNTS_COMPILER from COUNTS_RAW. */
    bool (*collect)(const Builder *builder, const Compiler *compiler, GError **error);

    /* How many functions have counts, and the warning that one of them did not fit its code. */
    double (*count_functions)(const Builder *builder, const Compiler *compiler);
    const char *misfit;

    int version_parts; /* of the compiler's version that must be the same for counts to be read */
} Counting;

const Counting *counting_of(const Compiler *compiler);

/* Fails if COUNTS_RAW is empty. */
[[nodiscard]] bool counts_check_written(const Builder *builder, GError **error);

/* The share of the functions with counts that fitted, by the log from this offset on. */
double counts_matched_share(const Builder *builder, const Compiler *compiler, size_t log_offset);
