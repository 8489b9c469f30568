/*
 * workload.h - the loads that we can put on a cluster.
 */
#pragma once

#include "tuner/server/cluster.h"
#include "tuner/workload/scripts.h"

/* The default sets that a built-in workload belongs to. */
enum {
    WORKLOADS_GENERAL = 1,
    WORKLOADS_LOCKS = 2,
    WORKLOADS_LWLOCKS = 4, /* those of the last that wait for LWLocks, not for spinlocks */
    WORKLOADS_REGRESSION_CHECKS = 8,      /* beside the user's own */
    WORKLOADS_OVERSUBSCRIBED_CHECKS = 16, /* in any tuning, with many more clients than CPUs */
};

typedef struct {
    const char *name;
    const char *arguments; /* for pgbench, or the name of a sysbench test */
    const char *script;    /* the text of a pgbench script; may be NULL, like the next four */
    const char *setup;     /* SQL to run once */
    const char *options;   /* for PGOPTIONS */
    const char *module;    /* that it needs the server to have */
    const char *setting;   /* that it needs at the server's start */
    int sets;
    int last_major;       /* of the releases in which it takes its lock; 0 for all */
    bool slows_with_data; /* that it writes itself */
    bool reads_accounts;  /* pgbench's large table */
    bool has_workers;     /* one client, whose :workers is the concurrency */
    bool is_sysbench;

    /* The user's own has scripts or a command. */
    const Script *scripts;
    guint n_scripts;
    const char *command;    /* for a shell */
    char *const *variables; /* "name=value" */
    const char *protocol;   /* NULL: as `arguments` say */
    bool has_setup;         /* the user gave --setup */
} Workload;

/* One run of a workload. */
typedef struct {
    int clients;
    long transactions; /* for each client; 0 to run for `seconds` */
    double seconds;    /* 0 is no limit */
    int scale;         /* of pgbench's tables */
    guint seed;
} LoadSpec;

GArray *workloads_built_in(void);

/* NULL if none of them has that name. */
const Workload *workloads_find(const GArray *workloads, const char *name);

/* Fails on a name that no built-in workload has. */
[[nodiscard]] bool workloads_check_names(char *const *names, GError **error);

static inline bool
workload_is_users(const Workload *workload)
{
    return workload->scripts || workload->command;
}

/* Whether the size of pgbench's tables can matter to it. */
bool workload_may_use_scale(const Workload *workload);

/* False for a command that does not read $SPINTUNE_CLIENTS: it is the same load at every count. */
bool workload_takes_clients(const Workload *workload);

/* Sets max_connections.  With --settings, a --load command gets what that file allows. */
void workloads_reserve_connections(Cluster *cluster, const GArray *workloads, int max_clients,
                                   bool has_settings_file);

/* Why the workload cannot run on this running cluster, or NULL if it can. */
char *workload_obstacle(const Cluster *cluster, const Workload *workload);

/* Adds what the workload needs to the settings of the cluster's next start. */
void workload_configure(Cluster *cluster, const Workload *workload, int max_clients);

/* The command that runs a sysbench test, or a Lua file, on the cluster; arguments may follow. */
char **workload_sysbench_argv(const Cluster *cluster, const char *test);
