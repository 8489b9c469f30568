/*
 * setup_file.h - read --setup as SQL, in whatever form pg_dump or a person saved it.
 *
 * It may be as large as the disk, so it is only ever streamed.
 */
#pragma once

#include "tuner/server/installation.h"

typedef struct {
    char *name;           /* as the user gave it */
    char *path;           /* absolute */
    TempDirectory *spool; /* holds what a pipe gave, as every server needs it; else NULL */
    bool is_archive;      /* it needs pg_restore; else it is SQL, perhaps compressed */
} SetupFile;

/* Refuses at once what is empty, or is neither text nor a form that we know. */
SetupFile *setup_file_open(const char *name, GError **error);

/* The pg_restore of these programs, or else the one on PATH.  `clients` may be NULL. */
char *setup_file_find_restore(const SetupFile *file, const Installation *clients, GError **error);

/* A line with its "\n", or a part of a very long one.  No byte order mark, and no CRLF. */
typedef struct {
    const char *text;
    size_t length;
    long line;
    bool starts_line;
} Piece;

typedef bool PieceReader(const Piece *piece, void *data, GError **error);

[[nodiscard]] bool setup_file_read(const SetupFile *file, const Installation *clients,
                                   PieceReader *reader, void *data, GError **error);

/* Returns false. */
bool setup_file_fail_truncated(const SetupFile *file, const char *detail, GError **error);

/* For errors, as in: line 3 of "setup.sql". */
char *setup_file_format_location(const SetupFile *file, long line);

void setup_file_free(SetupFile *file);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SetupFile, setup_file_free)
