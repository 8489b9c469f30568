/*
 * elf_file.h - the little that we read from an ELF file ourselves.
 *
 * Instructions are objdump's job.  Every offset is checked against the file.
 */
#pragma once

#include "probes/cpu/arch.h"
#include "probes/os/error.h"

typedef struct {
    guint64 start, end;
    const char *name; /* points into the file */
} Symbol;

typedef struct {
    GBytes *bytes;
    bool has_code; /* objects for LTO, debug files and objects of data alone have none */
    bool has_arch; /* LLVM bitcode and empty archives name none */
    Arch arch;
    bool linked; /* not an object or an archive of them */
    bool archive, stripped;
    GPtrArray *members_with_code; /* GBytes; NULL unless it is an archive */
    guint n_members_without_code;
    GArray *functions; /* Symbol, by address; empty unless linked */
} Elf;

/* Whether the file begins like an ELF file, an archive or LLVM bitcode. */
bool elf_is_binary(const char *path);

Elf *elf_open(const char *path, GError **error);
Elf *elf_parse(GBytes *bytes, GError **error);

/* The address of the code at this offset in the file, or 0. */
guint64 elf_code_address(const Elf *elf, guint64 offset);

typedef struct {
    guint64 offset, address, size;
} CodeSection;

/* CodeSection, for each that lies within the file. */
GArray *elf_list_code_sections(const Elf *elf);

/* The last function that starts at or before the address, which may lie past its end.  Or NULL. */
const Symbol *elf_function_before(const Elf *elf, guint64 address);

/* A name for code that has none, and follows this function, which may be NULL. */
char *symbol_name_gap(const Symbol *before);

/* The linker's, or NULL. */
GBytes *elf_build_id(const Elf *elf);

/* Adds an object's machine code, and nothing else, to a checksum. */
void elf_digest_code(const Elf *elf, GChecksum *checksum);

/* The n_digits hex digits that follow `prefix` somewhere in the file, or NULL. */
char *elf_find_mark(const Elf *elf, const char *prefix, size_t n_digits);

void elf_free(Elf *elf);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Elf, elf_free)
