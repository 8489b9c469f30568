/*
 * workload_options.h - the options that say what load to put on servers, and their one reader.
 */
#pragma once

#include "tuner/cli/cli.h"
#include "tuner/search/plan.h"

typedef struct {
    char *workloads, *setup, *protocol, *settings, *scale, *clients, *seconds;
    char **scripts, **variables, **commands, **assignments;
    gboolean no_sandbox;

    /* Only some commands have options for these. */
    char *variation, **extensions;
} WorkloadOptions;

/* `script` is what the command calls that option. */
#define OPTIONS_WORKLOAD(options, script, seconds_help)                                            \
    OPTION_TEXT("workload", &(options).workloads, "A,B", "These built-in workloads"),              \
        OPTION_LIST(script, &(options).scripts, "FILE[@WEIGHT]",                                   \
                    "A pgbench script of your own; may be repeated, and weights make a mix"),      \
        OPTION_LIST("load", &(options).commands, "COMMAND",                                        \
                    "A load generator of your own, run with PG* set"),                             \
        OPTION_TEXT("setup", &(options).setup, "FILE",                                             \
                    "SQL that makes your tables, or a dump in any of pg_dump's forms"),            \
        OPTION_TEXT("settings", &(options).settings, "FILE", "Your postgresql.conf"),              \
        OPTION_LIST("set", &(options).assignments, "NAME=VALUE",                                   \
                    "A setting for every server, over --settings; DEFAULT removes yours"),         \
        { "define",                                                                                \
          'D',                                                                                     \
          0,                                                                                       \
          G_OPTION_ARG_FILENAME_ARRAY,                                                             \
          &(options).variables,                                                                    \
          "A variable for your scripts and setup",                                                 \
          "NAME=VALUE" },                                                                          \
        OPTION_TEXT("protocol", &(options).protocol, "MODE",                                       \
                    "pgbench's: simple, extended or prepared"),                                    \
        OPTION_TEXT("scale", &(options).scale, "N", "The size of pgbench's tables, and :scale"),   \
        OPTION_TEXT("clients", &(options).clients, "1,8,64", "Client counts"),                     \
        OPTION_TEXT("seconds", &(options).seconds, "S", seconds_help),                             \
        OPTION_FLAG("no-sandbox", &(options).no_sandbox,                                           \
                    "Let your SQL and commands reach files, sockets and the network")

#define OPTION_EXTENSION(options)                                                                  \
    OPTION_LIST("extension", &(options).extensions, "DIR",                                         \
                "Build this PGXS extension for each server; may be repeated")

#define OPTIONS_TIMED_WORKLOAD(options)                                                            \
    OPTIONS_WORKLOAD(options, "script", "How long a server is timed in each cell of a round")
#define OPTIONS_TRAINING_WORKLOAD(options)                                                         \
    OPTIONS_WORKLOAD(options, "train", "How long to train on each workload of yours")

/* The options that were given, as "build" takes them.  NULL if there are none. */
char **workload_options_strv(const WorkloadOptions *options);

/* The options must outlive the choice. */
[[nodiscard]] bool workload_options_read(const WorkloadOptions *options, WorkloadChoice *choice,
                                         GError **error);

/* Asked before any time is spent, by a command that will run the workload on this host. */
[[nodiscard]] bool workload_check_sandbox(const WorkloadChoice *choice, GError **error);
