#include "probes/os/sockets.h"

#include <stdlib.h>
#include <sys/stat.h>

#include "probes/os/files.h"
#include "probes/os/strv.h"

/* About 100 bytes for each socket, connected ones included. */
constexpr size_t MAX_TABLE_BYTES = 256 * MEGABYTE;

/* A row of /proc/net/unix with the flag of listen(), and a name that is not abstract. */
#define LISTENER "^\\S+ \\S+ \\S+ 00010000 \\S+ \\S+ +\\d+ ([^@\n].*)$"

static void
add_if_socket(char ***paths, const char *path)
{
    struct stat status;
    g_autofree char *real =
        stat(path, &status) == 0 && S_ISSOCK(status.st_mode) ? realpath(path, NULL) : NULL;
    if (real && !strv_contains(*paths, real))
        strv_add(paths, real);
}

/* The table has a name as it was bound, so a relative one is tried from every process. */
static void
add_listeners(char ***paths, const char *table_path, char *const *process_directories)
{
    g_autofree char *table = file_read(table_path, MAX_TABLE_BYTES, NULL);
    g_autoptr(GRegex) listener = g_regex_new(LISTENER, G_REGEX_RAW | G_REGEX_MULTILINE, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    for (g_regex_match(listener, table ? table : "", 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        g_autofree char *name = g_match_info_fetch(match, 1);
        if (g_path_is_absolute(name)) {
            add_if_socket(paths, name);
            continue;
        }
        strv_foreach (directory, process_directories) {
            g_autofree char *path = g_build_filename(*directory, "cwd", name, NULL);
            add_if_socket(paths, path);
        }
    }
}

char **
sockets_list_paths(void)
{
    g_autoptr(GDir) listing = g_dir_open("/proc", 0, NULL);
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    for (const char *name; listing && (name = g_dir_read_name(listing));) {
        g_autofree char *directory = g_build_filename("/proc", name, NULL);
        if (g_ascii_isdigit(*name))
            g_strv_builder_add(builder, directory);
    }
    g_auto(GStrv) process_directories = g_strv_builder_end(builder);

    /* The table of each network namespace has one inode number. */
    g_autoptr(GHashTable) seen_inodes = g_hash_table_new(NULL, NULL);
    char **paths = NULL;
    strv_foreach (directory, process_directories) {
        g_autofree char *table_path = g_build_filename(*directory, "net/unix", NULL);
        struct stat table;
        if (stat(table_path, &table) == 0 &&
            g_hash_table_add(seen_inodes, GSIZE_TO_POINTER(table.st_ino)))
            add_listeners(&paths, table_path, process_directories);
    }
    strv_sort(paths);
    return paths;
}
