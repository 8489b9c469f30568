/*
 * paths.h - paths as text.
 */
#pragma once

#include <glib.h>

/* Without "." or ".." parts, doubled slashes or a last one.  Only ".." makes it follow links. */
char *path_make_absolute(const char *path);

/* Whether it is the directory or lies below it, going by the names alone. */
bool path_is_within(const char *path, const char *directory);

/* Whether makefiles that quote nothing can use it. */
bool path_suits_make(const char *path);
