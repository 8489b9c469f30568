/*
 * tuning_backend.h - where a tuning run gets its evidence: from kernels, or from servers.
 */
#pragma once

#include "tuner/search/tuning_plan.h"
#include "tuner/search/tuning_result.h"

typedef struct {
    int (*count_cpus)(const Topology *topology);

    /* Sets the cells for plan->n_cpus. */
    bool (*plan_cells)(TuningPlan *plan, GError **error);

    /* Sets the minimum and the default budget, once the space is filled. */
    void (*plan_budget)(TuningPlan *plan);

    /* Adds candidates to the plan's space as it goes, and keeps nothing else that it builds. */
    bool (*run)(TuningPlan *plan, TuningResult *result, GError **error);

    bool searches_in_one_server;
    const char *budget_hint; /* follows "Give --budget N" */
} TuningBackend;

extern const TuningBackend kernel_backend, server_backend;
