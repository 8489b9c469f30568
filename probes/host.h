/*
 * host.h - everything that probe finds out: the CPU, the compiler, the flags.
 */
#pragma once

#include "probes/compiler/flags.h"
#include "probes/cpu/topology.h"

/* Every string may be NULL. */
typedef struct {
    char *cpuinfo, *cc, *cflags, *runner, *instance;
    gboolean portable;
    bool pins_workers; /* the command times kernels, which need idle CPUs */
} HostOptions;

typedef struct {
    Cpu *cpu;
    Topology *topology;
    Compiler *compiler;
    UserFlags user;
    Flags *stock_flags; /* the user's alone */
    Flags *flags;       /* with ours */
    Atomics default_atomics;
    bool portable;
    bool foreign;  /* known through a cpuinfo file or an emulator, so nothing can be timed on it */
    bool emulated; /* it is foreign, but programs run on it: under a runner, or a whole emulated
                      machine */
} Host;

Host *host_probe(const HostOptions *options, GError **error);

/* Flags for the host that compile atomics as outline calls, or as LL/SC, where that can be had. */
Flags *host_flags_without_lse(const Host *host, bool outline, GError **error);

void host_free(Host *host);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Host, host_free)
