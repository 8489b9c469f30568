/*
 * runner.h - make a cross-built installation's programs run under the emulator.
 *
 * initdb starts the server by name, so each program is replaced by a script.
 */
#pragma once

#include "probes/compiler/compiler.h"

/* Renames each program in `bindir` to NAME.target, and puts its script at NAME. */
[[nodiscard]] bool runner_wrap_programs(const Compiler *compiler, const char *bindir,
                                        GError **error);

/* The files and directories that those scripts name. */
char **runner_list_paths(const Compiler *compiler);
