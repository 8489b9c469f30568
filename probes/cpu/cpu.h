/*
 * cpu.h - a CPU as its kernel reports it, from a cpuinfo file or from this host.
 */
#pragma once

#include "probes/cpu/arch.h"
#include "probes/cpu/cores.h"
#include "probes/os/strv.h"

constexpr int CPU_MAX_PROCESSORS = 8192;
constexpr int CPU_MAX_FEATURES = 1024;

typedef struct {
    guint number; /* the kernel's */
    guint vendor, part;
    const Core *core;
} Processor;

typedef struct {
    Arch arch;
    GArray *processors;    /* Processor */
    const Core *core;      /* the biggest */
    char **features;       /* the kernel's names; a set of what every processor has */
    char **absent;         /* what CPUID denies, whatever /proc/cpuinfo may say */
    char **misreported;    /* what the kernel reports but one of the cores lacks */
    bool emulated;         /* we ourselves run under an emulator, which starts no program of ours */
    bool machine_emulated; /* its kernel runs under one too, as in qemu-system without KVM */
    bool from_cpuinfo_file;
    double bogomips;
    char *product;  /* may be NULL, like the two below */
    char *instance; /* the instance type, never the instance's id */
    char *hypervisor;
} Cpu;

/* Names the product from the marks in the cpuinfo file, and from the DMI vendor if that is known.
 */
void cpu_name_product(Cpu *cpu, const char *dmi_vendor);

void cpu_free(Cpu *cpu);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Cpu, cpu_free)
