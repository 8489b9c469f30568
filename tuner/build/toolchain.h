/*
 * toolchain.h - the programs that belong to a compiler.
 *
 * LTO bytecode can be read only by tools of the compiler's own release, and
 * those on PATH may be of another.
 */
#pragma once

#include "probes/compiler/compiler.h"

bool toolchain_is_clang(const Compiler *compiler);

/* What the compiler prints for these arguments, trimmed. */
char *toolchain_ask(const Compiler *compiler, char *const *arguments, GError **error);

/* The path of one of its programs, such as "ld" or "llvm-ar"; NULL if it has none. */
char *toolchain_program(const Compiler *compiler, const char *name);

/* The real path of a library that it links with; NULL if it has none. */
char *toolchain_library(const Compiler *compiler, const char *name);

/* A command that can index its LTO objects: $AR, if the user set it. */
char **toolchain_archiver(const Compiler *compiler);

/* Flags that choose a linker which can read its LTO objects. */
char **toolchain_linker_flags(const Compiler *compiler);
