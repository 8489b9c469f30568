/*
 * embedded.h - sources and templates that are compiled into the executable.
 */
#pragma once

/* By its path in the repository. */
const char *embedded_get_text(const char *path);

/* The paths that start with `prefix`. */
char **embedded_list_paths(const char *prefix);
