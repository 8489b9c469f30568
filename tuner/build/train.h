/*
 * train.h - what an instrumented server is made to do.
 *
 * The compiler spends its effort where the counts are high, so the aim is
 * breadth: no one kind of query may drown out the others.  The user's workloads
 * have a cluster of their own, whose loading is not counted.
 */
#pragma once

#include "tuner/build/builder.h"
#include "tuner/workload/database.h"

/* It starts as zeros, but for the builder and the database's choice. */
typedef struct {
    const Builder *builder;
    Database database;
    GArray *workloads; /* the user's, and the built-in ones that the user named */
    Cluster *built_in;
    Cluster *users; /* NULL if the user gave nothing.  It is loaded once, for all trainings */
} Trainer;

/* Makes the clusters for this server, which must last until trainer_run() has ended. */
[[nodiscard]] bool trainer_prepare(Trainer *trainer, const Installation *server, GError **error);

/* Empties COUNTS_RAW, and has the server fill it. */
[[nodiscard]] bool trainer_run(Trainer *trainer, GError **error);

void trainer_clear(Trainer *trainer);
