#include "tuner/build/estimate.h"

#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "probes/os/clock.h"
#include "probes/os/files.h"
#include "probes/os/output.h"
#include "probes/os/process.h"
#include "probes/os/text.h"

constexpr double UPDATE_INTERVAL_S = 1.0;

/* A build starts with generated headers and tiny files, whose pace says little. */
constexpr double MIN_SHARE_DONE = 0.05;

constexpr int COUNT_TIMEOUT_S = 60;

/* The CPU time for a whole tree, what does not run in parallel, and the jobs that it can keep busy.
 */
constexpr double TREE_CPU_S = 420;
constexpr double SERIAL_S = 6;
constexpr int MAX_USEFUL_JOBS = 32;

double
estimate_compilation_s(double share, int jobs)
{
    return SERIAL_S + share * TREE_CPU_S / CLAMP(jobs, 1, MAX_USEFUL_JOBS);
}

static size_t
file_size(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 ? (size_t) status.st_size : 0;
}

void
estimate_start(Estimate *estimate, const char *log_path, double expected_objects)
{
    double now_s = clock_now_s();
    *estimate = (Estimate){ .total = expected_objects,
                            .started_s = now_s,
                            .advanced_s = now_s,
                            .updated_s = now_s,
                            .log_offset = file_size(log_path) };
}

static void
read_line(Estimate *estimate, const char *line)
{
    unsigned done, total;
    /* Nine digits cannot overflow. */
    // NOLINTNEXTLINE(bugprone-unchecked-string-to-number-conversion)
    if (sscanf(line, "[%9u/%9u]", &done, &total) == 2) {
        estimate->done = done;
        estimate->total = total;
        estimate->counted_by_ninja = true;
    } else if (!estimate->counted_by_ninja && strstr(line, " -c ") && strstr(line, ".o")) {
        estimate->done++;
    }
}

bool
estimate_update(Estimate *estimate, const char *log_path, double *seconds_left)
{
    double now_s = clock_now_s(), done_before = estimate->done;
    if (now_s - estimate->updated_s < UPDATE_INTERVAL_S)
        return false;
    estimate->updated_s = now_s;

    g_autofree char *text = output_read_end(log_path, estimate->log_offset);
    estimate->log_offset += strlen(text);
    for (char *rest = text, *line; (line = text_next_line(&rest));)
        read_line(estimate, line);
    if (estimate->done != done_before)
        estimate->advanced_s = now_s;

    /* An estimate that has run out, as during a long link, is withdrawn by going negative. */
    *seconds_left = -1;
    if (estimate->done > MIN_SHARE_DONE * estimate->total && estimate->done < estimate->total) {
        double pace_s = (estimate->advanced_s - estimate->started_s) / estimate->done;
        double share_done = estimate->done / estimate->total;
        double measured_s = pace_s * (estimate->total - estimate->done);
        double expected_s = (1 - share_done) * estimate->expected_s;

        /* Directories differ in pace, so the measured one gains weight as the build goes on. */
        *seconds_left = share_done * measured_s + (1 - share_done) * expected_s -
                        (now_s - estimate->advanced_s);
    }
    return true;
}

/* The C files that are never compiled about make up for those that are compiled three times. */
double
estimate_count_objects(const char *tree)
{
    ProcessSpec find = { .argv = STRV("find", ".", "-name", "test", "-prune", "-o", "-name", "*.c",
                                      "-printf", "."),
                         .directory = tree,
                         .timeout_s = COUNT_TIMEOUT_S };
    g_autofree char *dots = process_capture(&find, NULL);
    return dots ? (double) strlen(dots) : 0;
}
