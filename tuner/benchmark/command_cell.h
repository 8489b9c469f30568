/*
 * command_cell.h - time several candidates in one cell, under the user's own load generator.
 *
 * It logs no transactions that could be assigned to slices.  So each candidate
 * gets one turn, for which the command is started anew, and there are no latencies.
 */
#pragma once

#include "tuner/benchmark/server_cell.h"

/* Runs the command, and lengthens the cell's turn until it tells enough, unless that
 * `is_specified`. */
[[nodiscard]] bool command_cell_size(ServerCell *cell, const ServerBinding *binding,
                                     bool is_specified, GError **error);

/* Gives one candidate its turn. */
[[nodiscard]] bool command_cell_time(const ServerCell *cell, const ServerBinding *binding,
                                     SliceStats *stats, GError **error);
