/*
 * live_maps.h - the mappings of running processes, for a recording that was made without them.
 *
 * perf would read those of every process on the host, which costs more than all else in a run.
 */
#pragma once

#include "tuner/inspect/recording.h"

/* The text of /proc/PID/maps, or NULL. */
char *live_maps_read(int pid);

/* Adds its executable mappings of files.  `text` may be NULL. */
void live_maps_add(Task *task, const char *text);
