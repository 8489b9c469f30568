#include "tuner/build/counts.h"

#include <math.h>
#include <string.h>

#include "probes/os/files.h"
#include "probes/os/output.h"
#include "probes/os/text.h"
#include "tuner/build/toolchain.h"

#define CLANG_COUNTS COUNTS_COMPILER "/merged.profdata"

/* Begins each function's record in a .gcda file. */
constexpr int GCOV_TAG_FUNCTION = 0x01000000;

/*
 * Code that the training never ran must be compiled as usual, not for size.  GCC writes its flags
 * into debug data, so the path is from where compile.sh runs it, and the same in every build.
 */
static void
gcc_add_use_flags(char ***flags, const Builder *builder, const Compiler *)
{
    strv_addf(flags, "-flto=%d", builder->jobs);
    strv_extend(flags,
                STRV(("-fprofile-use=../" COUNTS_COMPILER), "-fprofile-partial-training",
                     "-fprofile-correction", "-Wcoverage-mismatch", "-Wno-error=coverage-mismatch",
                     "-Wmissing-profile", "-Wno-error=missing-profile"));
}

static bool
gcc_collect(const Builder *builder, const Compiler *, GError **error)
{
    g_autofree char *raw = temp_directory_join(builder->temp_directory, COUNTS_RAW "/.");
    g_autofree char *kept = temp_directory_join(builder->temp_directory, COUNTS_COMPILER);
    return builder_run(builder, STRV("cp", "-R", raw, kept), error);
}

/* A record's length follows its tag: three words, which GCC 12 and later give in bytes. */
static double
gcc_count_functions(const Builder *builder, const Compiler *)
{
    g_autofree char *directory = temp_directory_join(builder->temp_directory, COUNTS_COMPILER);
    g_autoptr(GDir) listing = g_dir_open(directory, 0, NULL);
    double count = 0;
    for (const char *name; listing && (name = g_dir_read_name(listing));) {
        g_autofree char *path = g_build_filename(directory, name, NULL);
        g_autofree guint32 *strv = NULL;
        gsize size = 0;
        g_file_get_contents(path, (char **) &strv, &size, NULL);
        for (gsize i = 0; i + 1 < size / sizeof *strv; i++)
            count += strv[i] == GCOV_TAG_FUNCTION &&
                     (strv[i + 1] == 3 || strv[i + 1] == 3 * sizeof *strv);
    }
    return count;
}

static void
clang_add_use_flags(char ***flags, const Builder *builder, const Compiler *compiler)
{
    strv_addf(flags, "-fprofile-use=%s/" CLANG_COUNTS, builder->temp_directory->path);
    strv_extend(flags, STRV("-flto=thin", "-Qunused-arguments", "-Wno-profile-instr-unprofiled",
                            "-Wbackend-plugin"));
    g_auto(GStrv) linker = toolchain_linker_flags(compiler);
    strv_extend(flags, linker);
}

static char *
find_profdata(const Compiler *compiler)
{
    char *program = toolchain_program(compiler, "llvm-profdata");
    return program ? program : g_strdup("llvm-profdata");
}

/* "sparse" is what keeps functions that never ran from counting as cold. */
static bool
clang_collect(const Builder *builder, const Compiler *compiler, GError **error)
{
    g_autofree char *program = find_profdata(compiler);
    g_autofree char *raw = temp_directory_join(builder->temp_directory, COUNTS_RAW);
    g_autofree char *merged = temp_directory_join(builder->temp_directory, CLANG_COUNTS);
    g_autofree char *directory = g_path_get_dirname(merged);
    return file_make_directory(directory, error) &&
           builder_run(builder, STRV(program, "merge", "-sparse", "-o", merged, raw), error);
}

static double
clang_count_functions(const Builder *builder, const Compiler *compiler)
{
    g_autofree char *program = find_profdata(compiler);
    g_autofree char *merged = temp_directory_join(builder->temp_directory, CLANG_COUNTS);
    g_autofree char *summary = process_capture(
        &(ProcessSpec){ .argv = STRV(program, "show", merged), .timeout_s = 60 }, NULL);
    return fmax(text_find_number(summary ? summary : "", "Total functions: "), 0);
}

static const Counting countings[] = {
    {
        .id = "gcc",
        .required_tools = "its LTO plugin, libgcov, -fprofile-partial-training, and an ar (or $AR) "
                          "that loads plugins",
        .add_use_flags = gcc_add_use_flags,
        /* BOLT cannot follow functions that GCC has split. */
        .bolt_flags = STRV("-fno-reorder-blocks-and-partition"),
        /* GCC checks a function's branches, but not its number of calls such as memcpy(), which
           _FORTIFY_SOURCE changes. */
        .retry_flags = STRV("-fno-profile-values", "-fno-vpt"),
        .collect = gcc_collect,
        .count_functions = gcc_count_functions,
        .misfit = "profile for function .* not found|control flow of function|number of counters "
                  "in profile",
        .version_parts = 2,
    },
    {
        .id = "clang",
        .required_tools = "the lld, llvm-ar, llvm-profdata and profile runtime of its own release",
        .add_use_flags = clang_add_use_flags,
        .collect = clang_collect,
        .count_functions = clang_count_functions,
        .misfit = "function control flow change detected",
        .version_parts = 1,
    },
};

const Counting *
counting_of(const Compiler *compiler)
{
    const Counting *row = countings;
    while (!g_str_equal(row->id, compiler->id))
        row++;
    return row;
}

bool
counts_check_written(const Builder *builder, GError **error)
{
    g_autofree char *raw = temp_directory_join(builder->temp_directory, COUNTS_RAW);
    g_autoptr(GDir) listing = g_dir_open(raw, 0, NULL);
    return (listing && g_dir_read_name(listing)) ||
           fail(error, "the instrumented program wrote no counts");
}

/* GCC warns once for each kind of counter that a function has, in the same words. */
double
counts_matched_share(const Builder *builder, const Compiler *compiler, size_t log_offset)
{
    const Counting *counting = counting_of(compiler);
    g_autoptr(GRegex) misfit = g_regex_new(counting->misfit, G_REGEX_RAW, 0, NULL);
    g_autoptr(GHashTable) misfits = g_hash_table_new(g_str_hash, g_str_equal);
    g_autofree char *log = output_read_end(builder->log_path, log_offset);
    for (char *rest = log, *line; (line = text_next_line(&rest));) {
        char *warning = strstr(line + (*line != '\0'), ": warning: ");
        if (!g_regex_match(misfit, line, 0, NULL))
            continue;
        if (warning && g_ascii_isdigit(warning[-1]))
            *warning = '\0'; /* leaves the function's place */
        g_hash_table_add(misfits, line);
    }
    double n_functions = counting->count_functions(builder, compiler);
    return n_functions > 0 ? fmax(1 - g_hash_table_size(misfits) / n_functions, 0) : 0;
}
