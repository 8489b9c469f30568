#include "tuner/benchmark/other_work.h"

#include <math.h>
#include <sched.h>
#include <sys/resource.h>

#include "probes/cpu/cpu.h"
#include "probes/cpu/cpu_time.h"
#include "probes/os/clock.h"
#include "probes/os/process.h"

static double
charged_s(int who)
{
    struct rusage usage = {};
    getrusage(who, &usage);
    return (double) (usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) +
           (double) (usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) / G_USEC_PER_SEC;
}

CpuAccount
cpu_account_read(void)
{
    CpuAccount account = { clock_now_s(), charged_s(RUSAGE_SELF) + charged_s(RUSAGE_CHILDREN), 0 };
    cpu_set_t allowed[CPU_MAX_PROCESSORS / CPU_SETSIZE] = {};
    sched_getaffinity(0, sizeof allowed, allowed);

    g_autoptr(GArray) times = cpu_times_read();
    for (guint cpu = 0; cpu < times->len; cpu++) {
        if (!CPU_ISSET_S(cpu, sizeof allowed, allowed))
            continue;
        account.n_cpus++;
        account.explained_s += g_array_index(times, CpuTime, cpu).idle_s +
                               g_array_index(times, CpuTime, cpu).interrupts_s;
    }
    return account;
}

double
cpu_account_lost_share(const CpuAccount *since, int usable_cpus)
{
    CpuAccount now = cpu_account_read();
    double available_s = MIN(usable_cpus, now.n_cpus) * (now.now_s - since->now_s);
    return available_s > 0 ? fmax(1 - (now.explained_s - since->explained_s) / available_s, 0) : 0;
}
