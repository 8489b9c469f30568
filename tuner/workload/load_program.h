/*
 * load_program.h - how pgbench or sysbench is told to run a workload, and what its failure means.
 */
#pragma once

#include "tuner/workload/workload.h"

int load_count_connections(const Workload *workload, const LoadSpec *spec);

/* Without a number of transactions or of seconds, it runs until it is stopped. */
char **load_argv(const Cluster *cluster, const Workload *workload, const LoadSpec *spec,
                 GError **error);

/* For PGOPTIONS. */
char *load_session_options(const Cluster *cluster, const Workload *workload);

/* Names the workload, or the user's file and line, and the server.  Returns false. */
[[nodiscard]] bool load_explain(const Cluster *cluster, const Workload *workload, GError **error);
