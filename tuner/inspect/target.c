#include "tuner/inspect/target.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "probes/os/files.h"

bool
target_is_server_name(const char *name)
{
    strv_foreach (suffix, STRV("postgres", "postmaster", "postgres (deleted)"))
        if (g_str_has_suffix(name, *suffix))
            return true;
    return false;
}

/*
 * The parent of a live server process; -1 for any other.  The file reads "PID (NAME) STATE
 * PARENT".
 */
static int
server_parent(int pid)
{
    g_autofree char *directory = g_strdup_printf("/proc/%d", pid);
    g_autofree char *stat = file_read_value(directory, "stat");
    char *name_end = stat ? strrchr(stat, ')') : NULL;
    if (name_end == NULL || strlen(name_end) < strlen(") S 1") || name_end[2] == 'Z')
        return -1;
    *name_end = '\0';
    return target_is_server_name(stat) ? (int) g_ascii_strtoll(name_end + strlen(") S"), NULL, 10)
                                       : -1;
}

/* Those whose parent is `parent`, or with 0 the postmasters. */
static GArray *
list_server_processes(int parent)
{
    GArray *pids = g_array_new(false, false, sizeof(int));
    g_autoptr(GDir) all = g_dir_open("/proc", 0, NULL);
    for (const char *name; all && (name = g_dir_read_name(all));) {
        int pid = (int) g_ascii_strtoll(name, NULL, 10),
            postmaster_pid = pid ? server_parent(pid) : -1;
        if (postmaster_pid >= 0 &&
            (parent ? postmaster_pid == parent : server_parent(postmaster_pid) < 0))
            g_array_append_val(pids, pid);
    }
    return pids;
}

/*
 * A postmaster works in its data directory.  The pid in its file may be a container's own, or
 * stale.
 */
static int
find_by_directory(const char *directory, GError **error)
{
    struct stat expected, seen;
    if (stat(directory, &expected) != 0)
        return fail(error, "cannot read \"%s\": %s", directory, g_strerror(errno));
    g_autoptr(GArray) postmasters = list_server_processes(0);
    bool rejection_reason = false;
    for (guint i = 0; i < postmasters->len; i++) {
        g_autofree char *link = g_strdup_printf("/proc/%d/cwd", g_array_index(postmasters, int, i));
        if (stat(link, &seen) != 0)
            rejection_reason |= errno == EACCES;
        else if (seen.st_dev == expected.st_dev && seen.st_ino == expected.st_ino)
            return g_array_index(postmasters, int, i);
    }
    if (rejection_reason && expected.st_uid != geteuid())
        return fail(error,
                    "cannot tell which server runs on \"%s\": it is another user's" HINT
                    "Run this as that user or as root, or give --pid.",
                    directory);
    fail(error, "no server is running on \"%s\"", directory);
    if (file_exists(directory, "postmaster.pid"))
        error_append(error, DETAIL "Its postmaster.pid is stale.");
    else if (!file_exists(directory, "PG_VERSION"))
        error_append(
            error,
            HINT "It has no PG_VERSION.  Give the directory that \"SHOW data_directory\" names.");
    return 0;
}

static int
find_by_pid(int pid, GError **error)
{
    int parent = server_parent(pid);
    if (parent < 0)
        return fail(error,
                    "no process of a PostgreSQL server has the pid %d" HINT
                    "For a server in a container, give the pid that the host sees.",
                    pid);
    return server_parent(parent) < 0 ? pid : parent;
}

static int
find_only(GError **error)
{
    g_autoptr(GArray) postmasters = list_server_processes(0);
    if (postmasters->len == 1)
        return g_array_index(postmasters, int, 0);
    if (postmasters->len == 0)
        return fail(error, "no PostgreSQL server is running on this host");
    fail_usage(error, "%u servers are running", postmasters->len);
    for (guint i = 0; i < postmasters->len; i++) {
        g_autofree char *link = g_strdup_printf("/proc/%d/cwd", g_array_index(postmasters, int, i));
        g_autofree char *directory = g_file_read_link(link, NULL);
        error_append(error, DETAIL "pid %d%s%s", g_array_index(postmasters, int, i),
                     directory ? ", on " : "", directory ? directory : "");
    }
    return error_append(error, HINT "Choose one with --pgdata or --pid.");
}

/* A path through our own descriptor, which other programs of ours can open too. */
static char *
hold_process_file(int pid, const char *name, int *descriptor)
{
    g_autofree char *link = g_strdup_printf("/proc/%d/%s", pid, name);
    *descriptor = open(link, O_RDONLY | O_CLOEXEC);
    return *descriptor < 0 ? NULL : g_strdup_printf("/proc/%d/fd/%d", getpid(), *descriptor);
}

Target *
target_find(const char *data_directory, int pid, GError **error)
{
    pid = data_directory ? find_by_directory(data_directory, error)
          : pid          ? find_by_pid(pid, error)
                         : find_only(error);
    if (pid == 0)
        return NULL;
    Target *target = g_new0(Target, 1);
    target->pid = pid;
    target->program = hold_process_file(pid, "exe", &target->program_file);
    target->root = hold_process_file(pid, "root", &target->root_directory);
    return target;
}

bool
target_is_running(const Target *target)
{
    return server_parent(target->pid) >= 0;
}

char *
target_list_processes(const Target *target)
{
    g_autoptr(GArray) children = list_server_processes(target->pid);
    GString *list = g_string_new(NULL);
    g_string_printf(list, "%d", target->pid);
    for (guint i = 0; i < children->len; i++)
        g_string_append_printf(list, ",%d", g_array_index(children, int, i));
    return g_string_free(list, false);
}

void
target_free(Target *target)
{
    if (target->program)
        close(target->program_file);
    if (target->root)
        close(target->root_directory);
    g_free(target->program);
    g_free(target->root);
    g_free(target);
}
