/*
 * report.h - a result for people: in the terminal, or as one HTML page.  No I/O.
 *
 * The result is a profile, a decision or a comparison of servers.  It may have
 * come from anywhere, so any field can be missing or of the wrong type.
 */
#pragma once

#include "tuner/render/json.h"

/* Adds the lists that the terminal templates show. */
json_t *report_view(const json_t *result);

char *report_html(const json_t *result);
