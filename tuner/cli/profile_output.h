/*
 * profile_output.h - store a profile and show it.
 */
#pragma once

#include "tuner/cli/cli.h"
#include "tuner/profile/profile.h"

/*
 * A profile's summary and warnings, as tune, pick, merge and report end.  `directory` is the path
 * as the user gave it.  `extra` adds to the view, and is released.
 */
void cli_print_profile(const Invocation *call, const json_t *profile, const char *directory,
                       json_t *extra);

/* Writes the directory, then prints that summary, and where a replaced profile is kept. */
[[nodiscard]] bool cli_store_profile(const Invocation *call, const Profile *profile,
                                     const char *samples, const char *directory, json_t *extra,
                                     GError **error);

/* report.html */
char *cli_profile_page(const Profile *profile);

/* Quoted for a shell; null if the profile has no such file of its own. */
json_t *cli_cflags_path(const char *profile_path);

/* What follows CFLAGS= in a command to paste: that file's content, or else the flags. */
json_t *cli_cflags_word(const Profile *profile, const char *profile_path, const char *release);

/* With the patch for the release that it was measured on. */
[[nodiscard]] bool cli_print_profile_markdown(const Profile *profile, GError **error);
