/*
 * lists.h - numbers and lists in option values.  A NULL text leaves the target as it is.
 */
#pragma once

#include "probes/os/strv.h"

/* Separated by commas; repeats are dropped. */
[[nodiscard]] bool list_parse_names(const char *option, const char *text, char ***names,
                                    GError **error);

/* The same, as rising ints from 1 to `most`. */
[[nodiscard]] bool list_parse_counts(const char *option, const char *text, int max, GArray **counts,
                                     GError **error);

/* `unit` is a suffix that may follow the number, such as "%". */
[[nodiscard]] bool number_parse(const char *option, const char *text, const char *unit, double min,
                                double max, double *number, GError **error);
