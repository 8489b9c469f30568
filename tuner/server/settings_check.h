/*
 * settings_check.h - find the user's settings that a server would refuse, without starting it.
 */
#pragma once

#include "tuner/server/inventory.h"
#include "tuner/server/settings.h"

void settings_check_locales(const Settings *settings, Problems *problems);

/* A cure keeps only the libraries that all of `inventories` have. */
void settings_check_libraries(const Settings *settings, const GPtrArray *inventories,
                              Problems *problems);

/* Checks the names against a tree, or the names and the values with an installation's program. */
[[nodiscard]] bool settings_check_values(const Settings *settings, const Inventory *inventory,
                                         Problems *problems, GError **error);
