/*
 * input_files.h - find the files that a user's SQL, settings or command name.
 *
 * The sandbox gets these one by one, since a directory may come to hold a server's socket.  This
 * is no parser, and no part of the isolation: any word that names a regular file counts, a file
 * too many is only readable, and a file too few fails with its line.
 */
#pragma once

#include "probes/os/strv.h"

/* Each is a mount, and bubblewrap takes time in the square of their number. */
constexpr int MAX_INPUT_FILES = 1000;

/*
 * Adds to *paths, once each, the absolute path of each regular file that a word of `text` names.
 * Relative names are tried in each of `directories`.
 */
void input_files_scan(char ***paths, const char *text, char *const *directories);

/* The same for a variable's value, and where it names a directory, the files directly in it. */
void input_files_scan_value(char ***paths, const char *value, char *const *directories);

/* The absolute paths of the directories that words of `text` name. */
char **input_files_find_directories(const char *text, char *const *directories);
