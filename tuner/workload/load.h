/*
 * load.h - a workload running on a cluster, through pgbench or sysbench.
 */
#pragma once

#include "tuner/workload/workload.h"

/* Runs a workload to its end. */
[[nodiscard]] bool load_run(const Cluster *cluster, const Workload *workload, const LoadSpec *spec,
                            GError **error);

typedef struct Load Load;

/* Times are those of g_get_real_time(). */
typedef struct {
    gint64 start_us, end_us; /* equal for one that failed, whose start is not logged */
    gint64 length_us;        /* without the time for which the load was paused */
    bool failed;             /* of a serialization failure or a deadlock */
} Transaction;

typedef void TransactionReader(const Transaction *transaction, void *data);

/*
 * Starts a load that logs every transaction, and returns once all its clients are connected.
 *
 * Where the clients fill the CPUs, each thread of the load's program gets a CPU.
 * Otherwise the scheduler now and then gathers them on one, for good, and the rate
 * halves, whatever the server.  The server's own processes are never pinned.
 */
Load *load_start(const Cluster *cluster, const Workload *workload, const LoadSpec *spec,
                 GError **error);

/* Stops the clients where they are, with their sessions open, and lets them go on. */
void load_pause(Load *load);
void load_resume(Load *load);

/* Lets it run for a while.  Fails if it has ended. */
[[nodiscard]] bool load_continue(Load *load, double seconds, GError **error);

/* Lets the transactions in flight end, within the timeout, and reads all that were logged. */
[[nodiscard]] bool load_finish(Load *load, double timeout_s, TransactionReader *reader, void *data,
                               GError **error);

/* Reads one line of a log.  Does no I/O. */
bool load_parse_line(const char *line, Transaction *transaction);

void load_free(Load *load);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Load, load_free)
