/*
 * lscpu.h - parse lscpu's output.  No I/O.
 */
#pragma once

#include "probes/cpu/cpuinfo_text.h"

/* Fills in the architecture, the processors and the features. */
[[nodiscard]] bool lscpu_read(CpuinfoLines lines, Cpu *cpu, GError **error);
