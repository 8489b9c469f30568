/*
 * scripts.h - the user's pgbench scripts, and where in them pgbench failed.
 */
#pragma once

#include "probes/os/strv.h"

typedef struct {
    char *path, *text;
    int weight; /* -1 if none was given */
} Script;

/* Reads FILE or FILE@WEIGHT. */
[[nodiscard]] bool script_read(Script *script, const char *argument, GError **error);
void script_clear(Script *script);

/* The line on which a command begins, counting commands from 0 as pgbench does; or 0.  No I/O. */
int script_command_line(const char *text, int command);

/*
 * The user's file and line that pgbench's error is about; NULL if it names none.  pgbench was
 * given `copies`, one for each script, and their paths are taken out of the error.
 */
char *scripts_locate_error(const Script *scripts, char *const *copies, GError *error);
