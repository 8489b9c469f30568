/*
 * cpuinfo.h - parse /proc/cpuinfo.  No I/O.
 */
#pragma once

#include "probes/cpu/cpuinfo_text.h"

/* Fills in the architecture, the processors and the features. */
[[nodiscard]] bool cpuinfo_read(CpuinfoLines lines, Cpu *cpu, GError **error);
