#include "tuner/benchmark/launch.h"

#include <math.h>
#include <string.h>

#include "kernels/harness/exit_status.h"
#include "probes/os/files.h"
#include "probes/os/process.h"
#include "tuner/benchmark/scenarios.h"

/* Of a round's time, for measuring disturbed slices again.  A host that needs more is busy. */
constexpr double RETRY_SHARE = 0.25;

/* A lock has hung if no worker makes progress for this long.  A waiter's longest sleep is one
 * second. */
constexpr int HANG_S = 2;

/* An emulator is slow to start workers, and runs few of its CPUs at once. */
constexpr int EMULATED_HANG_S = 30;

/* The program finds a hang itself.  This deadline, for each slice, is for one of its own. */
constexpr int HANGS_PER_SLICE = 2;
constexpr int MIN_HANGS = 10;

/* Above any figure, and any count of retries, that the kernel can print. */
constexpr double MAX_FIGURE = 1e20;
constexpr int MAX_COUNT = 1000;

typedef struct {
    Kernel *kernel;
    const Round *round;
    GArray *slices, *samples;
    guint answered;
    double cache_line_latency_ns;
    bool garbled;
    int exit_status;
} Launch;

static int
count_cpus(const Kernel *kernel)
{
    return MAX((int) kernel->host->topology->timed_cpus->len, 1);
}

static double
hang_s(const Kernel *kernel)
{
    return kernel->host->emulated ? EMULATED_HANG_S : HANG_S;
}

/*
 * Each launch starts elsewhere in the order of the CPUs.  So over the rounds a
 * few workers meet every distance, and the locks' memory lies on every node.
 */
static GString *
begin_plan(const Kernel *kernel)
{
    const GArray *cpus = kernel->host->topology->timed_cpus;
    GString *text = g_string_new(NULL);
    for (guint i = 0, first = g_random_int() / 2; i < cpus->len; i++)
        g_string_append_printf(text, "cpu %d\n", g_array_index(cpus, int, (first + i) % cpus->len));
    return text;
}

static Process *
start_kernel(const Kernel *kernel, const GString *plan, ProcessSpec spec, GError **error)
{
    g_autofree char *program = temp_directory_join(kernel->temp_directory, "kernel");
    g_autofree char *path = temp_directory_join(kernel->temp_directory, "plan");
    g_auto(GStrv) argv = strv_concat(kernel->host->compiler->runner, STRV(program, path));
    spec.argv = argv;
    return file_write(kernel->temp_directory->path, "plan", plan->str, error)
               ? process_start(&spec, error)
               : NULL;
}

static void
take_cost(char *line, void *data)
{
    Kernel *kernel = data;
    g_auto(GStrv) strv = strv_split(line);
    if (strv_count(strv) == 2 && g_str_equal(strv[0], "loops_per_us"))
        kernel->loops_per_us = g_ascii_strtod(strv[1], NULL);
    if (strv_count(strv) != 3 || !g_str_equal(strv[0], "delay"))
        return;
    if (g_str_equal(strv[1], "try"))
        kernel->costs.try_ns = g_ascii_strtod(strv[2], NULL);
    for (int i = 0; i < MAX_DELAYS && delays[i].name; i++)
        if (delays[i].arch == kernel->host->cpu->arch && g_str_equal(delays[i].name, strv[1]))
            kernel->costs.delay_ns[i] = g_ascii_strtod(strv[2], NULL);
}

bool
launch_calibrate(Kernel *kernel, GError **error)
{
    g_autoptr(GString) plan = begin_plan(kernel);
    g_string_append(plan,
                    plan->len && !kernel->host->emulated ? "calibrate\ntry\n" : "calibrate\n");
    ProcessSpec spec = { .timeout_s = MIN_HANGS * hang_s(kernel),
                         .on_line = take_cost,
                         .data = kernel };
    g_autoptr(Process) process = start_kernel(kernel, plan, spec, error);
    if (process == NULL || !process_wait(process, error))
        return fail_within(error, "cannot calibrate: ");
    return kernel->loops_per_us > 0 || fail(error, "cannot calibrate: the kernel printed no rate");
}

Reply
launch_parse_reply(const char *line, Sample *sample, guint *retries)
{
    enum { THROUGHPUT, TAIL, FAIRNESS, LOST, DISTURBED, RETRIES, CPU, N_FIELDS };
    if (g_str_equal(line, "broken"))
        return REPLY_BROKEN;
    if (!g_str_has_prefix(line, "slice "))
        return REPLY_GARBLED;

    double fields[N_FIELDS];
    const char *at = line + strlen("slice ");
    for (int i = 0; i < N_FIELDS; i++) {
        char *end;
        fields[i] = g_ascii_strtod(at, &end);
        if (end == at || !(fields[i] >= 0 &&
                           fields[i] < (i == DISTURBED || i == RETRIES ? MAX_COUNT : MAX_FIGURE)))
            return REPLY_GARBLED;
        at = end;
    }
    sample->throughput = fmax(fields[THROUGHPUT], 1);
    sample->tail_ns = fields[TAIL];
    sample->fairness = fields[FAIRNESS];
    sample->cpu_ns = fields[CPU];
    sample->disturbed = fields[DISTURBED] != 0;
    *retries = (guint) fields[RETRIES];
    return REPLY_SLICE;
}

static void
reject_candidate(Kernel *kernel, const Slice *slice, const char *rejection_reason)
{
    benchmark_reject_candidate(&kernel->benchmark, slice->candidate,
                               g_strdup_printf("it %s in %s at %d workers", rejection_reason,
                                               slice->cell.scenario, slice->cell.workers));
}

static void
take_reply(char *line, void *data)
{
    Launch *launch = data;
    if (g_str_has_prefix(line, "latency ")) {
        launch->cache_line_latency_ns = g_ascii_strtod(line + strlen("latency "), NULL);
        return;
    }
    if (launch->answered == launch->slices->len || launch->garbled) {
        launch->garbled = true;
        return;
    }
    const Slice *slice = &g_array_index(launch->slices, Slice, launch->answered++);
    Sample sample = { .phase = launch->round->phase,
                      .round = launch->round->number,
                      .candidate = slice->candidate,
                      .cell = slice->cell,
                      .cache_line_latency_ns = launch->cache_line_latency_ns };
    guint retries = 0;
    Reply reply = launch_parse_reply(line, &sample, &retries);
    launch->garbled = reply == REPLY_GARBLED;
    if (reply == REPLY_BROKEN)
        reject_candidate(launch->kernel, slice, "let two workers hold the lock at once");
    if (reply == REPLY_SLICE)
        g_array_append_val(launch->samples, sample);
    SliceCounts *counts = &launch->kernel->benchmark.slices;
    counts->timed++;
    counts->measured_again += retries;
    counts->disturbed += sample.disturbed;
}

static guint
find_entry_index(const Kernel *kernel, const Slice *slice)
{
    guint slot = 0;
    while (g_array_index(kernel->builds, CandidateBuild, slot).name != slice->candidate)
        slot++;
    int position = name_index((const char *const *) kernel->functions,
                              scenario_get(slice->cell.scenario)->function);
    return slot * strv_count(kernel->functions) + (guint) position;
}

static GString *
write_plan(const Kernel *kernel, const GArray *slices)
{
    g_autoptr(GString) body = g_string_new(NULL);
    double planned_us = 0;
    for (guint i = 0; i < slices->len; i++) {
        const Slice *slice = &g_array_index(slices, Slice, i);
        SliceTime time = scenario_slice(count_cpus(kernel), slice->cell.workers);
        g_string_append_printf(body, "slice %u %d %d %d %d\n", find_entry_index(kernel, slice),
                               slice->cell.workers, time.warm_us, time.length_us,
                               slice->candidate == UNCONTENDED);
        planned_us += time.warm_us + time.length_us;
    }
    bool is_timed = !kernel->host->emulated && count_cpus(kernel) > 1;
    GString *plan = begin_plan(kernel);
    g_string_append_printf(plan, "loops_per_us %f\nretry_us %.0f\nhang_us %.0f\nseed %u\n%s%s",
                           kernel->loops_per_us, is_timed ? planned_us * RETRY_SHARE : 0,
                           hang_s(kernel) * G_USEC_PER_SEC, g_random_int(),
                           is_timed ? "latency\n" : "", body->str);
    return plan;
}

static bool
run_kernel(Launch *launch, GError **error)
{
    const Kernel *kernel = launch->kernel;
    g_autoptr(GString) plan = write_plan(kernel, launch->slices);
    ProcessSpec spec = { .timeout_s =
                             hang_s(kernel) * (MIN_HANGS + HANGS_PER_SLICE * launch->slices->len),
                         .on_line = take_reply,
                         .data = launch };
    g_autoptr(Process) process = start_kernel(kernel, plan, spec, error);
    if (process == NULL)
        return false;
    bool finished = process_wait(process, error);
    launch->exit_status = process->exit_status;
    return finished && ((!launch->garbled && launch->answered == launch->slices->len) ||
                        fail(error, "the kernel's output is garbled"));
}

/* Rejects the candidate that was running at a hang or a crash.  False for any other failure. */
static bool
reject_running(const Launch *launch)
{
    bool hung = launch->exit_status == EXIT_HUNG;
    if (launch->answered == launch->slices->len ||
        !(hung || launch->exit_status == EXIT_WORKER_DIED))
        return false;
    reject_candidate(launch->kernel, &g_array_index(launch->slices, Slice, launch->answered),
                     hung ? "hung" : "lost a worker");
    return true;
}

static bool
check_baseline(const Kernel *kernel, GError **error)
{
    const char *rejection_reason = benchmark_get_rejection_reason(&kernel->benchmark, STOCK);
    if (rejection_reason == NULL &&
        (rejection_reason = benchmark_get_rejection_reason(&kernel->benchmark, CONTROL)) == NULL)
        return true;
    return fail(error,
                "the stock lock failed: %s" HINT
                "Check the tree's s_lock.h and s_lock.c for local edits, and that %s.",
                rejection_reason,
                kernel->host->compiler->runner
                    ? "the runner keeps atomics atomic between processes "
                      "(qemu 7.2 does, 5.2 does not)"
                    : "nothing is killing or stopping processes");
}

static bool
run_round(Benchmark *benchmark, const Round *round, GArray *samples, GError **error)
{
    for (;;) {
        g_autoptr(GArray) slices = benchmark_shuffle_slices(benchmark, round);
        g_autoptr(GArray) taken = samples_new();
        g_autoptr(GError) cause = NULL;
        Launch launch = { (Kernel *) benchmark, round, slices, taken };
        bool finished = run_kernel(&launch, &cause);
        if (!finished && !reject_running(&launch)) {
            g_propagate_prefixed_error(error, g_steal_pointer(&cause), "cannot time the kernels: ");
            return false;
        }
        if (!check_baseline(launch.kernel, error))
            return false;
        if (finished) {
            benchmark_append_in_order(samples, round, taken);
            return true;
        }
    }
}

static double
round_s(const Benchmark *benchmark, const Cell *cells, guint n_cells, guint candidate_count)
{
    return scenario_round_s(count_cpus((const Kernel *) benchmark), cells, n_cells,
                            candidate_count);
}

const BenchmarkMethods kernel_methods = { run_round, round_s, benchmark_get_real_time_s };
