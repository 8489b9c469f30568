/*
 * server_plan.h - what a benchmark of servers is to run, and how.
 */
#pragma once

#include "probes/os/progress.h"
#include "tuner/workload/database.h"

/* What the servers are to run. */
typedef struct {
    GArray *workloads; /* Workload */
    GArray *cells;     /* Cell, whose scenario is the name of one of those */
    const WorkloadChoice *choice;
    bool may_skip; /* a workload that a server cannot run is left out, and is no error */
    int usable_cpus;
} ServerPlan;

typedef struct {
    const ServerPlan *plan;
    const TempDirectory *temp_directory; /* from installation_new_temp_directory() */
    double cell_s;    /* to time each candidate for, in each cell of a round; at least a slice */
    bool has_control; /* CONTROL gets a copy of the first side's cluster */
    bool rejects;     /* a candidate that crashes or hangs is rejected, and is no error */
    bool emulated;    /* times mean nothing, so no round is run again */
    Progress *progress;
    SnapshotCache *snapshots; /* shared with other benchmarks in that directory; may be NULL */
} ServersOptions;

/* pgbench's scale is its number of branches: one for each client, within these bounds. */
constexpr int MIN_DEFAULT_SCALE = 5;
constexpr int MAX_DEFAULT_SCALE = 100;

int server_plan_count_max_clients(const ServerPlan *plan);

/* 0 if pgbench's tables are not needed. */
int server_plan_choose_scale(const ServerPlan *plan);

/* Rough figures for the progress line, from before any server has run. */
double server_plan_estimate_loading_s(const ServerPlan *plan);
double server_plan_estimate_clusters_s(const ServerPlan *plan, guint cluster_count);
double server_plan_estimate_round_s(const ServerPlan *plan, guint cluster_count, double cell_s);
