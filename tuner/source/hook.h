/*
 * hook.h - the lines that make PostgreSQL read pg_config_spin.h.  Does no I/O.
 *
 * Hooks are found by anchor, not by patch context, so they fit any release and
 * survive local edits.  They only add lines, so removing them gives back the
 * original to the byte.  Each has a comment for the reader, but formatters move
 * and rewrap comments, so a hook is recognised by its code.
 */
#pragma once

#include "tuner/source/hook_table.h"

/* Fails without the anchors. */
char *hook_insert(const char *text, int hook, GError **error);

/* Keeps all that the user wrote, and so keeps a hook that has the user's code in it. */
char *hook_remove(const char *text);

/* Fails on what is left of a hook that hook_remove() had to keep. */
[[nodiscard]] bool hook_check_removed(const char *stock_text, GError **error);

/* Notes the header's digest in a comment beside the first hook, which hook_remove() takes out. */
char *hook_add_digest(const char *hooked_text, const char *digest);

/* The same hook as a patch with no context, for a released tree that is not at hand. */
char *hook_format_patch(int hook);

/* Drops the #include lines that start with `opening` (a quote, or ""), but not the hook's. */
char *hook_strip_includes(const char *text, const char *opening);
