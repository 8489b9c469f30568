/*
 * build.h - build, test and install a server, working on a copy of its source.
 */
#pragma once

#include "tuner/build/pgo.h"
#include "tuner/inspect/audit.h"
#include "tuner/profile/profile.h"

typedef struct {
    const char *source;     /* a tree or a tarball */
    const char *prefix;     /* absolute */
    const Profile *profile; /* NULL for a plain build */
    char *const *passed_on; /* to configure or Meson */
    bool pgo;
    bool can_run;         /* false where this CPU lacks what the profile needs: no server is run */
    PgoOptions compiling; /* the compiler and its flags, with or without PGO */
    int jobs;
    Progress *progress;
    void (*on_note)(const char *note); /* hears each of the result's notes before the long steps */
} BuildOptions;

typedef struct {
    char *version; /* as "postgres --version" prints it */
    bool meson;
    int n_tests_passed;
    Audit *audit; /* of the server */
    char **notes;
    PgoResult pgo; /* zeros without PGO */
    double seconds;
} BuiltServer;

BuiltServer *build_server(const BuildOptions *options, GError **error);
void built_server_free(BuiltServer *built);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BuiltServer, built_server_free)

/* Takes over what the PGO stages found. */
void built_server_take(BuiltServer *built, Pgo *pgo);

/* A directory where someone else has run configure and make: a package's, say. */
typedef struct {
    char *directory, *source, *compiler, *cflags, *release;
} Configured;

[[nodiscard]] bool configured_read(Configured *configured, const char *directory, GError **error);
void configured_clear(Configured *configured);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Configured, configured_clear)

/* Only the PGO stages, there.  The result has no version, tests or audit. */
BuiltServer *build_in_place(const Configured *configured, const BuildOptions *options,
                            GError **error);

/* PostgreSQL's main regression suite, against the installation as it will be delivered. */
[[nodiscard]] bool regress_run(const Builder *builder, const char *tree, const Installation *staged,
                               int *n_passed, GError **error);
