/*
 * diagnose.h - what does a running server wait for, and why?
 */
#pragma once

#include "probes/os/progress.h"
#include "tuner/inspect/attribution.h"
#include "tuner/inspect/causes.h"

#define DIAGNOSE_SECONDS 10

typedef struct {
    const char *data_directory; /* may be NULL, like the next two */
    const char *recording;
    const char *connection_string;
    int pid; /* may be 0 */
    double seconds;
    Progress *progress;
} DiagnoseOptions;

typedef enum {
    LOAD_CONTENDED,
    LOAD_CLEAR,
    LOAD_IDLE,
    LOAD_UNKNOWN, /* the waiters that spin, or those that sleep, were not examined */
} LoadState;

typedef struct {
    Target *target;           /* NULL for a recording alone */
    Attribution *attribution; /* NULL if nothing was sampled */
    Waits *waits;             /* NULL for a recording */
    GError *unsampled;        /* why, if so */
    double seconds;
    bool has_kernel; /* the shares are of time in the kernel too */
    char **notes;

    LoadState state;
    double busy_cpus, lock_share, waiting_share; /* NAN where not known */
    GArray *causes;                              /* Cause, the largest first */
    int concurrency, release;
} Diagnosis;

[[nodiscard]] bool diagnosis_run(Diagnosis *diagnosis, const DiagnoseOptions *options,
                                 GError **error);

void diagnosis_clear(Diagnosis *diagnosis);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Diagnosis, diagnosis_clear)
