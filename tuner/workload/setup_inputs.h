/*
 * setup_inputs.h - the user's files that a setup reads, through psql or through the server.
 */
#pragma once

#include "tuner/server/input_files.h"
#include "tuner/workload/setup_requirements.h"

typedef struct {
    char *working_directory; /* for psql; NULL until a line names one of the user's files */
    char **psql_files;
    char **server_files;            /* those named by an absolute path */
    SetupRequirements requirements; /* of the setup and the files that it includes */

    char *setup_directory;
    char **search_directories; /* for relative names */
    char **variables;
    char **scanned_files;
} SetupInputs;

/* `variables` are "name=value". */
SetupInputs *setup_inputs_new(const char *setup_path, char *const *variables);

/* Follows \i and \ir into the files that they name. */
void setup_inputs_scan_line(SetupInputs *inputs, const char *line);

[[nodiscard]] bool setup_inputs_check_count(const SetupInputs *inputs, GError **error);

void setup_inputs_free(SetupInputs *inputs);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SetupInputs, setup_inputs_free)
