/*
 * source_lines.h - split C source into logical lines, and lose no byte of it.  No I/O.
 */
#pragma once

#include <glib.h>

/* A line as the compiler sees it: it runs on through backslashes and comments. */
typedef struct {
    GString *text;     /* as written, but for our comments */
    GString *code;     /* no comments, and a space only between two words */
    GString *comments; /* the user's */
    bool marked;       /* it had a comment of ours */
    char *status;      /* for a delay that is to be hooked, the name of the SpinDelayStatus */
} SourceLine;

/* Of SourceLine. */
GPtrArray *source_lines_split(const char *text);
