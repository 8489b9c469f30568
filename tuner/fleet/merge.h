/*
 * merge.h - one profile that every member can run.  No I/O.
 *
 * No compiler is asked, since the members may be of another architecture than
 * this host.  Instead the flags need only what every member's own flags were
 * already shown to support.
 */
#pragma once

#include "tuner/profile/profile.h"

/* `names` are for errors.  *weakest gets the member whose figures stand for all. */
Profile *merge_profiles(Profile *const *members, char *const *names, guint *weakest,
                        GError **error);
