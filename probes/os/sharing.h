/*
 * sharing.h - the directories whose content the server's group must be able to read.
 */
#pragma once

/* For what is created inside such a directory. */
constexpr int SHARED_UMASK = 022;

/* `path` is not copied, and the same pointer removes it. */
void sharing_add_directory(const char *path);
void sharing_remove_directory(const char *path);

/* `path` may be NULL. */
bool sharing_covers_path(const char *path);
