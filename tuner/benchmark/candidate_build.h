/*
 * candidate_get_build.h - what a benchmark needs in order to compile a candidate that is a lock.
 */
#pragma once

#include "probes/compiler/flags.h"
#include "probes/os/progress.h"
#include "tuner/profile/configuration.h"
#include "tuner/render/json.h"

typedef struct {
    const char *name; /* interned */
    const Flags *flags;
    Configuration configuration;
} CandidateBuild;

/* Writes the header that would be shipped, but for its id, as
 * DIRECTORY/cSLOT/storage/pg_config_spin.h. */
[[nodiscard]] bool candidate_build_write_header(const char *directory, guint slot,
                                                const Configuration *configuration, Arch arch,
                                                GError **error);

/* Appends `count` builds to `slots`, and writes the header of each. */
[[nodiscard]] bool candidate_build_append(GArray *slots, const CandidateBuild *builds, guint count,
                                          const char *directory, Arch arch, GError **error);

/* A digest of the machine code in DIRECTORY/cSLOT/UNIT.o over all the units, and of the parameters.
 */
char *candidate_build_digest(const char *directory, guint slot, char *const *units,
                             const Configuration *configuration, GError **error);

/* Words as a value for a template of a Ninja file. */
json_t *candidate_build_ninja_strv(char *const *strv);

[[nodiscard]] bool candidate_build_write_template(const char *directory, const char *name,
                                                  const char *template, const json_t *data,
                                                  GError **error);

/* Runs Ninja there, allowing the time that this many new locks can take. */
[[nodiscard]] bool candidate_build_run(const char *directory, int jobs, guint n_locks,
                                       GError **error);
