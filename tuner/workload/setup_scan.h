/*
 * setup_scan.h - what a setup file expects of the cluster that it is loaded into.
 *
 * pg_dump leaves out roles and tablespaces, yet names them.  They are found by
 * patterns, not by parsing: a role too many does no harm, and one too few fails
 * with its line.
 */
#pragma once

#include "tuner/server/features.h"
#include "tuner/workload/setup_file.h"

typedef struct {
    bool is_dump;
    bool makes_postgres;   /* the database of that name, as "pg_dump --create postgres" does */
    char *prerequisites;   /* for psql: makes the roles and tablespaces that the file does not */
    GArray *timeout_lines; /* long: each "SET transaction_timeout = 0", unknown before release 17 */
    long last_drop_line;   /* of a dump's DROP statements without IF EXISTS; 0 if it has none */
    char **extensions;     /* that it creates */
    FeatureSet features;

    /* NULL if it reads none of the user's files.  The second has those that the server may read. */
    char *files_directory;
    char **psql_files, **server_files;
} SetupScan;

/* Fails on a truncated dump.  `clients` may be NULL; `variables` are "name=value". */
SetupScan *setup_scan(const SetupFile *file, const Installation *clients, char *const *variables,
                      GError **error);
void setup_scan_free(SetupScan *scan);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SetupScan, setup_scan_free)
