/*
 * release.h - which PostgreSQL releases are supported, and what each needs of the compiler.  No
 * I/O.
 */
#pragma once

#include "probes/os/strv.h"

/*
 * The flag that keeps a release from before C23 support off that standard, which is the default
 * from GCC 15.  NULL if `release` (such as "13.16") needs none or is NULL, or if `cflags` has a
 * -std of its own.
 */
const char *release_get_standard_flag(const char *release, char *const *cflags);

/* The major number of `release`; 0 if it is NULL or has none. */
int release_get_major(const char *release);

/* Adds a sentence for the user if `release` is newer than those that are supported. */
void release_add_note(const char *release, char ***notes);
