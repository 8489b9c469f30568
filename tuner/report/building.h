/*
 * building.h - the result of "build", as JSON.
 */
#pragma once

#include "tuner/build/build.h"

/* `in_place` is the directory, or NULL for a server that was installed. */
json_t *built_to_json(const BuiltServer *built, const BuildOptions *options, const char *in_place);
