/*
 * fleet.h - the members of a merge, and the flags that all of them can run.  No I/O.
 */
#pragma once

#include "tuner/profile/profile.h"

typedef struct {
    Profile *const *members;
    guint count;
    char **user_flags; /* the user's */
    char **features, **required, **added;
    Atomics atomics;
} Fleet;

#define members_foreach(member, fleet)                                                             \
    for (Profile *const *member = (fleet)->members; member < (fleet)->members + (fleet)->count;    \
         member++)

/* Fills the rest of the fleet from its members.  `names` are for errors. */
[[nodiscard]] bool fleet_choose_flags(Fleet *fleet, char *const *names, GError **error);

void fleet_clear(Fleet *fleet);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Fleet, fleet_clear)
