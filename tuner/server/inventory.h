/*
 * inventory.h - the extensions, libraries and settings that a server has, or will have once built.
 *
 * What cannot be determined counts as present: a fork's own layout is never a reason to refuse it.
 */
#pragma once

#include "tuner/server/installation.h"

typedef struct {
    char *name;                       /* for errors, such as "PostgreSQL 18.6" */
    int major;                        /* 0 if it is not known */
    const Installation *installation; /* NULL for a tree */
    char **extensions, **libraries;   /* NULL if they are not known */
    char *settings_source;            /* a tree's tables of settings; may be NULL */
} Inventory;

Inventory *inventory_read_installation(const Installation *installation);

/* `release` may be NULL.  The extensions in `extension_directories` count too. */
Inventory *inventory_read_tree(const char *root, const char *release,
                               char *const *extension_directories);

/* The files that inventory_read_tree() reads, relative to `root`. */
char **inventory_list_tree_files(const char *root);

/* The name of the file that make would read in an extension's source directory, or NULL. */
const char *inventory_find_makefile(const char *directory);

bool inventory_has_extension(const Inventory *inventory, const char *name);

/* `name` is as a list of preloaded libraries has it. */
bool inventory_has_library(const Inventory *inventory, const char *name);

/* Only a tree can lack one here.  An installation's own program checks its settings. */
bool inventory_has_setting(const Inventory *inventory, const char *name);

void inventory_free(Inventory *inventory);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Inventory, inventory_free)
