/*
 * server_round.h - one round on real servers.  Private to servers.c.
 */
#pragma once

#include "tuner/benchmark/server_cell.h"
#include "tuner/benchmark/server_plan.h"
#include "tuner/benchmark/server_summary.h"
#include "tuner/workload/database.h"

typedef struct Servers {
    Benchmark benchmark;
    ServersOptions options;
    GArray *workloads, *cells; /* those of the plan that can run */
    Database database;
    bool warms_indexes; /* only if every server can */
    GArray *timed;      /* ServerCell, for each of the cells */
    GPtrArray *clusters;
    GHashTable *bindings; /* name to ServerBinding */
    double restart_s;     /* of one server */
    guint n_rounds;
    ServerSummary *summary;
} Servers;

extern const BenchmarkMethods server_round_methods;

/* Leaves each binding's cluster running, warm for the workload, and on unmodified data. */
[[nodiscard]] bool server_round_start_clusters(const Servers *servers,
                                               const ServerBinding *bindings, guint binding_count,
                                               const Workload *workload, GError **error);
