#include "tuner/server/inventory.h"

#include <glob.h>
#include <string.h>

#include "probes/os/files.h"
#include "tuner/source/release.h"

#define TREE_CONTROL_FILES "{contrib/*,src/pl/*,src/test/modules/test_shm_mq}/*.control"
#define TREE_MAKEFILES "contrib/*/Makefile"
#define TREE_SETTINGS_FILES "src/backend/utils/misc/{guc.c,guc_tables.c,guc_parameters.dat}"

/* The largest of those has 0.4 MB. */
#define MAX_SOURCE_BYTES (4 * MEGABYTE)

constexpr int PG_CONFIG_TIMEOUT_S = 60;

/* Relative to `directory`, whose own name is no pattern. */
static char **
list_matches(const char *directory, const char *pattern)
{
    g_autoptr(GString) full_pattern = g_string_new(NULL);
    for (const char *character = directory; *character; character++)
        g_string_append_printf(full_pattern, "%s%c", strchr("\\*?[{", *character) ? "\\" : "",
                               *character);
    g_string_append_printf(full_pattern, "/%s", pattern);
    glob_t matches = {};
    g_autoptr(GStrvBuilder) paths = g_strv_builder_new();
    glob(full_pattern->str, GLOB_BRACE, NULL, &matches);
    for (size_t i = 0; i < matches.gl_pathc; i++)
        g_strv_builder_add(paths, matches.gl_pathv[i] + strlen(directory) + 1);
    globfree(&matches);
    return g_strv_builder_end(paths);
}

/* Adds each matching file's name, up to its suffix. */
static void
add_file_names(char ***names, const char *directory, const char *pattern, const char *suffix)
{
    g_auto(GStrv) paths = list_matches(directory, pattern);
    strv_foreach (path, paths) {
        g_autofree char *name = g_path_get_basename(*path);
        *g_strrstr(name, suffix) = '\0';
        strv_add(names, name);
    }
}

/* A Makefile may compute its libraries' names, so every word in it counts as one. */
static void
add_makefile_words(char ***names, const char *directory, const char *makefile)
{
    g_autofree char *path = g_build_filename(directory, makefile, NULL);
    g_autofree char *text = file_read(path, MAX_SOURCE_BYTES, NULL);
    g_auto(GStrv) words = g_regex_split_simple("[^\\w-]+", text ? text : "", G_REGEX_RAW, 0);
    strv_extend(names, words);
}

Inventory *
inventory_read_installation(const Installation *installation)
{
    Inventory *inventory = g_new(Inventory, 1);
    const char *release = strpbrk(installation->version, G_CSET_DIGITS);
    *inventory =
        (Inventory){ g_strdup_printf("PostgreSQL %.*s", (int) strcspn(release, " "), release),
                     installation->major, installation };
    ProcessSpec spec = { .argv = STRV("pg_config", "--pkglibdir", "--sharedir"),
                         .timeout_s = PG_CONFIG_TIMEOUT_S };
    g_autofree char *output = installation_run(installation, spec, NULL);
    g_auto(GStrv) directories = g_strsplit(output ? output : "", "\n", -1);
    if (strv_count(directories) >= 2) {
        add_file_names(&inventory->libraries, directories[0], "{.,plugins}/*.so", ".so");
        add_file_names(&inventory->extensions, directories[1], "extension/*.control", ".control");
    }
    return inventory;
}

const char *
inventory_find_makefile(const char *directory)
{
    strv_foreach (name, STRV("GNUmakefile", "makefile", "Makefile"))
        if (file_exists(directory, *name))
            return *name;
    return NULL;
}

Inventory *
inventory_read_tree(const char *root, const char *release, char *const *extension_directories)
{
    Inventory *inventory = g_new(Inventory, 1);
    *inventory =
        (Inventory){ release ? g_strconcat("PostgreSQL ", release, NULL) : g_strdup("the tree"),
                     release_get_major(release) };
    g_auto(GStrv) settings_files = list_matches(root, TREE_SETTINGS_FILES), texts = NULL;
    strv_foreach (name, settings_files) {
        g_autofree char *path = g_build_filename(root, *name, NULL);
        g_autofree char *text = file_read(path, MAX_SOURCE_BYTES, NULL);
        strv_extend(&texts, STRV(text));
    }
    inventory->settings_source = texts ? strv_join("\n", texts) : NULL;

    add_file_names(&inventory->extensions, root, TREE_CONTROL_FILES, ".control");
    if (inventory->extensions == NULL)
        return inventory;
    g_auto(GStrv) makefiles = list_matches(root, TREE_MAKEFILES), words = NULL;
    strv_foreach (makefile, makefiles)
        add_makefile_words(&inventory->libraries, root, *makefile);
    strv_foreach (directory, extension_directories) {
        add_file_names(&words, *directory, "{.,*,*/*}/*.control*", ".control");
        add_makefile_words(&words, *directory, inventory_find_makefile(*directory));
    }
    strv_extend(&inventory->extensions, words);
    strv_extend(&inventory->libraries, inventory->extensions);
    strv_extend(&inventory->libraries, STRV("dict_snowball", "libpqwalreceiver", "pgoutput"));
    return inventory;
}

char **
inventory_list_tree_files(const char *root)
{
    return list_matches(root,
                        "{" TREE_CONTROL_FILES "," TREE_MAKEFILES "," TREE_SETTINGS_FILES "}");
}

bool
inventory_has_extension(const Inventory *inventory, const char *name)
{
    return inventory->extensions == NULL || strv_contains(inventory->extensions, name);
}

bool
inventory_has_library(const Inventory *inventory, const char *name)
{
    g_autofree char *with_suffix = g_strconcat(name, ".so", NULL);
    if (g_path_is_absolute(name))
        return file_exists("/", name) || file_exists("/", with_suffix);
    g_autofree char *base = g_path_get_basename(name);
    if (g_str_has_suffix(base, ".so"))
        *strrchr(base, '.') = '\0';
    return inventory->libraries == NULL || strv_contains(inventory->libraries, base);
}

/* A name with a dot belongs to an extension, and any server accepts it. */
bool
inventory_has_setting(const Inventory *inventory, const char *name)
{
    g_autofree char *in_c = g_strconcat("\"", name, "\"", NULL);
    g_autofree char *in_data = g_strconcat("'", name, "'", NULL);
    const char *source = inventory->settings_source;
    return source == NULL || strchr(name, '.') || strcasestr(source, in_c) ||
           strcasestr(source, in_data);
}

void
inventory_free(Inventory *inventory)
{
    g_free(inventory->name);
    g_strfreev(inventory->extensions);
    g_strfreev(inventory->libraries);
    g_free(inventory->settings_source);
    g_free(inventory);
}
