/*
 * cpu_time.h - how the kernel says that each CPU has spent its time.
 */
#pragma once

#include <glib.h>

/* Seconds since boot. */
typedef struct {
    double idle_s; /* waiting for a disk included */
    double interrupts_s;
} CpuTime;

/* CpuTime, by the CPU's number.  Zero for one that is offline. */
GArray *cpu_times_read(void);
