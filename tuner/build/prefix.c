#include "tuner/build/prefix.h"

#include <string.h>

#include "probes/os/files.h"
#include "probes/os/paths.h"
#include "probes/os/process.h"
#include "probes/os/temp_directory.h"
#include "probes/os/text.h"

constexpr int SEARCH_TIMEOUT_S = 600;

/* Reaches var/lib/pgsql/data/PG_VERSION, without reading all of a prefix such as /usr. */
#define CLUSTER_DEPTH "5"

char *
prefix_nearest_directory(const char *prefix)
{
    char *directory = g_strdup(prefix);
    while (!g_file_test(directory, G_FILE_TEST_EXISTS | G_FILE_TEST_IS_SYMLINK)) {
        g_autofree char *below = directory;
        directory = g_path_get_dirname(below);
    }
    return directory;
}

/* The server holds the text that it prints for --version. */
static char *
read_server_version(const char *prefix)
{
    g_autofree char *server = g_build_filename(prefix, "bin", "postgres", NULL);
    ProcessSpec grep = { .argv = STRV("grep", "-aoE", "-m1",
                                      "\\(PostgreSQL\\)[ \"']+[0-9][0-9a-z.]*", server),
                         .timeout_s = SEARCH_TIMEOUT_S };
    g_autofree char *found =
        g_file_test(server, G_FILE_TEST_IS_REGULAR) ? process_capture(&grep, NULL) : NULL;
    const char *version = found ? strpbrk(found, G_CSET_DIGITS) : NULL;
    return version ? g_strndup(version, strcspn(version, "\n")) : NULL;
}

static char *
read_header_version(const char *prefix)
{
    static const char start[] = "#define PG_VERSION \"";
    strv_foreach (name, STRV("include/pg_config.h", "include/postgresql/pg_config.h")) {
        g_autofree char *path = g_build_filename(prefix, *name, NULL);
        g_autofree char *text =
            g_file_test(path, G_FILE_TEST_IS_REGULAR) ? file_read_value(prefix, *name) : NULL;
        const char *found = text ? strstr(text, start) : NULL;
        if (found)
            return g_strndup(found + strlen(start), strcspn(found + strlen(start), "\"\n"));
    }
    return NULL;
}

static bool
refuse_release(const char *location, const char *present, const char *version, GError **error)
{
    return fail(error,
                "\"%s\" holds PostgreSQL %.20s, and the source is %s" DETAIL
                "Clusters of one major version do not open under another." HINT
                "Choose another prefix.",
                location, present, version);
}

/* find's status is 1 where a directory is not ours to read. */
static bool
check_clusters(const char *prefix, const char *version, GError **error)
{
    ProcessSpec find = { .argv = STRV("find", "-L", (char *) prefix, "-maxdepth", CLUSTER_DEPTH,
                                      "-name", "base", "-prune", "-o", "-name", "PG_VERSION",
                                      "-type", "f", "-printf", "%h\n"),
                         .timeout_s = SEARCH_TIMEOUT_S,
                         .other_success = 1 };
    g_autofree char *directories = process_capture(&find, error);
    for (char *rest = directories, *directory; (directory = text_next_line(&rest));) {
        g_autofree char *present = file_read_value(directory, "PG_VERSION");
        if (present && g_ascii_isdigit(*present) && !versions_agree(present, version, 1))
            return refuse_release(directory, present, version, error);
    }
    return directories != NULL;
}

/* A server of our own release could not open other clusters there before, so they lose nothing. */
static bool
check_release(const char *prefix, const char *version, GError **error)
{
    g_autofree char *server = read_server_version(prefix);
    if (server)
        return versions_agree(server, version, 1) || refuse_release(prefix, server, version, error);
    g_autofree char *headers = read_header_version(prefix);
    if (headers && file_exists(prefix, "bin/postgres") && !versions_agree(headers, version, 1))
        return refuse_release(prefix, headers, version, error);
    return check_clusters(prefix, version, error);
}

bool
prefix_check(const char *prefix, const char *version, GError **error)
{
    if (!path_suits_make(prefix))
        return fail_usage(error,
                          "PostgreSQL cannot be installed in \"%s\"" DETAIL
                          "Its makefiles, and those of extensions, cannot handle spaces, quotes or "
                          "other shell characters in a prefix.",
                          prefix);
    g_autofree char *nearest = prefix_nearest_directory(prefix);
    g_autoptr(TempDirectory) trial = temp_directory_new(nearest, error);
    if (trial == NULL)
        return fail_within(error, "cannot install in \"%s\": ", prefix);
    return version == NULL || !g_str_equal(nearest, prefix) ||
           check_release(prefix, version, error);
}
