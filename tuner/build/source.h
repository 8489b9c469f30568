/*
 * source.h - copy or digest PostgreSQL's source, given as a tree or a tarball.
 *
 * Both see the same files of a tree.  Links are followed, and those that lead
 * nowhere or in a circle are left out.  So are the history, and build directories,
 * installations, clusters and profiles that were put in the tree.
 */
#pragma once

#include "tuner/build/builder.h"

bool source_is_tarball(const char *source);

/* Makes `copy`, writable and not configured. */
[[nodiscard]] bool source_copy(const Builder *builder, const char *source, const char *copy,
                               GError **error);

/* The same for a directory of any source, as it is.  `source` is absolute. */
[[nodiscard]] bool source_copy_directory(const Builder *builder, const char *source,
                                         const char *copy, GError **error);

/* Of the content, less the files of tree_list_paths(), which the caller has without their hooks. */
char *source_digest(const char *source, GError **error);
