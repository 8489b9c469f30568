/*
 * format.h - what differs between the formats of profile.json.  No I/O.
 *
 * A stored header is compared with the one that its profile gives, so a
 * released format never changes.  Each has its own file and its own template,
 * and takes no number from lock.h.  To change a header, even in a comment, add
 * a format.
 */
#pragma once

#include "tuner/profile/profile_fields.h"

typedef struct {
    const char *header_template;
    bool (*read_lock)(const json_t *object, Arch arch, Lock *lock, GError **error);

    /* NULL for a format that has no parameters. */
    bool (*read_parameters)(const json_t *object, Configuration *configuration, GError **error);

    /* Sets the evidence, and checks it and the verdict.  The id is already checked. */
    bool (*read_findings)(Profile *profile, GError **error);

    /* What the id covers, besides the fields that every format has. */
    json_t *(*describe_recipe)(const Profile *profile);
} Format;

extern const Format format1, format2, format3;

/* By number, from 1 to PROFILE_FORMAT. */
const Format *format_get(int number);

/* The number of the newest format that can hold it: only format 2 has the burst shape. */
int format_choose_number(const Configuration *configuration);

/* {lock, parameters}, as a new profile records them. */
json_t *format_configuration_to_json(const Configuration *configuration);

/*
 * pg_config_spin.h as a new profile would have it, with an id of zeros.  Refuses a lock that a
 * profile could not hold, so that none is timed in vain.
 */
char *format_render_candidate_header(const Configuration *configuration, Arch arch, GError **error);

json_t *format2_lock_to_json(const Configuration *configuration);
[[nodiscard]] bool format2_read_lock(const json_t *object, Arch arch, Lock *lock, GError **error);
[[nodiscard]] bool format2_read_findings(Profile *profile, GError **error);

/* A digest of the id, and of what merge decides from that is no part of the recipe. */
char *format2_findings_digest(const Profile *profile);

/* What the formats share. */

typedef struct {
    const char *key;
    int min, max;
    int *value;
} LockNumber;

/* Reads "acquire", "load_first" and "shape", and clears the rest of the lock. */
[[nodiscard]] bool format_read_choices(const json_t *object, Lock *lock, GError **error);
[[nodiscard]] bool format_read_numbers(const json_t *object, const LockNumber *numbers,
                                       size_t count, GError **error);

/* The eight fields that a lock has in every format. */
json_t *format_basic_lock(const Configuration *configuration);

/* The SHA-256 of compact JSON with sorted keys, cut to PROFILE_ID_DIGITS. */
char *format_digest(const json_t *value);

char *format_render_header(const Format *format, const Configuration *configuration, Arch arch,
                           const char *id, bool picked, GError **error);
