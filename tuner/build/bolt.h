/*
 * bolt.h - lay a linked server's code out again with BOLT, by counts of its branches.
 */
#pragma once

#include "tuner/build/builder.h"

typedef struct {
    char *program;     /* llvm-bolt */
    char **link_flags; /* that the server must be linked with */
} Bolt;

/* Refuses an architecture on which a laid-out server is not known to be correct. */
[[nodiscard]] bool bolt_check_arch(Arch arch, GError **error);

[[nodiscard]] bool bolt_open(Bolt *bolt, const Builder *builder, const Compiler *compiler,
                             GError **error);

/* Replaces the program with one that writes to COUNTS_RAW. */
[[nodiscard]] bool bolt_instrument(const Bolt *bolt, const Builder *builder, const char *program,
                                   GError **error);

/* Makes COUNTS_KEPT's layout from COUNTS_RAW, for the program as it was before that. */
[[nodiscard]] bool bolt_collect(const Bolt *bolt, const Builder *builder, const char *program,
                                GError **error);

/*
 * Replaces the program with one that is laid out.  Fails unless that is hardened as it was, also
 * after strip.  *matched gets the share of the functions with counts that fitted exactly.
 */
[[nodiscard]] bool bolt_lay_out(const Bolt *bolt, const Builder *builder, const char *program,
                                double *matched, GError **error);

void bolt_clear(Bolt *bolt);
