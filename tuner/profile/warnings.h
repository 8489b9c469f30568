/*
 * warnings.h - what every command that uses a profile must say about it.  No I/O.
 */
#pragma once

#include "tuner/profile/profile.h"

/* Whether a scenario or workload does nothing but take a lock, as no application does. */
bool load_is_artificial(const char *name);

/* The artificial loads to which the lock owes its verdict, on any member of a merge; or NULL. */
char **profile_artificial_gains(const Profile *profile);

/* Sentences, each with its full stop; NULL if the profile's lock rests on ordinary evidence. */
char **profile_list_warnings(const Profile *profile);
