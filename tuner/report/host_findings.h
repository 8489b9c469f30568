/*
 * host_findings.h - what the kernels found out about the host: its contention and its states.
 */
#pragma once

#include "tuner/measure/contention.h"
#include "tuner/render/json.h"

/* A row for each cell, with the most that a lock could gain there. */
json_t *findings_headroom(const Contention *contention);

/* The verdict of a run that ended with its sweep. */
json_t *findings_verdict(const Contention *contention);

/* A row for each state that any round met.  The decision may be NULL. */
json_t *findings_states(const GArray *samples, const Decision *decision);
