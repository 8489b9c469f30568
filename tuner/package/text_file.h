/*
 * text_file.h - a file of the user's that is edited, and written back in the form it had.
 */
#pragma once

#include "probes/os/error.h"

typedef struct {
    char *text; /* for an editor: no byte order mark, and lines that end in "\n" */
    bool has_bom;
    bool has_crlf;   /* on every line; in a file of mixed line ends, `text` keeps each CR */
    char *open_line; /* the last line, if it has no line end */
} TextFile;

[[nodiscard]] bool text_file_read(TextFile *file, const char *path, GError **error);

/* The edited text, in the file's own form. */
char *text_file_restore(const TextFile *file, const char *edited);

void text_file_clear(TextFile *file);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(TextFile, text_file_clear)
