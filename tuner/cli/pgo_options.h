/*
 * pgo_options.h - how "build" and "package" are told to optimise a server.
 */
#pragma once

#include "tuner/build/training.h"
#include "tuner/cli/workload_options.h"

typedef struct {
    gboolean pgo, bolt;
    char *training;
    WorkloadOptions workload;
} PgoArguments;

#define OPTIONS_PGO(arguments)                                                                     \
    OPTION_FLAG("pgo", &(arguments).pgo,                                                           \
                "Train the server, and rebuild it with LTO and what was learnt"),                  \
        OPTION_FLAG("bolt", &(arguments).bolt, "Then lay its code out with BOLT"),                 \
        OPTION_TEXT("training", &(arguments).training, "DIR",                                      \
                    "Use this saved training, and do not train"),                                  \
        OPTIONS_TRAINING_WORKLOAD((arguments).workload)

/* Sets `pgo` if a training is given.  *training stays NULL if none is. */
[[nodiscard]] bool pgo_arguments_read(PgoArguments *arguments, WorkloadChoice *choice,
                                      Training **training, GError **error);
