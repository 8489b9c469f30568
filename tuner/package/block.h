/*
 * block.h - the marked lines that we add to a spec, debian/rules and debian/control.  No I/O.
 */
#pragma once

#include "probes/os/strv.h"

#define BLOCK_BEGIN "# pg_spintune begin"
#define BLOCK_END "# pg_spintune end"

/* The line after the block that begins at `line`; `line` itself if none does; -1 on failure. */
int block_skip(char *const *lines, int line, GError **error);

/* Whether one of our templates can have made this line. */
bool block_line_is_generated(const char *line);

/* Fails if removing these lines would lose one of the user's. */
[[nodiscard]] bool block_check_unedited(char *const *lines, int from, int to, GError **error);

/*
 * Puts `block` in place of the one that holds `sign`, or else at the end.  It stays in its place
 * because the user's next lines may continue it.  *rest gets the text without that block.
 */
char *block_replace(const char *text, const char *sign, const char *block, char **rest,
                    GError **error);
