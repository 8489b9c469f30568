/*
 * diff.h - one file's part of a patch for "patch -p1".
 */
#pragma once

#include "probes/os/error.h"

/* A NULL text is a file that does not exist.  Equal texts give "". */
char *diff_texts(const char *name, const char *from, const char *to, GError **error);
