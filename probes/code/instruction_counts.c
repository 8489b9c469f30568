#include "probes/code/instruction_counts.h"

#include <sched.h>

#include "probes/code/archive.h"
#include "probes/code/objdump.h"
#include "probes/os/strv.h"
#include "probes/os/temp_directory.h"

static void
clear_range(void *data)
{
    classifier_free(((Range *) data)->classifier);
}

/* Cuts only at functions, where an instruction is sure to begin. */
static void
add_ranges(GArray *ranges, const InstructionCounts *instruction_counts, guint n_cpus)
{
    const GArray *functions = instruction_counts->elf->functions;
    const Symbol *symbols = (const Symbol *) functions->data;
    guint64 span = functions->len ? symbols[functions->len - 1].start - symbols[0].start : 0;
    guint64 step = MAX(span / n_cpus + 1, OBJDUMP_MIN_BYTES), start = 0;
    for (guint i = 0; i <= functions->len; i++) {
        if (i < functions->len && symbols[i].start - MAX(start, symbols[0].start) < step)
            continue;
        Range range = { instruction_counts->code_path, instruction_counts->elf, start,
                        i < functions->len ? symbols[i].start : 0,
                        classifier_new(instruction_counts->elf) };
        g_array_append_val(ranges, range);
        start = range.stop;
    }
}

/* objdump fails at a member that is not ELF, so it gets a copy of such an archive without them. */
static char *
path_for_objdump(const InstructionCounts *instruction_counts, guint number,
                 TempDirectory **temp_directory, GError **error)
{
    if (instruction_counts->elf->n_members_without_code == 0)
        return g_strdup(instruction_counts->path);
    if (*temp_directory == NULL && !(*temp_directory = temp_directory_new(NULL, error)))
        return NULL;
    g_autofree char *path = g_strdup_printf("%s/%u.a", (*temp_directory)->path, number);
    g_autoptr(GBytes) copy = archive_of(instruction_counts->elf->members_with_code);
    bool written = g_file_set_contents(path, g_bytes_get_data(copy, NULL),
                                       (gssize) g_bytes_get_size(copy), error);
    return written ? g_steal_pointer(&path) : NULL;
}

GPtrArray *
instruction_counts_read_all(char *const *paths, guint count, GError **error)
{
    cpu_set_t allowed[8];
    guint n_cpus = sched_getaffinity(0, sizeof allowed, allowed) == 0
                       ? (guint) CPU_COUNT_S(sizeof allowed, allowed)
                       : 1;
    g_autoptr(GPtrArray) all =
        g_ptr_array_new_with_free_func((GDestroyNotify) instruction_counts_free);
    g_autoptr(GArray) ranges = g_array_new(false, false, sizeof(Range));
    g_array_set_clear_func(ranges, clear_range);
    g_autoptr(TempDirectory) temp_directory = NULL;
    for (char *const *path = paths; path < paths + count; path++) {
        InstructionCounts *instruction_counts = g_new0(InstructionCounts, 1);
        g_ptr_array_add(all, instruction_counts);
        instruction_counts->path = g_strdup(*path);
        instruction_counts->elf = elf_open(*path, error);
        if (instruction_counts->elf == NULL)
            return NULL;
        if (!instruction_counts->elf->has_code)
            continue;
        instruction_counts->code_path =
            path_for_objdump(instruction_counts, all->len, &temp_directory, error);
        if (instruction_counts->code_path == NULL)
            return NULL;
        add_ranges(ranges, instruction_counts, n_cpus);
    }
    if (!objdump_feed((Range *) ranges->data, ranges->len, n_cpus, error))
        return NULL;

    for (guint file = 0, next = 0; file < all->len; file++) {
        InstructionCounts *instruction_counts = all->pdata[file];
        g_autoptr(GPtrArray) parts = g_ptr_array_new();
        while (next < ranges->len &&
               g_array_index(ranges, Range, next).elf == instruction_counts->elf)
            g_ptr_array_add(parts, g_array_index(ranges, Range, next++).classifier);
        instruction_counts->functions = classifier_finish((Classifier **) parts->pdata, parts->len);
        instruction_counts->marks = g_array_new(false, false, sizeof(Mark));
        for (guint i = 0; i < parts->len; i++) {
            const GArray *marks = classifier_marks(parts->pdata[i]);
            g_array_append_vals(instruction_counts->marks, marks->data, marks->len);
        }
        instruction_counts->totals = instruction_counts_sum(instruction_counts, "");
    }
    return g_steal_pointer(&all);
}

InstructionCounts *
instruction_counts_read(const char *path, GError **error)
{
    g_autoptr(GPtrArray) all = instruction_counts_read_all(STRV((char *) path), 1, error);
    if (all == NULL)
        return NULL;
    g_ptr_array_set_free_func(all, NULL);
    return all->pdata[0];
}

Counts
instruction_counts_sum(const InstructionCounts *instruction_counts, const char *prefix)
{
    Counts sum = {};
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, instruction_counts->functions);
    for (void *name, *counts; g_hash_table_iter_next(&iterator, &name, &counts);)
        if (g_str_has_prefix(name, prefix))
            counts_add(&sum, counts);
    return sum;
}

Atomics
counts_atomics(const Counts *counts)
{
    const guint *of = counts->of;
    if (of[INSN_LOCKED])
        return ATOMICS_X86;
    if (of[INSN_OUTLINE] > MAX(of[INSN_LSE], of[INSN_LLSC]))
        return ATOMICS_OUTLINE;
    return of[INSN_LSE] > of[INSN_LLSC] ? ATOMICS_LSE : ATOMICS_LLSC;
}

void
instruction_counts_free(InstructionCounts *instruction_counts)
{
    g_free(instruction_counts->path);
    g_free(instruction_counts->code_path);
    g_clear_pointer(&instruction_counts->functions, g_hash_table_unref);
    g_clear_pointer(&instruction_counts->marks, g_array_unref);
    g_clear_pointer(&instruction_counts->elf, elf_free);
    g_free(instruction_counts);
}
