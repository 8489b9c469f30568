#include "probes/code/excerpt.h"

#include <string.h>

#include "probes/os/temp_directory.h"

/*
 * On each side of an offset.  That holds any LL/SC loop or outline helper.  On x86-64, decoding
 * that starts inside an instruction is back in step within a few of them.
 */
constexpr guint64 MARGIN_BYTES = 96;

/* A copy of the file in which all code but what is kept is zero, which objdump skips. */
typedef struct {
    const char *original;
    char *copy;
    CodeSection section;
} Excerpt;

static void
keep_range(const Excerpt *excerpt, guint64 first, guint64 end)
{
    first = MAX(first, excerpt->section.offset);
    end = MIN(end, excerpt->section.offset + excerpt->section.size);
    if (first < end)
        memcpy(excerpt->copy + first, excerpt->original + first, end - first);
}

static void
keep_around(const Excerpt *excerpt, guint64 offset)
{
    keep_range(excerpt, offset - MIN(offset, MARGIN_BYTES), offset + MARGIN_BYTES);
}

static guint32
read_word(const char *bytes, guint64 offset)
{
    guint32 word;
    memcpy(&word, bytes + offset, sizeof word);
    return word;
}

/* Every exclusive or atomic access, and then every call into what that has kept, as a helper is. */
static void
keep_arm_atomics(const Excerpt *excerpt)
{
    enum { WORD = 4, OFFSET_BITS = 26 };
    guint64 first = excerpt->section.offset, end = first + excerpt->section.size;
    for (guint64 at = first; at + WORD <= end; at += WORD) {
        guint32 word = read_word(excerpt->original, at);
        if ((word & 0x3f000000) == 0x08000000 || (word & 0x3f200c00) == 0x38200000)
            keep_around(excerpt, at);
    }
    for (guint64 at = first; at + WORD <= end; at += WORD) {
        guint32 word = read_word(excerpt->original, at);
        guint64 target =
            at + (guint64) ((gint64) ((gint32) (word << (32 - OFFSET_BITS)) >> (32 - OFFSET_BITS)) *
                            WORD);
        if ((word & 0x7c000000) == 0x14000000 && target >= first && target <= end - WORD &&
            read_word(excerpt->copy, target))
            keep_range(excerpt, at, at + WORD);
    }
}

/* s_lock() has a locked instruction in any server. */
static void
keep_x86_atomic(const Excerpt *excerpt, const Elf *elf)
{
    for (guint i = 0; i < elf->functions->len; i++) {
        const Symbol *symbol = &g_array_index(elf->functions, Symbol, i);
        guint64 offset = symbol->start - excerpt->section.address + excerpt->section.offset;
        if (g_str_equal(symbol->name, "s_lock"))
            keep_range(excerpt, offset, offset + symbol->end - symbol->start);
    }
}

InstructionCounts *
excerpt_read(const Elf *elf, GHashTable *offsets, GError **error)
{
    size_t size;
    const char *original = g_bytes_get_data(elf->bytes, &size);
    g_autofree char *copy = g_memdup2(original, size);
    g_autoptr(GList) sampled = offsets ? g_hash_table_get_keys(offsets) : NULL;
    g_autoptr(GArray) sections = elf_list_code_sections(elf);
    for (guint i = 0; i < sections->len; i++) {
        Excerpt excerpt = { original, copy, g_array_index(sections, CodeSection, i) };
        memset(copy + excerpt.section.offset, 0, excerpt.section.size);
        if (elf->arch == ARCH_AARCH64)
            keep_arm_atomics(&excerpt);
        else
            keep_x86_atomic(&excerpt, elf);
        for (const GList *offset = sampled; offset; offset = offset->next)
            keep_around(&excerpt, GPOINTER_TO_SIZE(offset->data));
    }
    g_autoptr(TempDirectory) temp_directory = temp_directory_new(NULL, error);
    g_autofree char *path = temp_directory ? temp_directory_join(temp_directory, "excerpt") : NULL;
    return path && g_file_set_contents_full(path, copy, (gssize) size, G_FILE_SET_CONTENTS_NONE,
                                            0600, error)
               ? instruction_counts_read(path, error)
               : NULL;
}
