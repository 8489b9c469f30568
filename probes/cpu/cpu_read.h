/*
 * cpu_read.h - a CPU from this host, or from a cpuinfo file.
 */
#pragma once

#include "probes/cpu/cpu.h"

/* From a file that holds such text, or from this host if the path is NULL. */
Cpu *cpu_read(const char *cpuinfo_path, GError **error);

/* Refines the product, instance type and hypervisor from a directory like /sys/class/dmi/id. */
void cpu_read_dmi(Cpu *cpu, const char *directory);
