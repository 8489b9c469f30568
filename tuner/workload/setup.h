/*
 * setup.h - load the user's --setup into a cluster, through psql.
 */
#pragma once

#include "tuner/server/cluster.h"
#include "tuner/workload/setup_scan.h"

/*
 * `variables` are "name=value".  Afterwards the cluster's database is the one that the file made,
 * and its settings hold what ALTER SYSTEM set, for the next start.
 */
[[nodiscard]] bool setup_load(Cluster *cluster, const SetupFile *file, const SetupScan *scan,
                              char *const *variables, GError **error);
