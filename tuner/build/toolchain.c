#include "tuner/build/toolchain.h"

#include <stdlib.h>

#include "probes/os/process.h"

constexpr int QUESTION_TIMEOUT_S = 60;

/* The first Clang that has --ld-path. */
constexpr int LD_PATH_MAJOR = 12;

static int
major_version(const Compiler *compiler)
{
    return (int) g_ascii_strtoll(compiler->version, NULL, 10);
}

bool
toolchain_is_clang(const Compiler *compiler)
{
    return g_str_equal(compiler->id, "clang");
}

char *
toolchain_ask(const Compiler *compiler, char *const *arguments, GError **error)
{
    g_auto(GStrv) argv = strv_concat(compiler->argv, arguments);
    ProcessSpec spec = { .argv = argv,
                         .directory = compiler->temp_directory->path,
                         .timeout_s = QUESTION_TIMEOUT_S };
    char *answer = process_capture(&spec, error);
    return answer ? g_strstrip(answer) : NULL;
}

static char *
find_program(const Compiler *compiler, const char *name)
{
    g_autofree char *question = g_strconcat("-print-prog-name=", name, NULL);
    g_autofree char *answer = toolchain_ask(compiler, STRV(question), NULL);
    return answer && *answer ? g_find_program_in_path(answer) : NULL;
}

/*
 * Where several releases of LLVM are installed, only a numbered name is sure to be the right
 * one.
 */
char *
toolchain_program(const Compiler *compiler, const char *name)
{
    g_autofree char *numbered = g_strdup_printf("%s-%d", name, major_version(compiler));
    char *path = toolchain_is_clang(compiler) ? find_program(compiler, numbered) : NULL;
    return path ? path : find_program(compiler, name);
}

char *
toolchain_library(const Compiler *compiler, const char *name)
{
    g_autofree char *question = g_strconcat("-print-file-name=", name, NULL);
    g_autofree char *answer = toolchain_ask(compiler, STRV(question), NULL);
    return answer && g_path_is_absolute(answer) ? realpath(answer, NULL) : NULL;
}

/* Its directory depends on how GCC was configured, so this reads the driver's link command. */
static char *
find_lto_plugin(const Compiler *compiler)
{
    g_auto(GStrv) argv = NULL;
    if (!compiler_commands(compiler, STRV("-flto"), &argv, NULL))
        return NULL;
    strv_foreach (argument, argv)
        if (g_str_equal(*argument, "-plugin") && argument[1])
            return realpath(argument[1], NULL);
    return NULL;
}

char **
toolchain_archiver(const Compiler *compiler)
{
    char **command = NULL;
    if (g_getenv("AR") && strv_parse_shell(g_getenv("AR"), "AR", &command, NULL) && command)
        return command;

    bool clang = toolchain_is_clang(compiler);
    g_autofree char *program = toolchain_program(compiler, clang ? "llvm-ar" : "ar");
    g_autofree char *plugin = clang ? NULL : find_lto_plugin(compiler);
    strv_add(&command, program ? program : "ar");
    if (plugin)
        strv_extend(&command, STRV("--plugin", plugin));
    return command;
}

/* GCC hands its own plugin to whichever linker it runs. */
char **
toolchain_linker_flags(const Compiler *compiler)
{
    if (!toolchain_is_clang(compiler))
        return NULL;
    char **flags = strv_concat(STRV("-fuse-ld=lld"), NULL);
    g_autofree char *linker = toolchain_program(compiler, "ld.lld");
    if (linker && major_version(compiler) >= LD_PATH_MAJOR)
        strv_addf(&flags, "--ld-path=%s", linker);
    return flags;
}
