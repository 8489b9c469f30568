/*
 * package.h - turn a distribution's source package into a tuned one.
 *
 * The flags reach only the server and PL/pgSQL, through src/Makefile.custom.
 * configure never sees them, so client programs and libraries, which are
 * installed on other machines, still run on any CPU.  Every edit is marked, so
 * a second run replaces the first, and nothing is written unless all can be.
 * No line of the user's is dropped: it stays, or is copied, or the run is refused.
 */
#pragma once

#include "probes/os/changes.h"
#include "tuner/profile/profile.h"

typedef struct {
    const Profile *profile;
    bool pgo, bolt;
    char *const *workload; /* options for "build", which name files from the current directory */
    const char *training;  /* the directory of a saved one; may be NULL */
    int revision;          /* of the local version */
    const char *tool;      /* where we are, for a package's build to find us when PATH does not */
} PackageOptions;

typedef struct {
    char *version;
    char *command;  /* builds the package; for a shell */
    char **changed; /* files */
    char **notes;   /* sentences */
} PackageResult;

PackageResult *package_debian(const PackageOptions *options, const char *directory, GError **error);
PackageResult *package_rpm(const PackageOptions *options, const char *spec_path, GError **error);

/* changes_add_copy() for a file of ours that may have been edited, with a note that says where. */
char *package_keep_copy(Changes *changes, const char *name, const char *text, char ***notes);

void package_result_free(PackageResult *result);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PackageResult, package_result_free)
