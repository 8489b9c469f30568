/*
 * hook_table.h - where the header is included in a PostgreSQL tree, and for what.  No I/O.
 */
#pragma once

#include "tuner/profile/profile_fields.h"

#define HOOK_INCLUDE "#include \"storage/pg_config_spin.h\"\n"
#define HOOK_MARKER_PREFIX "PG_SPINTUNE_AT_"

/* An index in the table.  A hook for each parameter that is a macro follows these. */
enum { HOOK_S_LOCK_H, HOOK_S_LOCK_C, HOOK_LWLOCK, HOOK_BUFFER_LOCK, HOOK_FIRST_PARAMETER };

/* A bit for each index. */
typedef guint32 HookSet;
constexpr HookSet SPINLOCK_HOOKS = 1 << HOOK_S_LOCK_H | 1 << HOOK_S_LOCK_C;
constexpr HookSet LWLOCK_HOOKS = 1 << HOOK_LWLOCK | 1 << HOOK_BUFFER_LOCK;

/* The first release in which HOOK_BUFFER_LOCK has a function to go into. */
constexpr int BUFFER_LOCK_MAJOR = 19;

typedef struct {
    const char *path;          /* NULL past the last hook */
    const char *anchor_macro;  /* the hook follows its definition; NULL if it precedes a call */
    const char *released_line; /* that definition or call, as every release has it */
    const char *added_lines;
    const char *only_with; /* if set, a tree needs the hook only where the file has this text */
} Hook;

Hook hook_get(int index);

HookSet hook_select_for_parameter(const Parameter *parameter);
HookSet hook_select_for_configuration(const Configuration *configuration);

/* A profile has the spinlock's hooks even with the stock lock, as they carry its id. */
HookSet hook_select_for_profile(const Profile *profile);
