/*
 * load_command.h - run the user's own load generator, and count what it got done.
 *
 * Nothing is known of its output, so the count is the server's.
 */
#pragma once

#include "tuner/workload/workload.h"

typedef struct {
    double seconds;
    double n_committed, n_rolled_back; /* a connection is no transaction */
    bool has_ended;                    /* by itself */
    size_t log_offset;                 /* where its part of the server's log begins */
} CommandRun;

/*
 * Runs it until it ends, or the spec's seconds have passed.  Committing nothing is an error, unless
 * the time ran out before any transaction ended.
 */
[[nodiscard]] bool load_command_run(const Cluster *cluster, const Workload *workload,
                                    const LoadSpec *spec, CommandRun *run, GError **error);

/* Fails, and names the cause, if the run committed nothing. */
[[nodiscard]] bool load_command_check_commits(const Cluster *cluster, const CommandRun *run,
                                              GError **error);
