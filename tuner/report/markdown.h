/*
 * markdown.h - a profile or a comparison of servers as Markdown that also reads well as plain text.
 *
 * The result may have come from anywhere, so any field can be missing or of the wrong type.
 */
#pragma once

#include "tuner/render/json.h"

/* Cells down and servers across, padded.  "" if there are no figures. */
char *markdown_format_table(const json_t *result);

/*
 * The table, the verdict, the host, the compiler, the settings, the command and the patches.
 * `patches` is an array of {name, patch}.
 */
char *markdown_format_body(const json_t *result, const json_t *patches);

/* The same under a heading. */
char *markdown_add_heading(const json_t *result, const char *body);
