/*
 * binaries.h - open the very file that a recorded process ran.
 */
#pragma once

#include "probes/code/instruction_counts.h"
#include "tuner/inspect/recording.h"
#include "tuner/inspect/target.h"

/*
 * The server's program or one of its modules, as far as excerpt_read() reads it.  NULL with no
 * error for any other library.  A file that is gone, or has been replaced, is an error.
 */
InstructionCounts *binary_open(const Recording *recording, const Mapping *mapping,
                               const Target *target, GHashTable *offsets, GError **error);

/* The mapping of the server's program in this process or its parents, or NULL. */
const Mapping *binary_of_server(const Task *task);

/*
 * The server's processes, as a set of Task: the target's, or else those of the
 * busiest server.  *n_servers is how many the recording has.
 */
GHashTable *binary_choose_server(const Recording *recording, const Target *target,
                                 guint *n_servers);
