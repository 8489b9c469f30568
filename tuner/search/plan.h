/*
 * plan.h - which cells to time, in what order, and how long a run needs.  No I/O.
 */
#pragma once

#include "tuner/benchmark/server_plan.h"
#include "tuner/measure/samples.h"

constexpr int PLAN_MAX_WORKERS = 1024;

/* From 1 to four times the CPUs, as ints. */
GArray *plan_ladder(int n_cpus);

/* Cell, the most telling first.  NULL lists give the defaults.  `workers` holds ints. */
GArray *plan_kernel_cells(int n_cpus, const GArray *workers, char *const *scenario_names,
                          GError **error);

/* Those in which flags are timed.  Flags change what an atomic costs, not what a lost CPU does. */
GArray *plan_flag_cells(int n_cpus, const GArray *cells);

double plan_build_s(int n_cpus, guint n_candidates);
double plan_min_budget_s(int n_cpus, const GArray *cells);
double plan_default_budget_s(int n_cpus, const GArray *cells, guint n_candidates, bool exhaustive);

typedef enum {
    PLAN_INSTALLATIONS, /* general workloads, with a client for each CPU */
    PLAN_LOCKS,         /* workloads that take locks, over the ladder */
    PLAN_TUNING, /* the same, the most telling cells first, with regression checks beside scripts */
} PlanPurpose;

/* The choice must outlive the plan. */
void plan_servers(ServerPlan *plan, const WorkloadChoice *choice, PlanPurpose purpose, int n_cpus);
void plan_servers_clear(ServerPlan *plan);

/* Seconds of measuring for "tune --server"; builds come on top. */
double plan_server_budget_s(const ServerPlan *plan);
