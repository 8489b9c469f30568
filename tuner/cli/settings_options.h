/*
 * settings_options.h - read --settings, --set and --vary into a choice of workload.
 */
#pragma once

#include "tuner/workload/choice.h"

/* Each of the three may be NULL. */
[[nodiscard]] bool settings_options_read(const char *path, char *const *assignments,
                                         const char *variation, WorkloadChoice *choice,
                                         GError **error);
