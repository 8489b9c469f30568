/*
 * training.h - a training that is kept: the counts, and what made them.
 *
 * The workload is recorded by names and digests alone, since scripts, commands
 * and dumps may hold secrets, and a training is passed to builders.
 */
#pragma once

#include "probes/compiler/compiler.h"
#include "tuner/render/json.h"
#include "tuner/workload/choice.h"

#define TRAINING_JSON "training.json"
#define TRAINING_LAYOUT "layout.yaml" /* BOLT's counts */

typedef struct {
    char *directory; /* absolute */
    json_t *json;
    bool has_layout;
} Training;

/* What counts belong to. */
typedef struct {
    const Compiler *compiler;
    char *const *cflags;
    const char *release; /* PostgreSQL's; may be NULL, like the next */
    const char *source_digest;
} TrainingOrigin;

/* Fails if a file of it was changed. */
Training *training_open(const char *directory, GError **error);

/* Fails if this compiler cannot read the counts, or this is another major release. */
[[nodiscard]] bool training_check_fit(const Training *training, const TrainingOrigin *origin,
                                      GError **error);

/* Whether training_save() could use this directory; asked before any time is spent. */
[[nodiscard]] bool training_check_destination(const char *directory, GError **error);

/* `counts` is a directory.  An earlier training moves to a new name, which *kept gets. */
[[nodiscard]] bool training_save(const char *counts, const TrainingOrigin *origin,
                                 const WorkloadChoice *choice, const char *directory, char **kept,
                                 GError **error);

void training_free(Training *training);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Training, training_free)
