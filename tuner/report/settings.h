/*
 * settings.h - say which of the user's settings took effect.  Values may be secret, and are left
 * out.
 */
#pragma once

#include "tuner/measure/samples.h"
#include "tuner/render/json.h"
#include "tuner/server/settings.h"

/* Null if the user set none. */
json_t *settings_to_json(const Settings *settings);

/* The fields "durability", of the baseline, and "durability_note"; none for a kernel's samples. */
json_t *durability_to_json(const GArray *samples);
