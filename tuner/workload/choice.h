/*
 * choice.h - the load that the user asks for, and the database that it runs on.
 */
#pragma once

#include "tuner/workload/setup_scan.h"
#include "tuner/workload/workload.h"

constexpr int MAX_SCRIPTS = 64;

/* All zeros is a choice of nothing. */
typedef struct {
    char **names; /* of built-in workloads; NULL for the default set, or none beside the user's */
    GArray *clients; /* int, rising; NULL for the default */
    int scale;       /* 0 for the default, like the next */
    double seconds;
    char **variables;     /* "name=value" */
    const char *protocol; /* may be NULL, like the next */
    SetupFile *setup;
    Settings *settings;  /* of the file, with the overrides applied; NULL if no option gave any */
    Settings *overrides; /* from --set; may be NULL, like the next two */
    GPtrArray *variants; /* from --vary: Settings, with one value in each */
    Problems *include_problems; /* of the settings file, for preflight_check() to report */
    SetupScan *scan;            /* of the setup; NULL for an archive, until choice_scan_archive() */
    char **settings_paths;      /* the settings file, and those that it includes */
    char **extension_directories; /* absolute */
    bool is_sandboxed;

    Script scripts[MAX_SCRIPTS];
    guint n_scripts;
    Workload user_workloads[2 * MAX_SCRIPTS]; /* made of the scripts, and of the --load commands */
    guint user_workload_count;
} WorkloadChoice;

/* Each script is a workload.  If any has a weight, all together are one, as pgbench mixes them. */
[[nodiscard]] bool choice_add_scripts(WorkloadChoice *choice, char *const *arguments,
                                      GError **error);

/* The commands must outlive the choice. */
[[nodiscard]] bool choice_add_commands(WorkloadChoice *choice, char *const *commands,
                                       GError **error);

/* Whether it has SQL, settings or commands of the user's. */
bool choice_has_user_input(const WorkloadChoice *choice);

/* The files that its scripts, settings and variables name by an absolute path. */
char **choice_list_named_files(const WorkloadChoice *choice);

/* Every file and directory that it is known to read, for outputs to keep clear of. */
char **choice_list_inputs(const WorkloadChoice *choice);

/* The name of a script or setup that is no regular file or directory; else NULL. */
const char *choice_find_pipe(const WorkloadChoice *choice);

/* Scans an archive with the pg_restore on PATH, as a server that is not built yet has none. */
[[nodiscard]] bool choice_scan_archive(WorkloadChoice *choice, GError **error);

/* If it has one, the servers run with PostgreSQL's defaults in place of ours. */
static inline bool
choice_has_settings_file(const WorkloadChoice *choice)
{
    return choice->settings_paths != NULL;
}

/* The workload with the user's variables and protocol. */
Workload choice_apply(const WorkloadChoice *choice, const Workload *workload);

void workload_choice_clear(WorkloadChoice *choice);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(WorkloadChoice, workload_choice_clear)
