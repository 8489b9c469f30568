#include "probes/os/threads.h"

#include <sched.h>

constexpr int MAX_CPUS = 8192; /* as many as Linux can have */

void
threads_spread(GPid pid)
{
    cpu_set_t allowed[MAX_CPUS / CPU_SETSIZE], one[MAX_CPUS / CPU_SETSIZE];
    g_autofree char *directory = g_strdup_printf("/proc/%d/task", pid);
    g_autoptr(GDir) threads = g_dir_open(directory, 0, NULL);
    if (threads == NULL || sched_getaffinity(0, sizeof allowed, allowed) != 0)
        return;
    size_t cpu = MAX_CPUS - 1;
    for (const char *name; (name = g_dir_read_name(threads));) {
        do
            cpu = (cpu + 1) % MAX_CPUS;
        while (!CPU_ISSET_S(cpu, sizeof allowed, allowed));
        CPU_ZERO_S(sizeof one, one);
        CPU_SET_S(cpu, sizeof one, one);
        sched_setaffinity((pid_t) g_ascii_strtoll(name, NULL, 10), sizeof one, one);
    }
}
