#include "tuner/build/rebuild.h"

#include <stdlib.h>
#include <string.h>

#include "probes/os/files.h"
#include "probes/os/paths.h"
#include "probes/os/text.h"
#include "tuner/build/toolchain.h"
#include "tuner/render/template.h"

constexpr size_t MAX_NINJA_BYTES = 256 * MEGABYTE;

/* The wrapper compiles in a directory of links to the tree, so that it leaves nothing in the tree.
 */
static char *
write_wrapper(const Builder *builder, const Rebuild *rebuild, GError **error)
{
    const char *tree = rebuild->tree;
    g_autofree char *root = realpath(tree, NULL), *build = realpath(builder->directory, NULL);
    g_autofree char *view = temp_directory_join(builder->temp_directory, "view");
    if (root == NULL || build == NULL)
        return fail_null(error, "cannot find the source, \"%s\"", tree);
    bool is_inside = path_is_within(build, root) && !g_str_equal(build, root);
    g_autoptr(json_t) data =
        json_pack("{so so so}", "root", json_joined(STRV(root)), "view", json_joined(STRV(view)),
                  "build", json_joined(STRV(is_inside ? build + strlen(root) + 1 : build)));
    json_absorb(data, json_pack("{sb so}", "retries", rebuild->retry_flags != NULL, "retry_flags",
                                json_joined(rebuild->retry_flags)));
    g_autofree char *script =
        template_render_code("tuner/build/templates/compile.sh.in", data, error);
    return script && file_write(builder->temp_directory->path, "compile.sh", script, error) &&
                   file_make_directory(view, error) &&
                   builder_run(builder,
                               STRV("find", root, "-mindepth", "1", "-maxdepth", "1", "-type", "d",
                                    "-exec", "ln", "-sf", "-t", view, "{}", "+"),
                               error)
               ? temp_directory_join(builder->temp_directory, "compile.sh")
               : NULL;
}

/* Under Meson, flex writes the tree's path into its output, so every object has that mapped away.
 */
static char *
edit_ninja(const char *text, const char *wrapper, const Rebuild *rebuild)
{
    g_autoptr(GRegex) server =
        g_regex_new("^build src/(backend/([^ ]*/)?([^ /]*\\.a|postgres)\\.p/|backend/postgres:|"
                    "(common|port)/[^ /]*_srv[^ /]*\\.a\\.p/|pl/plpgsql/src/plpgsql\\.so[.:])",
                    G_REGEX_RAW, 0, NULL);
    g_autofree char *cflags = strv_quote_make(rebuild->cflags),
                    *flags = strv_quote_make(rebuild->flags);
    g_autofree char *server_link = strv_quote_make(rebuild->server_link), *copy = g_strdup(text);
    g_autofree char *root = realpath(rebuild->tree, NULL);
    GString *edited = g_string_new(NULL);
    const char *heading = "";
    bool in_server = false;
    for (char *rest = copy, *line; (line = text_next_line(&rest));) {
        if (*line != ' ') {
            heading = line;
            in_server = g_regex_match(server, line, 0, NULL);
        }
        if (g_str_equal(heading, "rule c_COMPILER") && g_str_has_prefix(line, " command = "))
            g_string_append_printf(edited, " command = ${WRAPPER}%s", line + strlen(" command = "));
        else
            g_string_append(edited, line);
        if (g_str_has_prefix(line, " ARGS =") && strstr(heading, ": c_COMPILER"))
            g_string_append_printf(edited, " -ffile-prefix-map=%s=.", root);
        if (in_server && g_str_has_prefix(line, " ARGS ="))
            g_string_append_printf(edited, " %s\n WRAPPER = sh %s$ ", flags, wrapper);
        if (in_server && g_str_has_prefix(line, " LINK_ARGS ="))
            g_string_append_printf(
                edited, " %s %s %s", cflags, flags,
                g_str_has_prefix(heading, "build src/backend/postgres:") ? server_link : "");
        g_string_append_c(edited, '\n');
    }
    return g_string_free(edited, false);
}

static bool
rebuild_with_ninja(const Builder *builder, const char *wrapper, const Rebuild *rebuild,
                   GError **error)
{
    g_autofree char *path = g_build_filename(builder->directory, "build.ninja", NULL);
    g_autofree char *text = file_read(path, MAX_NINJA_BYTES, error);
    g_autofree char *edited = text ? edit_ninja(text, wrapper, rebuild) : NULL;
    return edited && file_write(builder->directory, "pgo.ninja", edited, error) &&
           builder_make(builder, STRV("-f", "pgo.ninja"), error);
}

/* One after another. */
static bool
make_directories(const Builder *builder, char *const *directories, char *const *settings,
                 GError **error)
{
    strv_foreach (directory, directories) {
        g_auto(GStrv) arguments = strv_concat(STRV("-C", *directory), settings);
        if (!builder_make(builder, arguments, error))
            return false;
    }
    return true;
}

/*
 * make does not notice new flags, so the server's objects are removed: those in
 * directories that have an objfiles.txt, and the server's share of the common code.
 * What is linked from them goes too, or make would not miss them.
 * config_info is spared, as it records the flags that it is compiled with.
 */
static bool
remove_server(const Builder *builder, GError **error)
{
    return builder_run(builder,
                       STRV("find", "src/backend", "-name", "objfiles.txt", "-exec", "sh", "-c",
                            "for list; do rm -f \"$list\" \"${list%/*}\"/*.o; done", "sh", "{}",
                            "+"),
                       error) &&
           builder_run(builder,
                       STRV("find", "src/common", "src/port", "src/pl/plpgsql", "(", "-name",
                            "*_srv.[ao]", "-o", "-name", "pl_*.o", ")", "!", "-name",
                            "config_info*", "-delete"),
                       error) &&
           builder_run(builder,
                       STRV("rm", "-f", "src/backend/postgres", "src/pl/plpgsql/src/plpgsql.so"),
                       error);
}

static char **
make_settings(const char *wrapper, const Rebuild *rebuild, char *const *link_flags)
{
    g_auto(GStrv) compiler = strv_concat(STRV("sh", (char *) wrapper), rebuild->compiler->argv);
    g_auto(GStrv) flags = strv_concat(rebuild->flags, link_flags);
    g_auto(GStrv) archiver = toolchain_archiver(rebuild->compiler);
    g_autofree char *cc = strv_quote_make(compiler), *profile = strv_quote_make(flags),
                    *ar = strv_quote_make(archiver);
    char **settings = NULL;
    strv_addf(&settings, "CC=%s", cc);
    strv_addf(&settings, "PROFILE=%s", profile);
    strv_addf(&settings, "AR=%s", ar);
    return settings;
}

/* Client programs share the first three directories with the server, and must not get its flags. */
static bool
rebuild_with_make(const Builder *builder, const char *wrapper, const Rebuild *rebuild,
                  GError **error)
{
    g_auto(GStrv) for_server = make_settings(wrapper, rebuild, rebuild->server_link);
    g_auto(GStrv) for_plpgsql = make_settings(wrapper, rebuild, NULL);
    return make_directories(builder, STRV("src/port", "src/common", "src/timezone"), NULL, error) &&
           remove_server(builder, error) &&
           make_directories(builder, STRV("src/port", "src/common", "src/backend"), for_server,
                            error) &&
           make_directories(builder, STRV("src/pl/plpgsql"), for_plpgsql, error) &&
           builder_make_all(builder, error);
}

bool
rebuild_server(const Builder *builder, const Rebuild *rebuild, GError **error)
{
    g_autofree char *wrapper = write_wrapper(builder, rebuild, error);
    return wrapper && (builder->meson ? rebuild_with_ninja : rebuild_with_make)(builder, wrapper,
                                                                                rebuild, error);
}
