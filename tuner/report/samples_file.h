/*
 * samples_file.h - samples as lines of JSON, for samples.jsonl and for "decide".  No I/O.
 */
#pragma once

#include "tuner/measure/samples.h"

/* The rows whose phase is "confirm" or absent.  Errors give the line. */
GArray *samples_parse(char *text, GError **error);
char *samples_format(const GArray *samples);
