/*
 * changes.h - change several of the user's files: all of them, or none.
 */
#pragma once

#include "probes/os/strv.h"

typedef struct {
    char *root;
    char **names;
    GPtrArray *texts;
    char **made; /* the names of the files that did change */
} Changes;

Changes *changes_new(const char *root);

/* A NULL text removes the file. */
void changes_add(Changes *changes, const char *name, const char *text);

/*
 * Adds a file with this text, under the first of "NAME.kept-1", "NAME.kept-2"... that loses
 * nothing, and returns that name.  Add it before the change that would lose the text.
 */
char *changes_add_copy(Changes *changes, const char *name, const char *text);

/* In order, each file in one step.  One that is already right keeps its timestamp. */
[[nodiscard]] bool changes_make(Changes *changes, GError **error);

void changes_free(Changes *changes);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Changes, changes_free)
