/*
 * settings_file.h - read a postgresql.conf, and the files that it includes.
 */
#pragma once

#include "tuner/server/settings.h"

#define SETTING_OPTIONAL_INCLUDE "include_if_exists"

/*
 * Adds each file that was read to *paths, and each include that cannot be read to `problems`.
 * Either may be NULL; without `problems`, such an include is an error.
 */
[[nodiscard]] bool settings_read(Settings *settings, const char *path, char ***paths,
                                 Problems *problems, GError **error);
