#include "tuner/build/bolt.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "probes/os/files.h"
#include "probes/os/output.h"
#include "probes/os/text.h"
#include "tuner/build/counts.h"
#include "tuner/build/toolchain.h"
#include "tuner/build/training.h"
#include "tuner/render/template.h"

/* The first that can use reserved space, and a bound for trying numbered names. */
constexpr int OLDEST_BOLT = 19;
constexpr int NEWEST_BOLT = 60;

/* Release 18 needs 9 MB of it. */
constexpr size_t RESERVED_BYTES = 16 * MEGABYTE;

/*
 * The expression interpreter jumps to addresses of its labels that it has stored.  The reserved
 * space would be taken for a function.
 */
#define SKIPPED "--skip-funcs=ExecInterpExpr.*,.bolt.reserved.*,__bolt_reserved.*"

/* What readelf shows of a program's segments and hardening, without offsets in the file. */
#define PROTECTIONS                                                                                \
    "^Elf file type.*|^ +(LOAD|GNU_STACK|GNU_RELRO) +\\S+ "                                        \
    "+\\K.*|\\((FLAGS|FLAGS_1|BIND_NOW)\\).*|x86 feature: .*"

/* Its runtime library and merge-fdata are found from its real place. */
static char *
find_bolt(const Compiler *compiler)
{
    g_autofree char *found = g_getenv("LLVM_BOLT") ? g_find_program_in_path(g_getenv("LLVM_BOLT"))
                                                   : toolchain_program(compiler, "llvm-bolt");
    for (int major = NEWEST_BOLT; found == NULL && !g_getenv("LLVM_BOLT") && major >= OLDEST_BOLT;
         major--) {
        g_autofree char *name = g_strdup_printf("llvm-bolt-%d", major);
        found = g_find_program_in_path(name);
    }
    return found ? realpath(found, NULL) : NULL;
}

bool
bolt_check_arch(Arch arch, GError **error)
{
    return arch == ARCH_X86_64 || fail(error,
                                       "--bolt is for x86-64 only" DETAIL
                                       "On %s it is not shown that a laid-out server passes its "
                                       "tests, and keeps its branch protection.",
                                       arch_names[arch]);
}

bool
bolt_open(Bolt *bolt, const Builder *builder, const Compiler *compiler, GError **error)
{
    if (!bolt_check_arch(compiler->arch, error))
        return false;
    if (!(bolt->program = find_bolt(compiler)))
        return fail(error,
                    "--bolt needs llvm-bolt" HINT
                    "Install BOLT %d or later, or name it in $LLVM_BOLT.",
                    OLDEST_BOLT);

    /* A program is marked as protected only if each of its objects is. */
    g_autoptr(json_t) data = json_pack("{si}", "bytes", (int) RESERVED_BYTES);
    g_autofree char *text =
        template_render_code("tuner/build/templates/bolt_space.c.in", data, error);
    g_autofree char *source = temp_directory_join(builder->temp_directory, "bolt_space.c");
    g_autofree char *object = temp_directory_join(builder->temp_directory, "bolt_space.o");
    g_auto(GStrv) compile = strv_concat(
        compiler->argv, STRV("-fno-lto", "-fcf-protection=full", "-c", source, "-o", object));

    /* In an archive, since make gives its flags to the linker twice. */
    g_autofree char *archive = temp_directory_join(builder->temp_directory, "bolt_space.a");
    strv_addf(&bolt->link_flags, "-Wl,--emit-relocs,--undefined=__bolt_reserved_start,%s", archive);
    return text && file_write("/", source, text, error) && builder_run(builder, compile, error) &&
           builder_run(builder, STRV("ar", "crs", archive, object), error);
}

/* Counters need far more than the reserved space, and so go where BOLT would put them. */
bool
bolt_instrument(const Bolt *bolt, const Builder *builder, const char *program, GError **error)
{
    g_autofree char *plain = temp_directory_join(builder->temp_directory, "bolt-input");
    g_autofree char *file = g_strdup_printf("--instrumentation-file=%s/" COUNTS_RAW "/counts",
                                            builder->temp_directory->path);
    return builder_run(builder,
                       STRV("objcopy", "-N", "__bolt_reserved_start", "-N", "__bolt_reserved_end",
                            (char *) program, plain),
                       error) &&
           builder_run(builder, STRV("rm", (char *) program), error) &&
           builder_run(builder,
                       STRV(bolt->program, plain, "-o", (char *) program, "--instrument", file,
                            "--instrumentation-file-append-pid", SKIPPED),
                       error) &&
           builder_run(builder, STRV("chmod", "a+rx", (char *) program), error);
}

/* As YAML the counts carry digests of the code, by which they can be fitted to another build. */
bool
bolt_collect(const Bolt *bolt, const Builder *builder, const char *program, GError **error)
{
    g_autofree char *directory = g_path_get_dirname(bolt->program);
    g_autofree char *merge = g_build_filename(directory, "merge-fdata", NULL);
    g_autofree char *raw = temp_directory_join(builder->temp_directory, COUNTS_RAW);
    g_autofree char *merged = temp_directory_join(builder->temp_directory, "merged.fdata");
    g_autofree char *layout =
        temp_directory_join(builder->temp_directory, COUNTS_KEPT "/" TRAINING_LAYOUT);
    return builder_run(builder,
                       STRV("sh", "-c", "exec \"$0\" -o \"$1\" \"$2\"/*", merge, merged, raw),
                       error) &&
           builder_run(builder,
                       STRV(bolt->program, (char *) program, "-o", "/dev/null", "--data", merged,
                            "-w", layout, SKIPPED),
                       error);
}

static char *
read_protections(const char *program, GError **error)
{
    g_autofree char *listing =
        process_capture(&(ProcessSpec){ .argv = STRV("readelf", "--wide", "--segments", "--dynamic",
                                                     "--notes", (char *) program),
                                        .timeout_s = 60 },
                        error);
    if (listing == NULL)
        return NULL;
    g_autoptr(GRegex) regex = g_regex_new(PROTECTIONS, G_REGEX_RAW | G_REGEX_MULTILINE, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    GString *lines = g_string_new(NULL);
    for (g_regex_match(regex, listing, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        g_autofree char *line = g_match_info_fetch(match, 0);
        g_string_append_printf(lines, "%s\n", line);
    }
    return g_string_free(lines, false);
}

static bool
check_protections(const Builder *builder, const char *before, const char *after, GError **error)
{
    g_autofree char *stripped = temp_directory_join(builder->temp_directory, "bolt-stripped");
    g_autofree char *expected = read_protections(before, error);
    if (expected == NULL ||
        !builder_run(builder, STRV("strip", "-o", stripped, (char *) after), error))
        return false;
    strv_foreach (program, STRV((char *) after, stripped)) {
        g_autofree char *found = read_protections(*program, error);
        if (found == NULL)
            return false;
        if (!g_str_equal(found, expected))
            return fail(error,
                        "%s changed the program's segments or hardening" HINT
                        "Use BOLT %d or later, or leave out --bolt.",
                        *program == after ? "BOLT" : "after BOLT, strip", OLDEST_BOLT);
    }
    return true;
}

/* BOLT would record its arguments, which name temporary files, in the program. */
bool
bolt_lay_out(const Bolt *bolt, const Builder *builder, const char *program, double *matched,
             GError **error)
{
    g_autofree char *layout =
        temp_directory_join(builder->temp_directory, COUNTS_KEPT "/" TRAINING_LAYOUT);
    g_autofree char *output = temp_directory_join(builder->temp_directory, "bolt-output");
    g_auto(GStrv) argv = strv_concat(
        STRV(bolt->program, (char *) program, "-o", output, SKIPPED, "--bolt-info=false",
             "--update-debug-sections"),
        file_exists("/", layout)
            ? STRV("--data", layout, "--infer-stale-profile", "--reorder-blocks=ext-tsp",
                   "--reorder-functions=cdsort", "--split-functions", "--split-all-cold")
            : NULL);
    size_t offset = builder_log_size(builder);
    if (!builder_run(builder, argv, error) || !check_protections(builder, program, output, error))
        return false;
    g_autofree char *log = output_read_end(builder->log_path, offset);
    *matched =
        1 - fmax(text_find_number(log, "WARNING: \\d+ \\((?=[\\d.]+% of all profiled)"), 0) / 100;
    return builder_run(builder, STRV("install", output, (char *) program), error);
}

void
bolt_clear(Bolt *bolt)
{
    g_free(bolt->program);
    g_strfreev(bolt->link_flags);
}
