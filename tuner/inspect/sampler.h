/*
 * sampler.h - have Linux's perf record where a server's processes are.
 *
 * A sample holds an address, a time and on Arm the link register: no stack, and
 * so nothing of a query.  Where whole CPUs are sampled, mappings from before the start are left
 * out.
 */
#pragma once

#include "probes/os/process.h"
#include "tuner/inspect/target.h"

/* Starts a recording to `path`.  The error says what is missing: perf, a setting or a privilege. */
Process *sampler_start(const Target *target, double seconds, const char *path, GError **error);
