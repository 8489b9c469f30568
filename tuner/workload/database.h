/*
 * database.h - give a cluster the user's settings and data, and the workloads' tables.
 */
#pragma once

#include "tuner/workload/choice.h"

/* The data that has been loaded for one choice, by its format and its workloads. */
typedef GHashTable SnapshotCache;

SnapshotCache *snapshot_cache_new(void);

/* Serves any number of clusters.  It starts as zeros, but for the choice, scale and snapshots. */
typedef struct {
    const WorkloadChoice *choice;
    int scale;                /* of pgbench's tables; 0 for none.  A dump's own tables change it */
    char *counts_directory;   /* set for a training: its server writes there */
    SetupScan *archive_scan;  /* where the choice has none of its setup */
    SnapshotCache *snapshots; /* a reference; NULL in a training */
} Database;

/* Before any cluster starts: checks the settings and the setup against each Installation. */
[[nodiscard]] bool database_prepare(Database *database, const GPtrArray *installations,
                                    const Installation *clients, guint server_count,
                                    GError **error);

/* Starts a new cluster under the user's settings. */
[[nodiscard]] bool database_start(Database *database, Cluster *cluster, GError **error);

/*
 * Loads the setup and the tables of these workloads, and stops the server.
 *
 * The data becomes a snapshot.  A cluster shares an earlier one's if its server can run on that.
 * ANALYZE samples at random, so two loads of one file can give two plans, and one server would seem
 * the faster.
 */
[[nodiscard]] bool database_fill(Database *database, Cluster *cluster, const GArray *workloads,
                                 GError **error);

/* Tables that may be large, so that they are read only for a workload that can use them. */
typedef enum {
    WARM_ACCOUNTS = 1, /* pgbench_accounts */
    WARM_USER_TABLES = 2,
} WarmTables;

/* Reads those and the built-in workloads' other tables into the buffers.  Indexes need pg_prewarm.
 */
[[nodiscard]] bool database_warm(const GPtrArray *clusters, WarmTables tables, bool indexes,
                                 GError **error);

/*
 * Once ALTER SYSTEM has taken effect: sets the running cluster's search_path, and its `durability`,
 * as in "fsync=off synchronous_commit=on".
 */
[[nodiscard]] bool database_read_settings(Cluster *cluster, GError **error);

void database_clear(Database *database);
