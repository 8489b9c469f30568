#include "tuner/build/extension.h"

#include <stdlib.h>
#include <string.h>

#include "probes/os/embedded.h"
#include "probes/os/files.h"
#include "tuner/build/source.h"
#include "tuner/server/inventory.h"

#define WRAPPER_NAME "without_native.sh"

bool
extension_check_source(const char *directory, GError **error)
{
    if (!g_file_test(directory, G_FILE_TEST_IS_DIR))
        return fail(error,
                    "--extension \"%s\" is not a directory" HINT
                    "Give the extension's unpacked source.",
                    directory);
    const char *makefile = inventory_find_makefile(directory);
    return makefile ||
           fail(error,
                "--extension \"%s\" has no Makefile" HINT
                "Give the directory in which \"make install\" builds the extension with PGXS. If "
                "it has a configure script, run that first.",
                directory);
}

static char *
read_cxx_command(const char *root)
{
    g_autofree char *directory = installation_find_directory(root, "Makefile.global", NULL);
    g_autofree char *text = directory ? file_read_value(directory, "Makefile.global") : NULL;
    g_auto(GStrv) parts =
        g_regex_split_simple("^CXX = (.+)$", text ? text : "", G_REGEX_RAW | G_REGEX_MULTILINE, 0);
    return g_strdup(strv_count(parts) > 1 ? parts[1] : "c++");
}

/* On make's command line they override the Makefile's, also in the makes that it starts. */
static char **
list_make_variables(const Builder *builder, const ExtensionTarget *target, const char *bindir)
{
    g_autofree char *wrapper = temp_directory_join(builder->temp_directory, WRAPPER_NAME);
    g_autofree char *cc = strv_quote_make(target->compiler->argv);
    g_autofree char *cxx = read_cxx_command(target->root);
    char **variables = strv_concat(STRV("USE_PGXS=1"), NULL);
    strv_addf(&variables, "PG_CONFIG=%s/pg_config", bindir);
    strv_addf(&variables, "CC=sh %s %s", wrapper, cc);
    strv_addf(&variables, "CXX=sh %s %s", wrapper, cxx);
    strv_addf(&variables, "rpathdir=%s/lib", target->prefix);
    return variables;
}

/* "clean" removes objects that the user compiled for another server. */
static bool
run_make(const Builder *builder, const ExtensionTarget *target, const char *copy,
         const char *destdir, GError **error)
{
    g_autofree char *bindir = installation_find_directory(target->root, "initdb", error);
    if (bindir == NULL)
        return false;
    g_autofree char *path = g_strjoin(":", bindir, g_getenv("PATH"), NULL);
    g_auto(GStrv) environment =
        g_environ_setenv(g_strdupv(builder->environment), "PATH", path, true);
    Builder in_copy = *builder;
    in_copy.directory = (char *) copy;
    in_copy.meson = false;
    in_copy.environment = environment;
    g_auto(GStrv) variables = list_make_variables(builder, target, bindir);
    strv_addf(&variables, "DESTDIR=%s", destdir);
    strv_foreach (goal, STRV("clean", "all", "install")) {
        g_auto(GStrv) arguments = strv_concat(variables, STRV(*goal));
        if (!builder_make(&in_copy, arguments, error))
            return false;
    }
    return true;
}

char *
extension_build(Builder *builder, const char *source, const ExtensionTarget *target, GError **error)
{
    g_autofree char *name = g_path_get_basename(source);
    g_autofree char *step = g_strdup_printf("building the extension \"%s\"", name);
    progress_begin_work(EXTENSION_BUILD_S);
    builder_step(builder, string_intern(step));

    static guint built_count;
    g_autofree char *copy =
        g_strdup_printf("%s/extension-%u", builder->temp_directory->path, ++built_count);
    g_autofree char *destdir = g_strconcat(copy, "-staged", NULL);
    if (!file_write(builder->temp_directory->path, WRAPPER_NAME,
                    embedded_get_text("tuner/build/templates/" WRAPPER_NAME ".in"), error) ||
        !source_copy_directory(builder, source, copy, error) ||
        !run_make(builder, target, copy, destdir, error))
        return NULL;

    /* pg_config resolves symbolic links. */
    g_autofree char *real_root = realpath(target->root, NULL);
    g_autofree char *files = g_build_filename(destdir, real_root, NULL);
    if (!g_file_test(files, G_FILE_TEST_IS_DIR))
        return fail_null(error,
                         "\"make install\" put nothing where pg_config says" HINT
                         "The Makefile must include the file that \"$(PG_CONFIG) --pgxs\" names.");
    return builder_run(builder, STRV("chmod", "-R", "a+rX", files), error) ? g_steal_pointer(&files)
                                                                           : NULL;
}

bool
extension_set_install(ExtensionSet *set, Builder *builder, const char *root, GError **error)
{
    set->target.root = root;
    for (guint i = 0; i < strv_count(set->sources); i++) {
        if (i == strv_count(set->built_directories)) {
            g_autofree char *files = extension_build(builder, set->sources[i], &set->target, error);
            if (files == NULL)
                return false;
            strv_add(&set->built_directories, files);
        }
        if (!builder_run(builder,
                         STRV("cp", "-RT", "--preserve=mode", "--remove-destination",
                              set->built_directories[i], (char *) root),
                         error))
            return false;
    }
    return true;
}

Installation *
extension_set_stage(ExtensionSet *set, Builder *builder, const char *name, GError **error)
{
    g_autoptr(Installation) server = builder_stage(builder, name, error);
    const char *step = builder->step;
    if (server == NULL || (set && !extension_set_install(set, builder, server->destdir, error)))
        return NULL;
    builder_step(builder, step);
    return g_steal_pointer(&server);
}

void
extension_set_clear(ExtensionSet *set)
{
    g_strfreev(set->built_directories);
}
