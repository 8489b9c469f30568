/*
 * problems.h - every reason why the user's settings and setup cannot run, for one error message.
 */
#pragma once

#include "probes/os/strv.h"

typedef struct {
    char *text;           /* begins with the location */
    char *cure;           /* "name=value" for --set; NULL if no setting cures it */
    bool needs_extension; /* the server lacks an extension or a library */
} Problem;

/* Problem, each text once. */
typedef GPtrArray Problems;

Problems *problems_new(void);

/* Takes over the problem's strings. */
void problems_add(Problems *problems, Problem problem);

/* False if no problem has this cure. */
bool problems_remove_cured(Problems *problems, const char *cure);

/* Fails unless the list is empty.  `extension_hint` says how a server gets an extension. */
[[nodiscard]] bool problems_report(const Problems *problems, const char *extension_hint,
                                   GError **error);
