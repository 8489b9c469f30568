/*
 * features.h - PostgreSQL's optional build features, and the SQL and settings that need each.
 */
#pragma once

#include "tuner/server/settings.h"

typedef struct {
    const char *name;
    const char *meson_argument, *configure_argument;
    const char *debian_package;
    int first_major;
    const char *extensions;      /* that are built only with it, separated by spaces; may be NULL */
    const char *sql_pattern;     /* may be NULL, like the next */
    const char *setting_pattern; /* matches "name=value" from its start */
} Feature;

/* Ends with a row that has no name. */
extern const Feature build_features[];

/* A bit for each row. */
typedef guint32 FeatureSet;

FeatureSet features_find_in_sql(const char *line);
FeatureSet features_find_for_extension(const char *name);

/* NULL if the setting needs none. */
const Feature *features_find_for_setting(const Setting *setting);

/* For the build system.  Those that the release lacks are left out; 0 is an unknown release. */
char **features_list_arguments(FeatureSet features, int major, bool for_meson);

/* Adds a hint that names their packages to the error of a failed configuration.  Returns false. */
bool features_explain_failure(FeatureSet features, GError **error);
