/*
 * servers.h - the Benchmark whose candidates are real servers under load.
 *
 * Each candidate is an installation with a cluster of its own, unless switched.h
 * has bound many in one server.  A round starts its servers afresh, on the
 * same data, since a process can be lucky in its memory for life.  It then times every cell.
 */
#pragma once

#include "tuner/benchmark/server_plan.h"
#include "tuner/benchmark/server_summary.h"
#include "tuner/measure/benchmark.h"

typedef struct {
    const char *name;
    const Installation *installation;
    char *const *environment; /* more variables for its server; may be NULL */
    const char *title;        /* for errors; NULL calls it after its name */
    const Settings *variant;  /* its value of --vary; may be NULL */
} Side;

typedef struct Servers Servers;

/* Makes the clusters and their tables.  The first side is STOCK.  All outlive the benchmark. */
Servers *servers_new(const ServersOptions *options, const Side *sides, guint n_sides,
                     GError **error);

/* Enters, or moves, a candidate that the first side's server runs while *lock_word is `lock`. */
void servers_add_switched(Servers *servers, const char *name, volatile guint32 *lock_word,
                          guint32 lock, const char *digest);

/* For later rounds.  A setting of the user's still takes precedence. */
void servers_enable_fsync(Servers *servers);

Benchmark *servers_get_benchmark(Servers *servers);

/* Those of the plan that can run. */
const GArray *servers_get_cells(const Servers *servers);

/* Whether the workload of one of those cells inserted WAL while it was warmed up. */
bool servers_cell_inserts_wal(const Servers *servers, guint cell_index);

/* A new reference.  Later rounds still add to it. */
ServerSummary *servers_ref_summary(Servers *servers);

void servers_free(Servers *servers);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Servers, servers_free)
