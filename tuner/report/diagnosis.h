/*
 * diagnosis.h - a diagnosis as JSON, with its sentence and the next command.
 */
#pragma once

#include "tuner/inspect/diagnose.h"
#include "tuner/render/json.h"

/* `self` starts the next command. */
json_t *diagnosis_to_json(const Diagnosis *diagnosis, const char *self, bool cpu_has_lse);

/* The same, with each share in percent beside it. */
json_t *diagnosis_view(const json_t *result);
