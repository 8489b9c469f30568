/*
 * extension.h - build a PGXS extension from a copy of its source, for one server.
 *
 * PGXS gives it the server's flags, and so the profile's.  It gets no PGO, which gained 2% over
 * those, and crashes some extensions while they are instrumented.
 */
#pragma once

#include "tuner/build/builder.h"

/* pgvector takes about this long on two cores. */
constexpr double EXTENSION_BUILD_S = 12;

/* Fails unless the directory has a Makefile. */
[[nodiscard]] bool extension_check_source(const char *directory, GError **error);

typedef struct {
    const Compiler *compiler;
    const char *root;   /* holds the server's whole installation */
    const char *prefix; /* where that will run, for a library search path */
} ExtensionTarget;

/* Returns a directory in the builder's temporary one, with the files to copy into target->root. */
char *extension_build(Builder *builder, const char *source, const ExtensionTarget *target,
                      GError **error);

/* Extensions for a server that is staged several times. */
typedef struct {
    char *const *sources;
    ExtensionTarget target; /* but for its root */
    char **built_directories;
} ExtensionSet;

/* Builds each on the first call, in order, so that one can use an earlier one's headers. */
[[nodiscard]] bool extension_set_install(ExtensionSet *set, Builder *builder, const char *root,
                                         GError **error);

/* builder_stage(), and then those.  `set` may be NULL. */
Installation *extension_set_stage(ExtensionSet *set, Builder *builder, const char *name,
                                  GError **error);

void extension_set_clear(ExtensionSet *set);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ExtensionSet, extension_set_clear)
