/*
 * setup_requirements.h - the extensions and build features that a setup's SQL needs.
 *
 * An extension that is missing refuses the run, so a statement counts only where it is certain to
 * run: not in a comment, a function's body or psql's \if.  One that is overlooked fails later,
 * with its line.
 */
#pragma once

#include "tuner/server/features.h"

/* Starts as zeros. */
typedef struct {
    char **extensions;
    FeatureSet features;

    bool is_in_dollar_quote, is_in_comment;
    int conditional_depth;
} SetupRequirements;

void setup_requirements_scan_line(SetupRequirements *requirements, const char *line);
