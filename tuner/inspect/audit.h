/*
 * audit.h - what binaries really contain, and whether a profile made them.
 */
#pragma once

#include "probes/code/classify.h"
#include "tuner/profile/profile.h"

#define AUDIT_TOP_FUNCTIONS 10

typedef struct {
    char *name;
    Counts counts;
} AuditedFunction;

typedef struct {
    char *path;
    bool has_code;
    bool has_arch; /* LLVM bitcode and empty archives name none */
    Arch arch;
    bool stripped;
    guint n_members_without_code;
    char *profile_id; /* NULL unless it is a server built from a profile */
    Counts totals;
    Atomics atomics;
    const char *summary;  /* follows "It" */
    GArray *functions;    /* AuditedFunction, those with the most first */
    guint more_functions; /* how many were left out */
} AuditedFile;

typedef struct {
    GArray *files; /* AuditedFile */
    guint n_files_without_code;
    Counts totals;
    const char *summary;
    const char *profile_id; /* the first that any file has, or NULL */
    GPtrArray *skipped;     /* a message for each unreadable binary in a directory */
    char **mismatches;      /* what shows that a path was not built from the profile */
} Audit;

/* Each path is a binary or a directory of them.  The profile may be NULL. */
Audit *audit_paths(char *const *paths, const Profile *profile, bool all_functions, GError **error);

/* Follows "It". */
const char *audit_summarise(const Counts *counts, bool any_code, bool all_code);

void audit_free(Audit *audit);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Audit, audit_free)
