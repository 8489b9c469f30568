/*
 * server_sizing.h - a trial run of every cell, for its slices' length and what it writes.  Private
 * to servers.c.
 */
#pragma once

#include "tuner/benchmark/server_round.h"

/* Slices must suit the slowest side, so each call can only lengthen them. */
[[nodiscard]] bool server_sizing_run(Servers *servers, const char *name, GError **error);
