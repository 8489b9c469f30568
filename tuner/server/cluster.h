/*
 * cluster.h - a throwaway cluster, on a private Unix socket and no TCP.
 *
 * The postmaster is our direct child, so it goes when we do, however we go.
 */
#pragma once

#include "tuner/server/sandbox.h"
#include "tuner/server/settings.h"
#include "tuner/server/snapshot.h"

#define CLUSTER_USER "spintune"
#define CLUSTER_PORT "5432"                /* only names the socket */
#define CLUSTER_SPARE_DATABASE "template1" /* for sessions of ours that must not count */

/* The first release that has transaction_timeout.  Its pg_dump sets it, and older servers refuse
 * that. */
constexpr int TRANSACTION_TIMEOUT_MAJOR = 17;

typedef struct {
    const char *name; /* for errors, such as "server A"; interned */
    const Installation *server;
    const Installation *clients; /* whose psql and pgbench are used */
    char *directory;             /* holds the socket and the data */
    char *log_path;
    char *database;  /* that clients use */
    char **settings; /* "name=value"; those that the user has set give way */
    char *
        *default_settings; /* the same, for those that only make a benchmark quicker or steadier */
    bool uses_postgres_defaults; /* in place of default_settings, as under --settings */
    Settings *users_settings;
    Settings *overrides;    /* of --set and --vary, which also win over a setup's ALTER SYSTEM */
    char *search_path;      /* the user's, if that would not create a table in public; else NULL */
    bool has_no_schema;     /* none of the schemas in that exists */
    char **environment;     /* more variables for the server */
    Sandbox *sandbox;       /* of the server and its clients; NULL for none */
    Snapshot *snapshot;     /* if set, every start restores the data from it */
    bool is_modified;       /* since that; set by whoever runs a load that writes */
    unsigned warm_tables;   /* WarmTables that have been read since the start */
    const char *durability; /* from database_read_settings(); interned */
    Process *postmaster;
} Cluster;

/* Runs initdb in a new directory, with `initdb_option` unless that is NULL.  The log is beside it.
 */
Cluster *cluster_new(const Installation *server, const char *name, const char *directory,
                     const char *initdb_option, GError **error);

/* A second cluster of the same server, with the snapshot and settings of `original`. */
Cluster *cluster_copy(const Cluster *original, const char *name, const char *directory,
                      GError **error);

/* From now on its server and clients run in a sandbox, which has these files too. */
void cluster_isolate(Cluster *cluster, char *const *input_files);

/* Takes over the name. */
void cluster_use_database(Cluster *cluster, char *name);

/* Stops the running cluster, and makes its data its snapshot. */
[[nodiscard]] bool cluster_take_snapshot(Cluster *cluster, GError **error);

/* Gives it the snapshot, the database and the user's settings of `original`. */
void cluster_share_snapshot(Cluster *cluster, const Cluster *original);

/* An `original` for that which can outlive this one.  It has no server and no directory. */
Cluster *cluster_keep_snapshot(const Cluster *cluster);

/* cluster_start() does this where there is a snapshot. */
[[nodiscard]] bool cluster_restore_data(Cluster *cluster, GError **error);

[[nodiscard]] bool cluster_start(Cluster *cluster, GError **error);

/* Takes what ALTER SYSTEM has set for the user's settings.  `location` says where that was. */
[[nodiscard]] bool cluster_adopt_altered(Cluster *cluster, const char *location, GError **error);

/*
 * An orderly stop, in which instrumented servers write their counts.  With a snapshot there is no
 * checkpoint, as what it wrote would only have to be restored.
 */
[[nodiscard]] bool cluster_stop(Cluster *cluster, GError **error);

/* What a session's PGOPTIONS change of the user's settings. */
typedef enum {
    SESSION_WRITES = 1,         /* default_transaction_read_only is off */
    SESSION_HAS_NO_TIMEOUT = 2, /* the user's are for the application, not for loading its tables */
    SESSION_PUBLIC_FIRST = 4,   /* in search_path, where our own tables are */
    SESSION_PUBLIC_LAST = 8,
    SESSION_OWN = SESSION_WRITES | SESSION_HAS_NO_TIMEOUT | SESSION_PUBLIC_FIRST,
} SessionFlags;

char *cluster_format_options(const Cluster *cluster, SessionFlags flags);

/* Sets search_path and has_no_schema from the running server. */
[[nodiscard]] bool cluster_read_search_path(Cluster *cluster, GError **error);

/* Runs a client program against the cluster, and returns what it printed.  `options` is for
   PGOPTIONS, and may be NULL. */
char *cluster_capture_client(const Cluster *cluster, char *const *argv, const char *options,
                             double timeout_s, GError **error);

/* The same for one that loads or vacuums, and takes as long as its data needs. */
[[nodiscard]] bool cluster_run_client(const Cluster *cluster, char *const *argv, GError **error);

/* Starts a client in the sandbox.  The spec's environment is added to one that names the cluster.
 */
Process *cluster_start_client(const Cluster *cluster, ProcessSpec spec, GError **error);

/* The same as the user, in the spec's directory and sandbox, with the cluster's programs first on
 * PATH. */
Process *cluster_start_as_user(const Cluster *cluster, ProcessSpec spec, GError **error);

/* Runs SQL in a new session, and returns the first value of its last result, or "". */
char *cluster_query(const Cluster *cluster, const char *sql, GError **error);
[[nodiscard]] bool cluster_execute(const Cluster *cluster, const char *sql, GError **error);

/* The same on every Cluster at once.  An error starts with the name of the one that failed. */
[[nodiscard]] bool cluster_execute_on_all(const GPtrArray *clusters, const char *sql,
                                          GError **error);

/* Runs text that may hold psql's own commands, stopping at the first error. */
[[nodiscard]] bool cluster_run_script(const Cluster *cluster, const char *text, GError **error);

/* Puts text where the clients' user can read it, and returns the path. */
char *cluster_share(const Cluster *cluster, const char *text, const char *extension,
                    GError **error);

bool cluster_is_short_of_space(const Cluster *cluster);

/* Adds to a client's error what it could not know.  Returns false. */
bool cluster_explain_failure(const Cluster *cluster, GError **error);

/* Removes its copy of a snapshot, as later clusters may need the space. */
void cluster_free(Cluster *cluster);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Cluster, cluster_free)
