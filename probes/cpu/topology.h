/*
 * topology.h - the CPUs that we may use, and the order to fill them in.
 */
#pragma once

#include "probes/cpu/cpu.h"

typedef struct {
    int usable_cpus;   /* within the affinity mask and the cgroup quota */
    double quota_cpus; /* INFINITY without a quota */
    int cores, threads_per_core, numa_nodes, packages; /* 0 where unknown */
    char *governor;                                    /* may be NULL */
    GArray *timed_cpus; /* int: usable CPUs of the biggest type, as a scheduler would fill them */
} Topology;

/*
 * Of this host, unless the CPU is from a cpuinfo file, which tells only how many processors there
 * are. Under a CPU quota, `prefers_idle_cpus` samples the CPUs for 100 ms to order timed_cpus.
 */
Topology *topology_read(const Cpu *cpu, bool prefers_idle_cpus, GError **error);

void topology_free(Topology *topology);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Topology, topology_free)
