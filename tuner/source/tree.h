/*
 * tree.h - the files of a PostgreSQL source tree that can be hooked.
 */
#pragma once

#include "probes/cpu/arch.h"
#include "probes/os/changes.h"
#include "tuner/profile/profile.h"
#include "tuner/source/hook.h"

/* Indexes in tree_list_paths().  The files of the other hooks follow these. */
enum { TREE_HEADER, TREE_S_LOCK_H, TREE_S_LOCK_C };
constexpr int MAX_TREE_FILES = TREE_HEADER + 1 + HOOK_FIRST_PARAMETER + MAX_PARAMETERS;

/* In an order such that the tree compiles after each step of hooking it. */
char *const *tree_list_paths(void);

/* The text of each of those files; NULL for one that is absent. */
typedef struct {
    char *of[MAX_TREE_FILES];
} TreeTexts;

void tree_texts_clear(TreeTexts *texts);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(TreeTexts, tree_texts_clear)

typedef struct {
    char *root;        /* NULL for the reference lock */
    char *version;     /* may be NULL */
    TreeTexts current; /* as on disk */
    TreeTexts stock;   /* without the hooks and the header, but with the user's edits */
} Tree;

/* Fails unless the spinlock can be hooked, and every hook can be removed.  Changes nothing. */
Tree *tree_open(const char *root, GError **error);
Tree *tree_open_reference(void);

/* Its version, or "source" if it states none; NULL for the reference lock. */
const char *tree_get_release(const Tree *tree);

/* Sets *texts to the stock texts with these hooks and this header, which may be NULL. */
[[nodiscard]] bool tree_hook(const Tree *tree, HookSet hooks, const char *header, TreeTexts *texts,
                             GError **error);
[[nodiscard]] bool tree_hook_profile(const Tree *tree, const Profile *profile, TreeTexts *texts,
                                     GError **error);

/* Fails where the tree lacks an anchor of these hooks.  The reference lock stands for a whole
 * release. */
[[nodiscard]] bool tree_check_hooks(const Tree *tree, HookSet hooks, GError **error);

/*
 * Records the header's digest in the texts' s_lock.h, for a tree that the user keeps, so that a
 * later run can tell whether the header was edited even when its profile is gone.
 */
void tree_record_header_digest(const Tree *tree, TreeTexts *texts);

/*
 * Whether the header on disk is absent, has its recorded digest, or is this profile's (which may
 * be NULL).  Spacing does not count.  Any other may hold the user's work, and must not be lost.
 */
bool tree_header_is_unedited(const Tree *tree, const Profile *profile);

/* Adds what makes the files equal `texts`. */
void tree_add_changes(Changes *changes, const TreeTexts *texts);

/* A patch for "patch -p1 -F0". */
char *tree_diff(const TreeTexts *from, const TreeTexts *to, GError **error);

/* The same for a released tree of this major version that is not at hand; 0 if that is unknown. */
char *tree_format_patch(const char *header, HookSet hooks, int major, GError **error);
char *tree_format_profile_patch(const Profile *profile, int major, GError **error);

bool tree_is_built(const Tree *tree);

/* What the tree's own lock does on this architecture, in a line.  Any compiler will do. */
char *tree_describe_lock(const Tree *tree, Arch arch, char *const *compiler, GError **error);

/*
 * Adds a sentence for the user if the tree is newer than the supported releases, and one if its
 * lock is not the one that the profile was measured against, or cannot be read.  A NULL compiler is
 * $CC, or cc.
 */
void tree_add_notes(const Tree *tree, const Profile *profile, char *const *compiler, char ***notes);

void tree_free(Tree *tree);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Tree, tree_free)
