#include "tuner/benchmark/command_cell.h"

#include <math.h>

#include "probes/os/children.h"
#include "tuner/workload/load_command.h"

/* With this many in a turn, one more or less is within the 2% that a verdict needs. */
constexpr int MIN_TRANSACTIONS = 50;
constexpr int LONGEST_TURN_S = 60;

/* A generator that was slow to start must spend most of its turn at work. */
constexpr int STARTS_PER_TURN = 4;

/* Reading the server's counts before and after. */
constexpr double COUNTING_S = 0.03;

static bool
take_turn(const ServerCell *cell, const ServerBinding *binding, CommandRun *run, GError **error)
{
    if (binding->lock_word)
        *binding->lock_word = binding->lock;
    LoadSpec spec = { .clients = cell->cell.workers,
                      .seconds = cell->slice_s,
                      .scale = cell->scale };
    return load_command_run(binding->cluster, cell->workload, &spec, run, error);
}

bool
command_cell_size(ServerCell *cell, const ServerBinding *binding, bool is_specified, GError **error)
{
    CommandRun run;
    double idle_s = 0; /* the longest turn in which it did nothing */
    for (;; cell->slice_s *= 2) {
        if (!take_turn(cell, binding, &run, error))
            return false;
        idle_s = run.n_committed == 0 ? cell->slice_s : idle_s;
        if (is_specified || run.has_ended || cell->slice_s >= LONGEST_TURN_S ||
            (run.n_committed >= MIN_TRANSACTIONS && cell->slice_s >= STARTS_PER_TURN * idle_s))
            break;
    }
    cell->turn_s = fmax(cell->turn_s, run.seconds + COUNTING_S);
    return load_command_check_commits(binding->cluster, &run, error);
}

bool
command_cell_time(const ServerCell *cell, const ServerBinding *binding, SliceStats *stats,
                  GError **error)
{
    CommandRun run;
    GPid postmaster = binding->cluster->postmaster->program_pid;
    double cpu_before_s = children_read_cpu_s(postmaster);
    if (!take_turn(cell, binding, &run, error))
        return false;
    stats->cpu_s = children_read_cpu_s(postmaster) - cpu_before_s;
    stats->done = stats->latencies.n_succeeded = run.n_committed;
    stats->latencies.n_failed = run.n_rolled_back;
    stats->seconds = run.seconds;
    return true;
}
