#include "tuner/build/runner.h"

#include <errno.h>
#include <stdio.h>
#include <sys/stat.h>

#include "probes/os/files.h"
#include "probes/os/paths.h"
#include "tuner/build/toolchain.h"

static const char *const loaders[] = {
    [ARCH_AARCH64] = "ld-linux-aarch64.so.1",
    [ARCH_X86_64] = "ld-linux-x86-64.so.2",
};

/*
 * The runner is given the compiler's own dynamic loader and C library.  So it need not be told
 * where the target's are, and cannot mix them with another release that the host may have.
 */
static char **
build_command(const Compiler *compiler)
{
    g_autofree char *found = g_find_program_in_path(compiler->runner[0]);
    g_autofree char *program = found ? path_make_absolute(found) : g_strdup(compiler->runner[0]);
    char **command = strv_concat(STRV(program), compiler->runner + 1);
    g_autofree char *loader = toolchain_library(compiler, loaders[compiler->arch]);
    g_autofree char *libc = toolchain_library(compiler, "libc.so.6");
    g_autofree char *libdir = loader && libc ? g_path_get_dirname(libc) : NULL;
    if (libdir)
        strv_extend(&command, STRV(loader, "--library-path", libdir));
    return command;
}

static char *
make_script(const Compiler *compiler)
{
    g_auto(GStrv) command = build_command(compiler);
    g_autofree char *quoted = strv_quote_shell(command);
    return g_strdup_printf("#!/bin/sh\nexec %s%s \"$0.target\" \"$@\"\n", quoted,
                           strv_contains(command, "--library-path")
                               ? "\"${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}\""
                               : "");
}

char **
runner_list_paths(const Compiler *compiler)
{
    g_auto(GStrv) command = build_command(compiler);
    char **paths = NULL;
    strv_foreach (argument, command)
        if (g_path_is_absolute(*argument))
            strv_add(&paths, *argument);
    return paths;
}

bool
runner_wrap_programs(const Compiler *compiler, const char *bindir, GError **error)
{
    g_autoptr(GDir) listing = g_dir_open(bindir, 0, error);
    g_auto(GStrv) paths = NULL;
    for (const char *name; listing && (name = g_dir_read_name(listing));)
        strv_addf(&paths, "%s/%s", bindir, name);

    g_autofree char *script = make_script(compiler);
    strv_foreach (path, paths) {
        if (g_file_test(*path, G_FILE_TEST_IS_SYMLINK))
            continue;
        g_autofree char *target = g_strconcat(*path, ".target", NULL);
        if (rename(*path, target) != 0 || !file_write("/", *path, script, NULL) ||
            chmod(*path, 0755) != 0)
            return fail(error, "cannot write \"%s\": %s", *path, g_strerror(errno));
    }
    return listing != NULL;
}
