/*
 * other_work.h - how much of our CPUs' time went to something other than us.
 *
 * Time that was neither idle, nor spent in interrupts, nor charged to us and our
 * children went to another process or to the hypervisor.  Children are charged
 * only once they have exited, so read this while no server or client runs.
 */
#pragma once

typedef struct {
    double now_s;
    double explained_s; /* summed over the CPUs that we may run on */
    int n_cpus;
} CpuAccount;

CpuAccount cpu_account_read(void);

/* The share of the usable CPUs' time that was lost since then.  Under a quota, those are fewer. */
double cpu_account_lost_share(const CpuAccount *since, int usable_cpus);
