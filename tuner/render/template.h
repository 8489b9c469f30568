/*
 * template.h - fill an embedded template from JSON.  Does no I/O.
 *
 *   {{a.b}}          a value; an array is joined with spaces
 *   {{a:-12}}        padded; {{a:6.2}} also fixes a number's decimals
 *   {{#a}}..{{/a}}   once for each element, or once if the value is set
 *   {{^a}}..{{/a}}   if it is false, null, missing or empty
 *   {{.}}            the current element
 *
 * Names are looked up in the current element, then in those around it.  A
 * section tag alone on its line takes the line with it.  Values are never
 * scanned for tags.
 */
#pragma once

#include "tuner/render/json.h"

typedef enum {
    ESCAPE_NONE,     /* code: the caller has checked or quoted every value */
    ESCAPE_TERMINAL, /* control characters cannot reach the terminal */
    ESCAPE_HTML,
    ESCAPE_MARKDOWN,
} Escape;

/* Replaces control characters too, except under ESCAPE_NONE. */
char *template_escape(const char *text, Escape escape);

/*
 * For C, shell and packaging text, whose values the caller has checked or quoted.
 * There a blank would silently change the meaning, so a name that the data lacks
 * is an error, as is a null outside a section tag.
 */
char *template_render_code(const char *path, const json_t *data, GError **error);
char *template_render_code_text(const char *text, const json_t *data, GError **error);

/* For people.  A result may be of an older format, so what is missing is left blank. */
char *template_render(const char *path, const json_t *data, Escape escape);
char *template_render_text(const char *text, const json_t *data, Escape escape);
