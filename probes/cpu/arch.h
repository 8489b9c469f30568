/*
 * arch.h - the architectures, and the ways AArch64 can compile an atomic.
 */
#pragma once

typedef enum { ARCH_AARCH64, ARCH_X86_64 } Arch;

#if defined(__aarch64__)
#define ARCH_HOST ARCH_AARCH64
#elif defined(__x86_64__)
#define ARCH_HOST ARCH_X86_64
#else
#error "pg_spintune runs on AArch64 and x86-64"
#endif

typedef enum { ATOMICS_LLSC, ATOMICS_OUTLINE, ATOMICS_LSE, ATOMICS_X86 } Atomics;

/* Names by enum value, ending in NULL. */
extern const char *const arch_names[];
extern const char *const atomics_names[];

/* The position of `name` in such a list, or -1. */
int name_index(const char *const *names, const char *name);
