/*
 * kernel.h - the Benchmark that times locks in small programs of our own.
 *
 * All candidates are linked into one program.  Each is compiled from the very
 * header that would be shipped, with its own s_lock.c under renamed symbols.
 */
#pragma once

#include "tuner/benchmark/kernel_program.h"
#include "tuner/source/tree.h"

/* Builds the harness, for the scenarios of these cells, and calibrates it. */
Kernel *kernel_new(const Host *host, const Tree *tree, const GArray *cells, GError **error);

/* Only the calibration. */
[[nodiscard]] bool kernel_measure_delays(const Host *host, DelayCosts *costs, GError **error);

/* Compiles more candidates and links the program.  What the builds point to must outlive it. */
[[nodiscard]] bool kernel_add(Kernel *kernel, const CandidateBuild *builds, guint count,
                              GError **error);

/* Forgets every candidate, so that the names can be used again. */
void kernel_reset(Kernel *kernel);

/* Rejects each candidate whose linked code lacks what it claims, or has what it should not. */
[[nodiscard]] bool kernel_check(Kernel *kernel, GError **error);

void kernel_free(Kernel *kernel);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Kernel, kernel_free)
