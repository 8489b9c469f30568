/*
 * manifest.h - which files a profile was written with, and what they held.  No I/O.
 *
 * It tells our files from the user's, and an edited file from one that another
 * release worded differently.  It never makes a file necessary.  Its names are
 * only looked up, and never used as paths.  Format 1 has none.
 */
#pragma once

#include "tuner/profile/profile.h"

/* These two change profile->json. */
void manifest_clear(const Profile *profile);
void manifest_add(const Profile *profile, const char *name, const char *text);

bool manifest_lists(const Profile *profile, const char *name);

/* `text` is as file_read_text() gives it, so line ends and a byte order mark do not count. */
bool manifest_matches(const Profile *profile, const char *name, const char *text);

/* Where a replaced file or directory is kept: PATH.kept-NUMBER. */
char *kept_name(const char *path, int number);
bool is_kept_name(const char *name);
