/*
 * server_cell.h - time several candidates in one cell, on servers that are running.
 *
 * A load runs on each cluster for the whole cell, so its backends stay warm.
 * Candidates take turns in short slices: the other clusters' clients are paused,
 * or a switching server is told to use another lock.  Afterwards the logged
 * transactions are assigned to the slices by their times.
 */
#pragma once

#include "tuner/measure/benchmark.h"
#include "tuner/measure/latencies.h"
#include "tuner/workload/load.h"

/* Where a candidate runs. */
typedef struct {
    const char *name;
    Cluster *cluster;
    volatile guint32 *lock_word; /* NULL unless the server switches locks */
    guint32 lock;                /* the value that selects this candidate's */
} ServerBinding;

typedef struct {
    Cell cell;
    const Workload *workload;
    int scale;
    double warm_s; /* before a load's first slice */
    double
        margin_s; /* on both sides of a slice, so that its transactions meet no other candidate */
    double slice_s;
    int n_slices;       /* for each candidate in a round */
    bool modifies_data; /* so the data is restored before the cluster's next load */
    bool inserts_wal;
    double turn_s; /* what a --load command's turn takes, which may end before its slice does */
} ServerCell;

typedef struct {
    double done;         /* successful transactions; one that straddles an edge counts in part */
    double seconds;      /* of its slices */
    double cpu_s;        /* that the server used in them */
    Latencies latencies; /* of those that began in a slice */
} SliceStats;

/* Runs the load briefly, and lengthens the cell's slices to suit what its transactions take. */
[[nodiscard]] bool server_cell_size(ServerCell *cell, const ServerBinding *binding, GError **error);

/* Fills a SliceStats for each binding. */
[[nodiscard]] bool server_cell_time(const ServerCell *cell, const ServerBinding *bindings,
                                    guint binding_count, SliceStats *all_stats, GError **error);

/* What that should take, where the bindings are on this many clusters. */
double server_cell_cost_s(const ServerCell *cell, guint binding_count, guint n_clusters);

/* The numbers from 0 to count - 1, in random order. */
void shuffle_indexes(guint *order, guint count);
