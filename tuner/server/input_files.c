#include "tuner/server/input_files.h"

#include <limits.h>
#include <string.h>

#include "probes/os/files.h"
#include "probes/os/paths.h"

/* A directory with more is not there to hold a setup's parts. */
constexpr int MAX_FILES_PER_DIRECTORY = 200;

/* A quoted name may have spaces, and a quoted command has names inside it: both are tried. */
static char **
split_names(const char *text)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    strv_foreach (separators, STRV("'\n", "\"\n", " \t\n'\"`,;()<>|=@")) {
        g_auto(GStrv) names = g_strsplit_set(text, *separators, -1);
        g_strv_builder_addv(builder, (const char **) names);
    }
    return g_strv_builder_end(builder);
}

static void
add_matches(char ***paths, const char *text, char *const *directories, GFileTest type)
{
    g_auto(GStrv) names = split_names(text);
    strv_foreach (name, names) {
        if (**name == '\0' || strlen(*name) >= PATH_MAX)
            continue;
        strv_foreach (directory, g_path_is_absolute(*name) ? STRV("/") : directories) {
            g_autofree char *joined = g_build_filename(*directory, *name, NULL);
            g_autofree char *path = g_file_test(joined, type) ? path_make_absolute(joined) : NULL;
            if (path && !g_regex_match_simple("^/(proc|sys)?(/|$)", path, G_REGEX_RAW, 0) &&
                strv_count(*paths) <= MAX_INPUT_FILES && !strv_contains(*paths, path))
                strv_add(paths, path);
        }
    }
}

void
input_files_scan(char ***paths, const char *text, char *const *directories)
{
    add_matches(paths, text, directories, G_FILE_TEST_IS_REGULAR);
}

char **
input_files_find_directories(const char *text, char *const *directories)
{
    char **found = NULL;
    add_matches(&found, text, directories, G_FILE_TEST_IS_DIR);
    return found;
}

void
input_files_scan_value(char ***paths, const char *value, char *const *directories)
{
    input_files_scan(paths, value, directories);
    g_auto(GStrv) named = input_files_find_directories(value, directories);
    strv_foreach (directory, named) {
        g_autoptr(GDir) listing = g_dir_open(*directory, 0, NULL);
        g_auto(GStrv) names = NULL;
        for (const char *name; listing && strv_count(names) <= MAX_FILES_PER_DIRECTORY &&
                               (name = g_dir_read_name(listing));)
            strv_add(&names, name);
        strv_foreach (name, strv_count(names) <= MAX_FILES_PER_DIRECTORY ? names : NULL)
            input_files_scan(paths, *name, STRV(*directory));
    }
}
