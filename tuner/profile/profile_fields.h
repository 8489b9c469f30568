/*
 * profile_fields.h - a profile in memory.  Logic reads these fields, never the JSON.
 */
#pragma once

#include "probes/cpu/cpu.h"
#include "tuner/measure/verdict.h"
#include "tuner/profile/configuration.h"

constexpr int PROFILE_FORMAT = 3; /* of new profiles */
constexpr int PROFILE_ID_DIGITS = 16;

/* What was timed, from the weakest up. */
typedef enum { EVIDENCE_NONE, EVIDENCE_KERNELS, EVIDENCE_SERVER } Evidence;
extern const char *const evidence_names[];

static inline bool
verdict_is_untimed(Verdict verdict)
{
    return verdict == VERDICT_UNMEASURED || verdict == VERDICT_PICKED;
}

typedef struct {
    json_t *json; /* all of profile.json */
    int format;
    Arch arch;
    Atomics atomics;
    Configuration configuration;
    char **cflags;
    char **added_flags; /* those of cflags that we chose */
    char **required;    /* features, of the flags and of the header */
    char *id;           /* a digest of the fields above */
    char *header;
    Verdict verdict;
    Evidence evidence;
    double speedup; /* the finalist's over stock; 0 where there is none */
    bool cpu_known; /* whether both lists below were there, and held only names */
    char **cpu_features, **cpu_misreported;

    /* Where it was measured.  No digest covers these; they point into `json`, or are "". */
    const char *winner, *baseline_lock, *compiler_id, *compiler_version, *core, *instance;
    int usable_cpus;
    bool is_portable;
} Profile;
