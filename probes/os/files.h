/*
 * files.h - bounded reading of text, and writing of whole files.
 */
#pragma once

#include <stdio.h>

#include "probes/os/error.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(FILE, fclose)

constexpr size_t MEGABYTE = (size_t) 1 << 20;

/* Reads a file or a pipe as it is.  Refuses NUL bytes, and more than max_bytes. */
char *file_read(const char *path, size_t max_bytes, GError **error);

/* The same for text that people save or paste: no byte order mark, and "\n" line ends. */
char *file_read_text(const char *path, size_t max_bytes, GError **error);

/* A trimmed value from /proc or /sys, or NULL where the kernel does not offer it. */
char *file_read_value(const char *directory, const char *name);

/* Makes the directories on the way too. */
[[nodiscard]] bool file_make_directory(const char *path, GError **error);

/* Writes directory/name, making the directories on the way. */
[[nodiscard]] bool file_write(const char *directory, const char *name, const char *text,
                              GError **error);

/* Replaces a regular file in one step, and keeps its mode.  A link is replaced, not followed. */
[[nodiscard]] bool file_replace(const char *path, const char *text, GError **error);

/* Where a file that the user names for us to replace really is.  Refuses devices and pipes. */
char *file_resolve(const char *path, GError **error);

bool file_exists(const char *directory, const char *name);
