/*
 * cpu_parse.h - a CPU from the text that describes it.
 */
#pragma once

#include "probes/cpu/cpu.h"

/* Parses /proc/cpuinfo or lscpu's output, with "\n" line ends.  Does no I/O. */
Cpu *cpu_parse(const char *text, GError **error);
