/*
 * minimal.h - build only what timing a server needs, and build it again after a change of lock.
 */
#pragma once

#include "tuner/build/builder.h"

/* Never used as such, since an installation finds its parts from bin.  "pgsql" keeps it flat. */
#define MINIMAL_PREFIX "/nonexistent/pgsql"

/* Empties the rules for programs that no workload runs, in a copy that is not configured yet. */
[[nodiscard]] bool minimal_prune(const char *tree, GError **error);

/* Removes what make would fail to rebuild after a change to a header. */
[[nodiscard]] bool minimal_forget_untracked(const Builder *builder, GError **error);

[[nodiscard]] bool minimal_make(const Builder *builder, const char *tree, GError **error);
[[nodiscard]] bool minimal_install(const Builder *builder, const char *tree, const char *destdir,
                                   GError **error);
