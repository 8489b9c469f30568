/*
 * json.h - small conveniences over Jansson.
 *
 * Readers forgive a missing or mistyped field, giving "" or 0: code that must
 * trust a value checks it itself.
 */
#pragma once

#include <jansson.h>

#include "probes/os/strv.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(json_t, json_decref)

/* Follows a path such as "cpu.core". */
json_t *json_at(const json_t *object, const char *path);
const char *json_text_at(const json_t *object, const char *path);
double json_number_at(const json_t *object, const char *path);
char **json_strv_at(const json_t *object, const char *path);

/* NULL gives null, and bytes that are not UTF-8 are replaced. */
json_t *json_text(const char *text);
json_t *json_textf(const char *format, ...) G_GNUC_PRINTF(1, 2);
json_t *json_strv(char *const *strv);
json_t *json_joined(char *const *strv); /* as one line for a shell */

/* Null unless finite. */
json_t *json_figure(double value);

/* Moves every field of `more` into `object`, and releases `more`. */
void json_absorb(json_t *object, json_t *more);

/* Ends in a newline. */
char *json_format(const json_t *value);
