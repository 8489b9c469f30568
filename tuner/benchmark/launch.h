/*
 * launch.h - one round of the kernels: write a plan, run the program, read its replies.
 */
#pragma once

#include "tuner/benchmark/kernel_program.h"

extern const BenchmarkMethods kernel_methods;

/* Sets the kernel's costs, and its rate of busy work. */
[[nodiscard]] bool launch_calibrate(Kernel *kernel, GError **error);

typedef enum { REPLY_SLICE, REPLY_BROKEN, REPLY_GARBLED } Reply;

/* Reads one line of the kernel's output into the figures of a sample. */
Reply launch_parse_reply(const char *line, Sample *sample, guint *retries);
