/*
 * tuning_plan.h - what a tuning run is to do, settled before anything is built.
 */
#pragma once

#include "tuner/measure/verdict.h"
#include "tuner/profile/profile.h"
#include "tuner/search/host_space.h"
#include "tuner/search/plan.h"

typedef struct {
    const char *pg_source; /* NULL times the reference lock */
    const GArray *workers; /* int; NULL for the defaults, like the next */
    char *const *scenarios;
    const WorkloadChoice *server; /* NULL times kernels */
    char *const *passed_on;       /* to a server's configure or Meson */
    const char *candidate;        /* a name or a profile directory, to confirm without a race */
    double started_s;             /* the budget runs from here */
    double budget_s;              /* 0 for the default */
    int planned_cpus;             /* for a dry run; 0 for those of the host */
    bool exhaustive, is_dry_run;
    Rules rules;
    Progress *progress;
} TuneOptions;

typedef struct {
    const Host *host;
    const TuneOptions *options;
    const char *unmeasured; /* why nothing can be timed, if so */
    int n_cpus;
    ServerPlan load; /* of a kernel run, only the cells */
    double budget_s, min_budget_s;
    HostSpace space;
    Profile *candidate_profile; /* from --candidate, like the next; either may be NULL */
    const char *candidate_name; /* interned */
} TuningPlan;

/* Checks --candidate, and selects its flags.  The space must be open. */
[[nodiscard]] bool tuning_plan_read_candidate(TuningPlan *plan, GError **error);

/* Fills the space again under the chosen flags.  Returns the --candidate, or NULL. */
const Candidate *tuning_plan_fill_space(TuningPlan *plan, const DelayCosts *costs);

void tuning_plan_clear(TuningPlan *plan);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(TuningPlan, tuning_plan_clear)
