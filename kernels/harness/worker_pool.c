/*
 * worker_pool.c - pinned worker processes on shared memory, as backends are.
 */
#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "clock.h"
#include "exit_status.h"
#include "fatal.h"
#include "sleep.h"
#include "work.h"
#include "worker_pool.h"
#include "worker_stats.h"

#define MAX_CPUS 8192
#define PAGE_BYTES 4096

/* On pages of its own, so that it lies on its worker's NUMA node. */
typedef struct {
    Worker worker;
    Arena cold, apart;
    bool gave_up; /* and so may have left a lock held */
} __attribute__((aligned(PAGE_BYTES))) WorkerSlot;

typedef struct {
    Arena hot;
    pthread_barrier_t barrier __attribute__((aligned(PAGE_BYTES)));
    Statement *statement;
    Window window;
    volatile bool stop __attribute__((aligned(LINE_BYTES)));
    WorkerSlot slots[]; /* and then a WorkerStats for each */
} Shared;

typedef cpu_set_t CpuSet[MAX_CPUS / CPU_SETSIZE];

static unsigned cpus[MAX_CPUS], n_cpus;
static pid_t workers[MAX_WORKERS];
static volatile unsigned n_workers, n_turns;
static Shared *shared;
static WorkerStats *all_stats;
static char timeout_message[80]; /* formatted early, as a signal handler prints it */

void
worker_pool_add_cpu(unsigned cpu)
{
    if (n_cpus < MAX_CPUS)
        cpus[n_cpus++] = cpu;
}

unsigned
worker_pool_count_cpus(void)
{
    return n_cpus;
}

static uint64_t
cpu_time_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (uint64_t) now.tv_sec * 1000000000 + (uint64_t) now.tv_nsec;
}

static void
work_slice(WorkerSlot *slot, WorkerStats *stats)
{
    const Window window = shared->window;
    const uint64_t cpu_before_ns = cpu_time_ns();
    memset(stats, 0, sizeof *stats);
    sleeps.until_ns = window.stop_ns;
    sleeps.slept_ns = 0;
    stats->begin_ns = stats->end_ns = clock_ns();

    if (setjmp(sleeps.give_up))
        slot->gave_up = true;
    while (!slot->gave_up && stats->end_ns < window.stop_ns) {
        shared->statement(&slot->worker);
        worker_stats_record_statement(stats, &window, clock_ns(), slot->worker.steps);
    }
    if (slot->gave_up)
        worker_stats_record_statement(stats, &window, clock_ns(), slot->worker.steps);
    shared->stop = true;
    stats->cpu_ns = cpu_time_ns() - cpu_before_ns;
    stats->slept_ns = sleeps.slept_ns;
}

static void
pin_to(unsigned cpu)
{
    CpuSet one;
    CPU_ZERO_S(sizeof one, one);
    CPU_SET_S(cpu, sizeof one, one);
    if (sched_setaffinity(0, sizeof one, one) != 0)
        exit_with_errno("cannot pin a worker to its CPU");
}

static void
be_worker(unsigned index, pid_t parent, uint64_t seed)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != parent)
        _exit(1);
    pin_to(cpus[index % n_cpus]);
    work_seed(seed);

    /* A page lies on the node that first touches it.  The hot locks go with the first worker. */
    memset(&shared->slots[index], 0, sizeof(WorkerSlot));
    if (index == 0)
        memset(&shared->hot, 0, sizeof shared->hot);

    for (;;) {
        pthread_barrier_wait(&shared->barrier); /* ready */
        pthread_barrier_wait(&shared->barrier); /* go */
        work_slice(&shared->slots[index], &all_stats[index]);
    }
}

/* The workers die with us. */
static __attribute__((noreturn)) void
exit_with_message(const char *message, int status)
{
    _exit(write(STDERR_FILENO, message, strlen(message)) > 0 ? status : EXIT_HARNESS_FAILED);
}

/* It may have held the lock, so the others could wait for ever. */
static void
worker_died(int signal_number __attribute__((unused)))
{
    exit_with_message("error: a worker died\n", EXIT_WORKER_DIED);
}

void
worker_pool_exit_hung(void)
{
    exit_with_message(timeout_message, EXIT_HUNG);
}

/* Slow is a result.  Only a count that stands still from one look to the next is a hang. */
static void
check_progress(int signal_number __attribute__((unused)))
{
    static uint64_t last = UINT64_MAX;
    uint64_t progress = (uint64_t) n_turns * MAX_WORKERS + n_workers;
    for (unsigned i = 0; i < n_workers; i++)
        progress += shared->slots[i].worker.steps + all_stats[i].end_ns;
    if (progress == last && (n_workers == 0 || shared->stop))
        worker_pool_exit_hung();
    last = progress;
}

void
worker_pool_set_timeout(unsigned hang_us)
{
    struct timeval every = { hang_us / 1000000, hang_us % 1000000 };
    snprintf(timeout_message, sizeof timeout_message,
             "error: no worker made progress within the %g s timeout\n", hang_us / 1e6);
    sigaction(SIGALRM, &(struct sigaction){ .sa_handler = check_progress, .sa_flags = SA_RESTART },
              NULL);
    setitimer(ITIMER_REAL, &(struct itimerval){ every, every }, NULL);
}

static size_t
shared_bytes(unsigned count)
{
    return sizeof(Shared) + count * (sizeof(WorkerSlot) + sizeof(WorkerStats));
}

void
worker_pool_stop(void)
{
    unsigned count = n_workers;
    n_workers = 0;
    signal(SIGCHLD, SIG_DFL);
    for (unsigned i = 0; i < count; i++)
        kill(workers[i], SIGKILL);
    while (wait(NULL) > 0)
        n_turns++;
    if (count)
        munmap(shared, shared_bytes(count));
}

static void
start_workers(unsigned count)
{
    errno = EINVAL;
    if (n_cpus == 0 || count == 0 || count > MAX_WORKERS)
        exit_with_errno("the plan has no CPUs, or a bad number of workers");
    shared =
        mmap(NULL, shared_bytes(count), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (shared == MAP_FAILED)
        exit_with_errno("cannot map shared memory");
    all_stats = (WorkerStats *) &shared->slots[count];

    pthread_barrierattr_t attributes;
    pthread_barrierattr_init(&attributes);
    pthread_barrierattr_setpshared(&attributes, PTHREAD_PROCESS_SHARED);
    pthread_barrier_init(&shared->barrier, &attributes, count + 1);
    sigaction(SIGCHLD, &(struct sigaction){ .sa_handler = worker_died, .sa_flags = SA_NOCLDSTOP },
              NULL);

    pid_t parent = getpid();
    for (; n_workers < count; n_workers++) {
        uint64_t seed = (uint64_t) random();
        workers[n_workers] = fork();
        if (workers[n_workers] < 0)
            exit_with_errno("cannot start a worker (raise \"ulimit -u\", or give fewer --workers)");
        if (workers[n_workers] == 0)
            be_worker(n_workers, parent, seed);
    }
    pthread_barrier_wait(&shared->barrier);
}

static void
prepare_worker_slots(bool apart)
{
    memset(&shared->hot, 0, sizeof shared->hot);
    for (unsigned i = 0; i < n_workers; i++) {
        WorkerSlot *slot = &shared->slots[i];
        *slot =
            (WorkerSlot){ .worker = { .hot = apart ? &slot->apart : &shared->hot,
                                      .cold = &slot->cold,
                                      .neighbour = &shared->slots[(i + !apart) % n_workers].cold,
                                      .stop = &shared->stop,
                                      .index = i,
                                      .lwlock = i % N_LWLOCKS } };
        sem_init(&slot->worker.wait.semaphore, true, 0);
    }
}

static bool
check_mutual_exclusion(void)
{
    uint64_t made = 0, counted = shared->hot.sections + shared->hot.page_changes;
    bool any_gave_up = false;
    for (const WorkerSlot *slot = shared->slots; slot < shared->slots + n_workers; slot++) {
        made += slot->worker.sections + slot->worker.page_changes;
        counted += slot->cold.sections + slot->apart.sections + slot->cold.page_changes +
                   slot->apart.page_changes;
        any_gave_up |= slot->gave_up;
    }
    return made == counted && (any_gave_up || shared->hot.lock == 0);
}

void
worker_pool_run(const Turn *turn, SliceResult *result)
{
    n_turns++;
    if (n_workers == 0 || turn->workers != n_workers) {
        worker_pool_stop();
        start_workers(turn->workers);
    }
    prepare_worker_slots(turn->apart);
    shared->statement = turn->statement;
    shared->stop = false;
    shared->window.start_ns = clock_ns() + turn->warm_us * 1000ULL;
    shared->window.stop_ns = shared->window.start_ns + turn->length_us * 1000ULL;
    pthread_barrier_wait(&shared->barrier);

    /* Workers look at the clock only between statements, which a slow lock makes long. */
    sleep_until(shared->window.stop_ns);
    shared->stop = true;
    pthread_barrier_wait(&shared->barrier);
    worker_stats_sum(all_stats, n_workers, n_cpus, &shared->window, result);
    result->broken = !check_mutual_exclusion();
}
