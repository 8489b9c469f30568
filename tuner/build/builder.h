/*
 * builder.h - the steps of a server's build, under Meson or make, with one log.
 */
#pragma once

#include "probes/compiler/compiler.h"
#include "probes/os/progress.h"
#include "tuner/build/estimate.h"
#include "tuner/server/features.h"
#include "tuner/server/installation.h"

typedef struct {
    char *directory; /* configured, or about to be */
    bool meson;
    int jobs;
    char **environment;
    char *log_path;
    const char *step; /* the one under way, for errors */
    Progress *progress;
    Estimate *estimate; /* of the step under way */
    double link_s;      /* expected after the last object of a step that compiles */
    TempDirectory *temp_directory;
} Builder;

[[nodiscard]] bool builder_open(Builder *builder, int jobs, Progress *progress, GError **error);
void builder_step(Builder *builder, const char *step);

/* A step that compiles about this share of the tree.  Ninja counts for itself; make cannot. */
void builder_step_compiling(Builder *builder, const char *step, double share);

typedef struct {
    const Compiler *compiler; /* with a runner, this is a cross build */
    char *const *cflags;
    const char *release; /* of the tree; may be NULL */
    const char *prefix;
    char *const *passed_on; /* the user's, to configure or Meson */
    bool lto;               /* archives will hold bytecode, whatever cflags say */
    bool minimal;           /* no optional feature but those passed on, and fit to be rebuilt */
    FeatureSet features;    /* that the workload needs */
} ConfigureOptions;

/* Refuses arguments that would override ours. */
[[nodiscard]] bool builder_check_passed_on(char *const *arguments, GError **error);

/* `cflags`, and what `release` needs beside them under this compiler. */
char **builder_complete_cflags(const Compiler *compiler, const char *release, char *const *cflags);

/* Chooses the build system and the build directory for a copy of the source. */
void builder_use_tree(Builder *builder, const char *tree,
                      const ConfigureOptions *configure_options);
[[nodiscard]] bool builder_configure(Builder *builder, const ConfigureOptions *configure_options,
                                     GError **error);

/* Runs in the build directory, or in the temporary directory before there is one. */
[[nodiscard]] bool builder_run(const Builder *builder, char *const *argv, GError **error);

/* Where the next command's output will begin in the log. */
size_t builder_log_size(const Builder *builder);

/* Runs make or ninja, in parallel. */
[[nodiscard]] bool builder_make(const Builder *builder, char *const *arguments, GError **error);

/* Whatever is not built yet, contrib too. */
[[nodiscard]] bool builder_make_all(const Builder *builder, GError **error);

/* Installs what is built, contrib too, readable by all who can reach `destdir`. */
[[nodiscard]] bool builder_install(const Builder *builder, const char *destdir, GError **error);

/* The same below a new DESTDIR in the temporary directory, ready to run. */
Installation *builder_stage(const Builder *builder, const char *name, GError **error);

/* Names the failed step and keeps the log for it.  Returns false. */
bool builder_fail(Builder *builder, GError **error);

void builder_clear(Builder *builder);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Builder, builder_clear)
