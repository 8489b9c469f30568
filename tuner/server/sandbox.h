/*
 * sandbox.h - the bubblewrap commands under which a user's SQL and load generators run.
 *
 * Dangerous SQL cannot be recognised completely, so the kernel enforces the isolation: each
 * program gets network, process and IPC namespaces of its own, and a mount namespace.
 */
#pragma once

#include "tuner/server/installation.h"

/* Fails, with a hint that names --no-sandbox, where this user cannot create a sandbox. */
[[nodiscard]] bool sandbox_check_available(GError **error);

/* All paths are absolute.  A readable one that does not exist is left out. */
typedef struct {
    char **readable_paths;
    char **writable_directories;
} Sandbox;

/* Makes its programs, their libraries and its shared files readable. */
void sandbox_add_installation(Sandbox *sandbox, const Installation *installation);

void sandbox_free(Sandbox *sandbox);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Sandbox, sandbox_free)

/*
 * For ProcessSpec.sandbox.  The program sees the system's libraries and the sandbox's paths, and
 * nothing else.  It runs in `directory`, as `user`, or as ourselves if that is NULL.
 */
char **sandbox_build_argv(const Sandbox *sandbox, const char *directory, const struct passwd *user);

/*
 * The same for a --load command, which keeps the user's files but no socket outside
 * `socket_directory`.  SIGTERM stops it.  When it ends, so does every process that it started.
 */
char **sandbox_build_load_argv(const char *socket_directory, const char *bindir);

/* Adds a detail and a hint if the message reads like a refusal by the sandbox. */
void sandbox_explain_error(const char *socket_directory, GError **error);
