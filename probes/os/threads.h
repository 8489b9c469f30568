/*
 * threads.h - pin another process's threads.
 */
#pragma once

#include <glib.h>

/* Deals its threads out over the CPUs that we may use, one CPU to each. */
void threads_spread(GPid pid);
