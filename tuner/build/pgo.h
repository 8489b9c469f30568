/*
 * pgo.h - the stages that rebuild a configured tree's server with LTO, PGO and BOLT.
 */
#pragma once

#include "tuner/build/bolt.h"
#include "tuner/build/extension.h"
#include "tuner/build/train.h"
#include "tuner/build/training.h"

typedef struct {
    const Compiler *compiler;
    char *const *cflags;      /* those of the tree */
    char *const *extra_flags; /* for the server alone */
    const WorkloadChoice *workloads;
    bool bolt;
    const Training *training;  /* to use, and then no server is run; may be NULL, like the next */
    const char *save_training; /* a directory */
} PgoOptions;

typedef struct {
    char *
        *server_flags; /* all that the final server is compiled with, but for paths and warnings */
    char **stages;     /* the names of those that ran */
    double matched;    /* the share of the functions with counts that fitted their code */
    double layout_matched; /* the same for BOLT */
    Settings *settings;    /* the user's, as the training had them; may be NULL */
    char **notes;
} PgoResult;

typedef struct {
    Builder *builder;
    const PgoOptions *options;
    const char
        *tree; /* the source.  This and the origin are for the caller to set, once it has a tree */
    TrainingOrigin origin;
    ExtensionSet *extensions; /* for the servers that are trained; may be NULL */
    Trainer trainer;
    Bolt bolt;
    PgoResult result;
} Pgo;

/* Tries the toolchain on a small program, before any time is spent. */
[[nodiscard]] bool pgo_open(Pgo *pgo, Builder *builder, const PgoOptions *options, GError **error);

/* What pgo_optimise() is expected to take, for the run's time estimate. */
double pgo_estimate_s(const PgoOptions *options, int jobs, bool is_built);

/* The tree may be freshly configured, or built. */
[[nodiscard]] bool pgo_optimise(Pgo *pgo, GError **error);

void pgo_result_clear(PgoResult *result);
void pgo_clear(Pgo *pgo);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Pgo, pgo_clear)

/* For pgo_trial.c: the flags that a stage adds to the tree's. */
char **pgo_stage_flags(const Pgo *pgo, bool final);
