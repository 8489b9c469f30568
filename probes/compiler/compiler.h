/*
 * compiler.h - the user's compiler, and what it makes of a set of flags.
 *
 * Versions say little, as vendors backport, so every question is a trial.
 */
#pragma once

#include "probes/cpu/cpu.h"
#include "probes/os/temp_directory.h"

typedef struct {
    char **argv;
    char **runner;  /* what target programs run under; NULL to run them directly */
    bool can_run;   /* false where the target is only described by a cpuinfo file */
    const char *id; /* "gcc" or "clang" */
    char *version;
    bool defaults_to_c23;
    Arch arch;
    TempDirectory *temp_directory;
} Compiler;

typedef struct {
    char **macros;   /* the predefined ones that name ISA features */
    char **warnings; /* lines that the compiler printed */
    char *complaint; /* the line that says why it failed, if it did and said so */
    char *march;     /* the AArch64 target in effect, such as "armv8.2-a+rcpc"; or NULL */
    Atomics atomics;
} Trial;

/* $CC, or "cc". */
const char *compiler_default_command(void);

Compiler *compiler_open(const char *command, char *const *runner, GError **error);

/* The output of "-E -dM", and the names in it that begin with "__" and are not 0. */
char *compiler_macros(const Compiler *compiler, char *const *flags, GError **error);
char **macros_that_are_set(const char *macros);

/* The words of the commands that its driver would run to compile and link, past any wrapper. */
[[nodiscard]] bool compiler_commands(const Compiler *compiler, char *const *flags, char ***strv,
                                     GError **error);

/* The AArch64 level and extensions that `flags` and the compiler's defaults select. */
[[nodiscard]] bool compiler_expand_march(const Compiler *compiler, char *const *flags, char **march,
                                         GError **error);

/* Compiles and assembles, to see what the flags mean. */
[[nodiscard]] bool compiler_try(const Compiler *compiler, char *const *flags, Trial *trial,
                                GError **error);

/* Links what compiler_try() last made, and runs it where the target is at hand. */
[[nodiscard]] bool compiler_try_running(const Compiler *compiler, char *const *flags,
                                        GError **error);

/* The same, and keeps the linker's complaint in the trial. */
[[nodiscard]] bool compiler_finish_trial(const Compiler *compiler, char *const *flags, Trial *trial,
                                         GError **error);

/* The CPU as a program under the runner sees it. */
Cpu *compiler_identify_cpu(const Compiler *compiler, GError **error);

/* An emulator has no dynamic loader for its target, so its programs are static. */
char *const *compiler_link_flags(const Compiler *compiler);

void trial_clear(Trial *trial);
void compiler_free(Compiler *compiler);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Trial, trial_clear)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Compiler, compiler_free)
