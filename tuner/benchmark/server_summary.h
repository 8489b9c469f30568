/*
 * server_summary.h - what reports need of a benchmark of servers.  It outlives the benchmark.
 */
#pragma once

#include "tuner/measure/latencies.h"
#include "tuner/measure/samples.h"
#include "tuner/server/cluster.h"

typedef struct {
    char **skipped;        /* workloads that cannot run, each with its reason */
    char **notes;          /* sentences for the user */
    char **cflags;         /* each side's, as its pg_config has them */
    char **compilers;      /* each side's, as version() names it */
    Settings *settings;    /* the user's */
    char *public_settings; /* the baseline's "name=value" words, less any that could be secret */
    int scale;
    guint repeated_round_count;
    GHashTable *latencies;
} ServerSummary;

ServerSummary *server_summary_new(void);

/* These two ask a running server. */
[[nodiscard]] bool server_summary_add_server(ServerSummary *summary, const Cluster *cluster,
                                             GError **error);
[[nodiscard]] bool server_summary_read_settings(ServerSummary *summary, const Cluster *cluster,
                                                GError **error);

/* All of a candidate's transactions in a cell of the confirming rounds.  Never NULL. */
Latencies *server_summary_get_latencies(const ServerSummary *summary, const char *name, Cell cell);

void server_summary_unref(ServerSummary *summary);
