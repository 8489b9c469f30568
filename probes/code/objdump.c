#include "probes/code/objdump.h"

#include <string.h>

#include "probes/os/process.h"

constexpr int TIMEOUT_S = 900;

/* One process. */
typedef struct {
    const Range *ranges;
    guint n_ranges, n_begun;
    size_t bytes;
    GError *error;
} Job;

typedef struct {
    GArray *jobs;
    int next; /* shared by the threads */
} Queue;

static void
clear_job(void *data)
{
    g_clear_error(&((Job *) data)->error);
}

/* An archive has a heading for each member, so its end could not be told. */
static bool
can_share(const Range *range)
{
    return range->start == 0 && range->stop == 0 && !range->elf->archive;
}

static void
add_to_jobs(GArray *jobs, const Range *range)
{
    Job *last = jobs->len ? &g_array_index(jobs, Job, jobs->len - 1) : NULL;
    size_t bytes = g_bytes_get_size(range->elf->bytes);
    if (last && last->bytes < OBJDUMP_MIN_BYTES && can_share(last->ranges) && can_share(range) &&
        last->ranges->elf->arch == range->elf->arch &&
        last->ranges->elf->linked == range->elf->linked) {
        last->n_ranges++;
        last->bytes += bytes;
    } else {
        g_array_append_vals(jobs, &(Job){ .ranges = range, .n_ranges = 1, .bytes = bytes }, 1);
    }
}

/* "PATH:     file format elf64-x86-64", or with a tab from LLVM. */
static bool
is_heading(const char *line)
{
    return (*line == '/' || *line == '.') && strstr(line, "file format elf64-");
}

static void
take_line(char *line, void *data)
{
    Job *job = data;
    if (job->n_ranges > 1 && is_heading(line))
        job->n_begun++;
    else
        classifier_feed(line, job->ranges[CLAMP(job->n_begun, 1, job->n_ranges) - 1].classifier);
}

static char **
command_for(const Job *job)
{
    const Range *first = job->ranges;
    g_autofree char *targeted =
        g_strconcat(arch_names[first->elf->arch], "-linux-gnu-objdump", NULL);
    g_autofree char *installed = g_find_program_in_path(targeted);
    char **argv = NULL;
    strv_add(&argv, g_getenv("OBJDUMP")                          ? g_getenv("OBJDUMP")
                    : installed || first->elf->arch != ARCH_HOST ? targeted
                                                                 : "objdump");
    strv_extend(&argv, STRV(first->elf->linked ? "-d" : "-dr", "--no-show-raw-insn"));
    if (first->start)
        strv_addf(&argv, "--start-address=%" G_GUINT64_FORMAT, first->start);
    if (first->stop)
        strv_addf(&argv, "--stop-address=%" G_GUINT64_FORMAT, first->stop);
    for (const Range *range = first; range < first + job->n_ranges; range++)
        strv_addf(&argv, "%s%s", *range->path == '/' ? "" : "./", range->path);
    return argv;
}

static void
run_job(Job *job)
{
    g_auto(GStrv) argv = command_for(job);
    ProcessSpec spec = { .argv = argv, .timeout_s = TIMEOUT_S, .on_line = take_line, .data = job };
    if (process_run(&spec, &job->error) &&
        (job->n_ranges == 1 || job->n_begun == job->n_ranges ||
         fail(&job->error, "\"%s\" does not head each file as objdump does", argv[0])))
        return;
    g_prefix_error(&job->error, "cannot disassemble \"%s\"%s: ", job->ranges->path,
                   job->n_ranges > 1 ? " and the files after it" : "");
    if (error_is(job->error, ERROR_FAILED))
        error_append(&job->error, HINT "It is part of binutils for %s; $OBJDUMP names another.",
                     arch_names[job->ranges->elf->arch]);
}

static void *
run_jobs(void *data)
{
    Queue *queue = data;
    for (guint i; (i = (guint) g_atomic_int_add(&queue->next, 1)) < queue->jobs->len;)
        run_job(&g_array_index(queue->jobs, Job, i));
    return NULL;
}

bool
objdump_feed(const Range *ranges, guint n_ranges, guint n_cpus, GError **error)
{
    g_autoptr(GArray) jobs = g_array_new(false, false, sizeof(Job));
    g_array_set_clear_func(jobs, clear_job);
    for (guint i = 0; i < n_ranges; i++)
        add_to_jobs(jobs, &ranges[i]);

    Queue queue = { .jobs = jobs };
    g_autoptr(GPtrArray) threads = g_ptr_array_new();
    for (GThread *thread; threads->len + 1 < MIN(n_cpus, jobs->len) &&
                          (thread = g_thread_try_new("objdump", run_jobs, &queue, NULL));)
        g_ptr_array_add(threads, thread);
    run_jobs(&queue);
    for (guint i = 0; i < threads->len; i++)
        g_thread_join(threads->pdata[i]);

    for (guint i = 0; i < jobs->len; i++) {
        Job *job = &g_array_index(jobs, Job, i);
        if (job->error) {
            g_propagate_error(error, g_steal_pointer(&job->error));
            return false;
        }
    }
    return true;
}
