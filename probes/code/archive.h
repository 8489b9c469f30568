/*
 * archive.h - the members of a static library.  No I/O.
 */
#pragma once

#include "probes/os/error.h"

/* The content of each member, as GBytes, less the index and the table of names. */
GPtrArray *archive_members(GBytes *archive, GError **error);

/* An archive of these members, which all get the same name. */
GBytes *archive_of(const GPtrArray *members);
