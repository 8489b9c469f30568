#include "tuner/inspect/sampler.h"

#include <errno.h>
#include <linux/capability.h>
#include <linux/perf_event.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "probes/cpu/arch.h"
#include "probes/os/files.h"

/*
 * Samples a second of each busy CPU.  Each is an interrupt, which is dear in a virtual
 * machine, so only a short run gets the higher rate.  Primes keep out of step with timers.
 */
#define USUAL_RATE "199"
#define SHORT_RATE "499"
constexpr int SHORT_RUN_S = 5;

/* On a large host perf reads every process's maps before it starts. */
constexpr int PERF_GRACE_S = 120;

/* Asks the kernel for the event that perf will ask for.  Returns 0, or why not. */
static int
try_event(int pid, int cpu)
{
    struct perf_event_attr event = { .type = PERF_TYPE_SOFTWARE,
                                     .size = sizeof event,
                                     .config = PERF_COUNT_SW_CPU_CLOCK,
                                     .disabled = true,
                                     .exclude_kernel = pid >= 0 };
    long descriptor = syscall(SYS_perf_event_open, &event, pid, cpu, -1, 0);
    return descriptor < 0 ? errno : close((int) descriptor);
}

static void *
explain_refusal(const Target *target, int cause, GError **error)
{
    g_autofree char *level = file_read_value("/proc/sys/kernel", "perf_event_paranoid");
    if (cause == ESRCH)
        return fail_null(error, "the server has stopped");
    if (level == NULL || (cause != EACCES && cause != EPERM && cause != 0))
        return fail_null(error, "this kernel cannot sample a process: %s", g_strerror(cause));
    fail(error,
         "there is no permission to sample the server" DETAIL "kernel.perf_event_paranoid is %s.",
         level);
    if (target->program == NULL)
        error_append(error, DETAIL "The server is another user's.");
    error_append(error,
                 HINT "Run this as root, or as the server's user with that setting at 2 or less.  "
                      "In a container it also needs CAP_PERFMON.");
    return NULL;
}

Process *
sampler_start(const Target *target, double seconds, const char *path, GError **error)
{
    int cause = try_event(target->pid, -1);
    if (cause != 0 || target->program == NULL)
        return explain_refusal(target, cause, error);
    g_autofree char *perf = g_find_program_in_path("perf");
    if (perf == NULL)
        return fail_null(error, "perf is not installed" HINT
                                "It is in the package linux-perf, linux-tools or perf.");

    g_auto(GStrv) argv = strv_concat(
        STRV(perf, "record", "--no-buildid", "--no-buildid-cache", "--no-bpf-event", "-F",
             seconds < SHORT_RUN_S ? SHORT_RATE : USUAL_RATE, "-o", (char *) path),
        NULL);
    if (ARCH_HOST == ARCH_AARCH64)
        strv_add(&argv, "--user-regs=lr"); /* who called an outline helper */

    /* Following processes takes a descriptor for each on each CPU, so whole CPUs are better. */
    g_autofree char *processes =
        try_event(-1, sched_getcpu()) ? target_list_processes(target) : NULL;
    strv_extend(&argv, processes ? STRV("-e", "cpu-clock", "-p", processes)
                                 : STRV("-e", "cpu-clock:I", "--all-cpus", "--synth=task"));
    strv_extend(&argv, STRV("--", "sleep"));
    strv_addf(&argv, "%.3f", seconds);

    /* Root's perf would read all of /proc/kallsyms, which is most of its CPU time, for no use. */
    prctl(PR_CAPBSET_DROP, CAP_SYSLOG);

    /* A user's own settings could add copies of the stack. */
    g_auto(GStrv) environment = g_environ_setenv(g_get_environ(), "PERF_CONFIG", "/dev/null", true);
    return process_start(&(ProcessSpec){ .argv = argv,
                                         .environment = environment,
                                         .timeout_s = seconds + PERF_GRACE_S },
                         error);
}
