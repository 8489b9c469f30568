/*
 * output.h - find the cause of a failure in what a program printed.
 */
#pragma once

#include "probes/os/error.h"

#define FORK_HINT HINT "A fork may have failed for want of processes; see \"ulimit -u\"."

/* A log from `offset` on, or its last megabytes if that is too long.  NULs become spaces. */
char *output_read_end(const char *path, size_t offset);

/* Adds the lines that report errors, or else the last ones, as details.  Cuts up `text`. */
void output_quote(char *text, GError **error);
