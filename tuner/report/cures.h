/*
 * cures.h - the causes of a diagnosis as JSON, each with the cures that apply to that server.
 */
#pragma once

#include "tuner/inspect/diagnose.h"
#include "tuner/render/json.h"

/* `wastes_lse`: the CPU has LSE atomics, and the server uses only LL/SC. */
json_t *cures_describe_causes(const Diagnosis *diagnosis, bool wastes_lse);
