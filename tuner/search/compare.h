/*
 * compare.h - real servers side by side: installations, values of a setting, or locks.
 */
#pragma once

#include "tuner/benchmark/installations.h"
#include "tuner/measure/race.h"
#include "tuner/search/host_space.h"
#include "tuner/search/plan.h"

#define COMPARE_ROUNDS 12
constexpr int COMPARE_MAX_SIDES = 64;

typedef struct {
    char *const *prefixes; /* A, B and so on; NULL to build the servers as the next five say */
    const char *pg_source;
    const Host *host;
    char *const *locks, *const *atomics; /* every pair is a side; either may be NULL */
    char *const *passed_on;
    bool in_one_server; /* that switches between the locks */

    const WorkloadChoice *workloads;
    int usable_cpus, rounds;
    Rules rules;
    Progress *progress;
} CompareOptions;

typedef struct {
    const char *label; /* "A", "B" and so on, a lock's name or a setting; interned, like the next */
    const char *name;  /* in the samples, where the first side is STOCK */
    const char *prefix; /* NULL for a side that was built */
    char *version, *cflags;
    const char *compiler;
    char *patch; /* what makes it differ from its release; NULL if that is nothing, or unknown */
    char *profile_id;            /* may be NULL */
    Configuration configuration; /* of a side that was built */
    char *rejection_reason;      /* NULL unless it crashed or hung */
} CompareSide;

typedef struct {
    const CompareOptions *options;
    GArray *sides; /* CompareSide */
    ServerSummary *summary;
    Race race;
    Decision *decision; /* NULL under a runner, or if every side but the first was rejected */

    Servers *servers;
    ServerPlan plan;
    TempDirectory *temp_directory;
    GPtrArray *opened; /* Installation */
    HostSpace space;
    Installations *installations;
    Switched *switched;
} Comparing;

[[nodiscard]] bool compare_run(Comparing *comparing, const CompareOptions *options, GError **error);

void comparing_clear(Comparing *comparing);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Comparing, comparing_clear)
