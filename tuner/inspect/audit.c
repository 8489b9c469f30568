#include "tuner/inspect/audit.h"

#include <string.h>

#include "probes/code/instruction_counts.h"

/* Far more than an installation has, so a directory such as "/" is refused before it takes hours.
 */
constexpr int MAX_FILES = 50000;

typedef struct {
    GPtrArray *paths;
    GPtrArray *skipped;
} Listing;

static int
by_name(const void *a, const void *b)
{
    return strcmp(*(char *const *) a, *(char *const *) b);
}

/* Links inside a directory are not followed: they repeat a file, or lead out of it. */
static bool
list_directory(const char *directory, Listing *listing, GError **error)
{
    g_autoptr(GDir) entries = g_dir_open(directory, 0, error);
    if (entries == NULL)
        return false;
    g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
    for (const char *name; (name = g_dir_read_name(entries));)
        g_ptr_array_add(paths, g_build_filename(directory, name, NULL));
    g_ptr_array_sort(paths, by_name);

    for (guint i = 0; i < paths->len; i++) {
        const char *path = paths->pdata[i];
        if (g_file_test(path, G_FILE_TEST_IS_SYMLINK))
            continue;
        if (g_file_test(path, G_FILE_TEST_IS_DIR) && !list_directory(path, listing, error))
            return false;
        if (!g_file_test(path, G_FILE_TEST_IS_REGULAR) || !elf_is_binary(path))
            continue;
        g_autoptr(GError) cause = NULL;
        g_autoptr(Elf) elf = elf_open(path, &cause);
        if (elf)
            g_ptr_array_add(listing->paths, g_strdup(path));
        else
            g_ptr_array_add(listing->skipped,
                            g_strndup(cause->message, strcspn(cause->message, "\n")));
        if (listing->paths->len > MAX_FILES)
            return fail(error, "there are more than %d binaries", MAX_FILES);
    }
    return true;
}

static bool
list_path(const char *path, Listing *listing, GError **error)
{
    guint before = listing->paths->len;
    if (!g_file_test(path, G_FILE_TEST_IS_DIR))
        g_ptr_array_add(listing->paths, g_strdup(path));
    else if (!list_directory(path, listing, error))
        return false;
    return listing->paths->len > before ||
           fail(error, "\"%s\" holds no AArch64 or x86-64 binary", path);
}

/* Code that is not there yet, as in an object for LTO, may have any atomics. */
const char *
audit_summarise(const Counts *counts, bool any_code, bool all_code)
{
    if (!any_code)
        return "holds no machine code";
    const guint *of = counts->of;
    if (of[INSN_LSE] && (of[INSN_LLSC] || of[INSN_OUTLINE]))
        return "mixes inline LSE with other atomics, and needs a CPU with LSE unless it tests for "
               "one";
    if (of[INSN_LSE])
        return "uses inline LSE, and needs a CPU with LSE (Armv8.1 or later)";
    if (of[INSN_OUTLINE])
        return of[INSN_LLSC] ? "uses LSE where the CPU has it but for some LL/SC, and its atomics "
                               "run on any Armv8"
                             : "uses LSE where the CPU has it, and its atomics run on any Armv8";
    if (of[INSN_LLSC])
        return "uses only LL/SC, which runs on any Armv8 but scales badly where the CPU has LSE";
    if (of[INSN_LOCKED])
        return "uses locked instructions, which every x86-64 has";
    return all_code ? "has no atomics"
                    : "has a part that holds no machine code, and the rest shows no atomic";
}

static guint
get_weight(const Counts *counts)
{
    guint sum = 0;
    for (int kind = 0; kind <= INSN_WFE; kind++)
        sum += counts->of[kind];
    return sum;
}

static int
by_weight(const void *a, const void *b, void *functions)
{
    guint left = get_weight(g_hash_table_lookup(functions, a)),
          right = get_weight(g_hash_table_lookup(functions, b));
    return left != right ? (left < right) - (left > right) : strcmp(a, b);
}

static void
clear_function(void *data)
{
    g_free(((AuditedFunction *) data)->name);
}

static void
clear_file(void *data)
{
    AuditedFile *file = data;
    g_free(file->path);
    g_free(file->profile_id);
    g_array_unref(file->functions);
}

static GArray *
top_functions(const InstructionCounts *instruction_counts, guint max)
{
    g_autoptr(GList) names =
        g_list_sort_with_data(g_hash_table_get_keys(instruction_counts->functions), by_weight,
                              instruction_counts->functions);
    GArray *functions = g_array_new(false, false, sizeof(AuditedFunction));
    g_array_set_clear_func(functions, clear_function);
    for (const GList *name = names; name && functions->len < max; name = name->next) {
        const Counts *counts = g_hash_table_lookup(instruction_counts->functions, name->data);
        AuditedFunction function = { g_strdup(name->data), *counts };
        g_array_append_val(functions, function);
    }
    return functions;
}

static void
add_file(Audit *audit, const InstructionCounts *instruction_counts, bool all_functions)
{
    const Elf *elf = instruction_counts->elf;
    AuditedFile file = {
        .path = g_strdup(instruction_counts->path),
        .has_code = elf->has_code,
        .has_arch = elf->has_arch,
        .arch = elf->arch,
        .stripped = elf->stripped,
        .n_members_without_code = elf->n_members_without_code,
        .profile_id = elf->has_code ? elf_find_mark(elf, PROFILE_MARK, PROFILE_ID_DIGITS) : NULL,
        .totals = instruction_counts->totals,
        .atomics = counts_atomics(&instruction_counts->totals),
        .summary = audit_summarise(&instruction_counts->totals, elf->has_code,
                                   elf->n_members_without_code == 0),
        .functions =
            top_functions(instruction_counts, all_functions ? G_MAXUINT : AUDIT_TOP_FUNCTIONS),
    };
    file.more_functions = g_hash_table_size(instruction_counts->functions) - file.functions->len;
    g_array_append_val(audit->files, file);
}

static bool
add_files(Audit *audit, const GPtrArray *paths, bool all_functions, GError **error)
{
    for (guint first = 0; first < paths->len; first += INSTRUCTION_COUNTS_BATCH) {
        g_autoptr(GPtrArray) batch =
            instruction_counts_read_all((char **) paths->pdata + first,
                                        MIN(paths->len - first, INSTRUCTION_COUNTS_BATCH), error);
        if (batch == NULL)
            return false;
        for (guint i = 0; i < batch->len; i++)
            add_file(audit, batch->pdata[i], all_functions);
    }
    return true;
}

static void
add_up(Audit *audit)
{
    bool all_code = true;
    for (guint i = 0; i < audit->files->len; i++) {
        const AuditedFile *file = &g_array_index(audit->files, AuditedFile, i);
        counts_add(&audit->totals, &file->totals);
        audit->n_files_without_code += !file->has_code;
        all_code &= file->has_code && file->n_members_without_code == 0;
        if (audit->profile_id == NULL)
            audit->profile_id = file->profile_id;
    }
    audit->summary =
        audit_summarise(&audit->totals, audit->n_files_without_code < audit->files->len, all_code);
}

/* Only the server carries the id, so one file of a directory having it is enough. */
static void
find_mismatches(Audit *audit, const char *path, guint first, guint end, const Profile *profile)
{
    bool any_id = false, any_code = false;
    for (guint i = first; i < end; i++) {
        const AuditedFile *file = &g_array_index(audit->files, AuditedFile, i);
        any_code |= file->has_code;
        if (file->profile_id == NULL)
            continue;
        any_id = true;
        if (!g_str_equal(file->profile_id, profile->id))
            strv_addf(&audit->mismatches, "%s was built from profile %s, not %s", file->path,
                      file->profile_id, profile->id);
        else if (file->atomics != profile->atomics)
            strv_addf(&audit->mismatches,
                      "%s has the profile's header but not its flags: its atomics are %s, not %s",
                      file->path, atomics_names[file->atomics], atomics_names[profile->atomics]);
    }
    if (!any_id)
        strv_addf(&audit->mismatches, "%s holds no %s, as a server built from %s would", path,
                  any_code ? "profile id" : "machine code", profile->id);
}

Audit *
audit_paths(char *const *paths, const Profile *profile, bool all_functions, GError **error)
{
    g_autoptr(Audit) audit = g_new0(Audit, 1);
    audit->skipped = g_ptr_array_new_with_free_func(g_free);
    audit->files = g_array_new(false, false, sizeof(AuditedFile));
    g_array_set_clear_func(audit->files, clear_file);

    g_autoptr(GPtrArray) found = g_ptr_array_new_with_free_func(g_free);
    g_autofree guint *starts = g_new0(guint, strv_count(paths) + 1);
    for (guint i = 0; paths[i]; starts[++i] = found->len)
        if (!list_path(paths[i], &(Listing){ found, audit->skipped }, error))
            return NULL;
    if (!add_files(audit, found, all_functions, error))
        return NULL;
    add_up(audit);
    for (guint i = 0; profile && paths[i]; i++)
        find_mismatches(audit, paths[i], starts[i], starts[i + 1], profile);
    return g_steal_pointer(&audit);
}

void
audit_free(Audit *audit)
{
    g_array_unref(audit->files);
    g_ptr_array_unref(audit->skipped);
    g_strfreev(audit->mismatches);
    g_free(audit);
}
