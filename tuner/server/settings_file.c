#include "tuner/server/settings_file.h"

#include <errno.h>
#include <unistd.h>

#include "probes/os/files.h"
#include "probes/os/text.h"

/* PostgreSQL has about 400 settings, and a file that lists them all has 35 kB. */
constexpr int MAX_SETTINGS = 2000;
#define MAX_FILE_BYTES MEGABYTE

/* More than this many files is a loop of includes. */
constexpr int MAX_FILES = 200;

#define LINE                                                                                       \
    "^\\s*+(?:(" SETTING_NAME_PATTERN                                                              \
    ")\\s*+=?\\s*+(?:'((?:[^'\\\\]++|\\\\.|'')*+)'|([^\\s#'\\\\]++)))"                             \
    "?"                                                                                            \
    "\\s*+(?:#.*)?$"
enum { LINE_NAME = 1, LINE_QUOTED, LINE_BARE, N_LINE_FIELDS };

typedef struct {
    Settings *settings;
    GRegex *line;
    char ***paths;
    Problems *problems;
    int n_files;
} Reader;

static bool read_file(Reader *reader, const char *path, GError **error);

static bool
read_directory(Reader *reader, const char *directory, GError **error)
{
    g_autoptr(GDir) listing = g_dir_open(directory, 0, error);
    g_auto(GStrv) names = NULL;
    for (const char *name; listing && (name = g_dir_read_name(listing));)
        if (*name != '.' && g_str_has_suffix(name, ".conf"))
            strv_addf(&names, "%s/%s", directory, name);
    strv_sort(names);
    strv_foreach (path, names)
        if (!g_file_test(*path, G_FILE_TEST_IS_DIR) && !read_file(reader, *path, error))
            return false;
    return listing != NULL;
}

static bool
include_file(Reader *reader, const char *directive, const char *name, const char *from,
             const char *location, GError **error)
{
    g_autofree char *directory = g_path_get_dirname(from);
    g_autofree char *path =
        g_path_is_absolute(name) ? g_strdup(name) : g_build_filename(directory, name, NULL);
    bool is_optional = g_str_equal(directive, SETTING_OPTIONAL_INCLUDE);
    if (access(path, R_OK) == 0 || (!is_optional && reader->problems == NULL))
        return (g_str_equal(directive, "include_dir") ? read_directory : read_file)(reader, path,
                                                                                    error);
    if (!is_optional)
        problems_add(reader->problems,
                     (Problem){ g_strdup_printf("%s: %s: cannot read \"%s\": %s", location,
                                                directive, path, g_strerror(errno)),
                                g_strconcat(SETTING_OPTIONAL_INCLUDE "=", path, NULL) });
    return true;
}

static bool
read_line(Reader *reader, const char *line, const char *path, const char *location, GError **error)
{
    g_autoptr(GMatchInfo) match = NULL;
    if (!g_regex_match(reader->line, line, 0, &match))
        return fail(error,
                    "%s is not a setting" HINT
                    "Write \"name = value\", and put a value that has spaces in single quotes.",
                    location);
    g_auto(GStrv) fields = g_match_info_fetch_all(match);
    guint count = strv_count(fields);
    if (count <= LINE_NAME)
        return true;
    g_autofree char *name = g_ascii_strdown(fields[LINE_NAME], -1);
    const char *value = fields[count == N_LINE_FIELDS ? LINE_BARE : LINE_QUOTED];
    if (strv_contains(STRV("include", "include_dir", SETTING_OPTIONAL_INCLUDE), name))
        return include_file(reader, name, value, path, location, error) ||
               (reader->n_files <= MAX_FILES &&
                error_append(error, DETAIL "It is included by %s.", location));
    settings_set(reader->settings, name, value, location);
    return reader->settings->len <= MAX_SETTINGS ||
           fail(error, "\"%s\" has more than the limit of %d settings", path, MAX_SETTINGS);
}

static bool
read_file(Reader *reader, const char *path, GError **error)
{
    if (++reader->n_files > MAX_FILES)
        return fail(error, "\"%s\" includes itself, or is past the limit of %d files", path,
                    MAX_FILES);
    g_autofree char *text = file_read_text(path, MAX_FILE_BYTES, error);
    if (reader->paths)
        strv_add(reader->paths, path);
    int number = 0;
    for (char *rest = text, *line; (line = text_next_line(&rest));) {
        g_autofree char *location = g_strdup_printf("line %d of \"%s\"", ++number, path);
        if (!read_line(reader, line, path, location, error))
            return false;
    }
    return text != NULL;
}

bool
settings_read(Settings *settings, const char *path, char ***paths, Problems *problems,
              GError **error)
{
    g_autoptr(GRegex) line = g_regex_new(LINE, G_REGEX_RAW, 0, NULL);
    return read_file(&(Reader){ settings, line, paths, problems }, path, error);
}
