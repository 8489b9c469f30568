/*
 * pairs.h - the sections of a result: each server or lock that was timed against the baseline.
 */
#pragma once

#include "tuner/render/json.h"

/* compare's other servers, or else a shallow copy of the result, which is its own only pair. */
json_t *pairs_list(const json_t *result);
