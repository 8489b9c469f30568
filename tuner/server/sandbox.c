#include "tuner/server/sandbox.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "probes/os/files.h"
#include "probes/os/paths.h"
#include "probes/os/sockets.h"
#include "probes/os/text.h"

/* These helpers answer within milliseconds. */
constexpr int HELPER_TIMEOUT_S = 60;

/* Not all of /usr or /etc: a cluster and its socket may be in /usr/local, and secrets in /etc. */
static char *const system_paths[] = { "/bin",
                                      "/sbin",
                                      "/lib",
                                      "/lib64",
                                      "/usr/bin",
                                      "/usr/sbin",
                                      "/usr/lib",
                                      "/usr/lib64",
                                      "/usr/libexec",
                                      "/usr/share",
                                      "/usr/local/bin",
                                      "/usr/local/lib",
                                      "/usr/local/lib64",
                                      "/usr/local/share",
                                      "/etc/alternatives",
                                      "/etc/group",
                                      "/etc/ld.so.cache",
                                      "/etc/locale.alias",
                                      "/etc/localtime",
                                      "/etc/nsswitch.conf",
                                      "/etc/passwd",
                                      NULL };

/* Prints the directories that the installation in $0 loads from, among other lines. */
#define LIST_DIRECTORIES                                                                           \
    "{ ldd \"$0/postgres\" \"$0/pgbench\"; /sbin/ldconfig -p; } | sed -n 's,.*=> "                 \
    "\\(/.*\\)/.*,\\1,p'; "                                                                        \
    "\"$0/pg_config\" --libdir --pkglibdir --sharedir; true"

/*
 * Process 1 of a --load command's namespace.  The kernel would kill the other processes when it
 * exits, but their CPU time would then be charged to nobody, and pass for other work on the host.
 */
#define LOAD_INIT                                                                                  \
    "[ $$ = 1 ] || exit; trap : TERM; env --default-signal=INT,QUIT \"$@\" & wait $!; status=$?; " \
    "while kill -KILL -1 2>/dev/null; do /bin/true; done; exit $status"

/* How the server, libpq and psql report a path or a peer that is not there for them. */
#define REFUSAL                                                                                    \
    "Read-only file system|No such file or directory|directory \".*\" does not exist|"             \
    "could not (connect|establish connection|translate host name)|connection to server .* failed|" \
    "Network is unreachable|Connection refused"

/* Root keeps only `capabilities`.  It must not be able to undo the mounts. */
static char **
build_common_argv(const char *capabilities)
{
    char **argv = strv_concat(STRV("bwrap", "--unshare-net", "--unshare-pid", "--unshare-ipc",
                                   "--as-pid-1", "--new-session", "--die-with-parent"),
                              NULL);
    if (geteuid() != 0)
        return argv;
    strv_extend(&argv, STRV("--cap-drop", "ALL"));
    g_auto(GStrv) names = strv_split(capabilities);
    strv_foreach (name, names)
        strv_extend(&argv, STRV("--cap-add", *name));
    return argv;
}

static void
add_kernel_mounts(char ***argv)
{
    strv_extend(argv,
                STRV("--proc", "/proc", "--dev", "/dev", "--perms", "1777", "--tmpfs", "/dev/shm"));
}

static bool
is_within_any(const char *path, char *const *directories)
{
    strv_foreach (directory, directories)
        if (path_is_within(path, *directory))
            return true;
    return false;
}

/* The parent directories that bubblewrap creates unasked are closed to the servers' user. */
static void
add_bind(char ***argv, char *option, const char *source, const char *target)
{
    g_autofree char *parent = g_path_get_dirname(target);
    strv_extend(argv, STRV("--dir", parent, option, (char *) source, (char *) target));
}

/* A socket accepts connections through a read-only mount too, so each is covered. */
static void
add_readable_paths(char ***argv, const Sandbox *sandbox)
{
    g_auto(GStrv) paths = strv_concat(system_paths, sandbox->readable_paths), bound = NULL;
    g_auto(GStrv) sockets = sockets_list_paths();
    strv_sort(paths);
    strv_foreach (path, paths) {
        g_autofree char *real = is_within_any(*path, bound) ? NULL : realpath(*path, NULL);
        if (real == NULL)
            continue;
        strv_add(&bound, *path);
        add_bind(argv, "--ro-bind", real, *path);
        strv_foreach (socket, sockets) {
            if (!path_is_within(*socket, real))
                continue;
            g_autofree char *inside = g_build_filename(*path, *socket + strlen(real), NULL);
            strv_extend(argv, STRV("--ro-bind", "/dev/null", inside));
        }
    }
}

char **
sandbox_build_argv(const Sandbox *sandbox, const char *directory, const struct passwd *user)
{
    char **argv =
        build_common_argv(user ? "CAP_SETUID CAP_SETGID CAP_DAC_OVERRIDE" : "CAP_DAC_OVERRIDE");
    add_kernel_mounts(&argv);
    add_readable_paths(&argv, sandbox);
    strv_foreach (path, sandbox->writable_directories)
        strv_extend(&argv, STRV("--bind", *path, *path));
    strv_extend(&argv, STRV("--dir", (char *) directory, "--chdir", (char *) directory,
                            "--remount-ro", "/", "--"));
    if (user) {
        strv_extend(&argv, STRV("/usr/bin/setpriv", "--clear-groups", "--inh-caps=-all",
                                "--pdeathsig=keep"));
        strv_addf(&argv, "--reuid=%u", user->pw_uid);
        strv_addf(&argv, "--regid=%u", user->pw_gid);
    }
    return argv;
}

/* With its directory covered, a server that restarts meanwhile stays out of reach. */
static bool
may_cover_directory(const char *directory, char *const *needed_paths)
{
    struct stat status;
    strv_foreach (path, needed_paths) {
        g_autofree char *real = realpath(*path, NULL);
        if (real && path_is_within(real, directory))
            return false;
    }
    return stat(directory, &status) == 0 && !(status.st_mode & S_ISVTX);
}

char **
sandbox_build_load_argv(const char *socket_directory, const char *bindir)
{
    char **argv =
        build_common_argv("CAP_CHOWN CAP_DAC_OVERRIDE CAP_FOWNER CAP_KILL CAP_SETGID CAP_SETUID");
    strv_extend(&argv, STRV("--bind", "/", "/"));
    add_kernel_mounts(&argv);
    g_autofree char *allowed = realpath(socket_directory, NULL);
    g_autofree char *default_directory = realpath("/var/run/postgresql", NULL);
    char **needed_paths = STRV(".", (char *) g_get_home_dir(), (char *) bindir, allowed);
    g_auto(GStrv) sockets = sockets_list_paths(), covered = NULL;
    if (default_directory && may_cover_directory(default_directory, needed_paths))
        strv_add(&covered, default_directory);
    strv_foreach (socket, sockets) {
        g_autofree char *directory = g_path_get_dirname(*socket);
        if (is_within_any(*socket, STRV("/dev", allowed)) || is_within_any(*socket, covered))
            continue;
        if (strstr(*socket, "/.s.PGSQL.") && may_cover_directory(directory, needed_paths))
            strv_add(&covered, directory);
        else
            strv_extend(&argv, STRV("--ro-bind", "/dev/null", *socket));
    }
    strv_foreach (directory, covered)
        strv_extend(&argv, STRV("--tmpfs", *directory, "--remount-ro", *directory));

    /* With TMPDIR in /dev/shm, the new /dev has hidden it. */
    g_autofree char *current_directory = g_get_current_dir();
    strv_extend(&argv, STRV("--bind", allowed, allowed, "--chdir", current_directory, "--",
                            "/bin/sh", "-c", (LOAD_INIT), "sh"));
    return argv;
}

bool
sandbox_check_available(GError **error)
{
    g_auto(GStrv) argv = sandbox_build_argv(&(Sandbox){}, "/", NULL);
    ProcessSpec spec = { .argv = STRV("/bin/true"),
                         .sandbox = argv,
                         .timeout_s = HELPER_TIMEOUT_S };
    if (process_run(&spec, error))
        return true;
    g_prefix_error(error, "cannot create the sandbox that your SQL and commands run in: ");
    return error_append(error, HINT "It needs bubblewrap, and permission to create namespaces. "
                                    "Where nothing of production is within reach, as in a build "
                                    "container, give --no-sandbox.");
}

static void
add_directory(Sandbox *sandbox, const char *path)
{
    g_autofree char *absolute = g_path_is_absolute(path) ? path_make_absolute(path) : NULL;
    if (absolute && !g_str_equal(absolute, "/") &&
        !strv_contains(sandbox->readable_paths, absolute))
        strv_add(&sandbox->readable_paths, absolute);
}

/* Only the parts of the prefix: it may hold a cluster too. */
static void
add_prefix(Sandbox *sandbox, const char *program)
{
    g_autofree char *bindir = g_path_get_dirname(program);
    add_directory(sandbox, bindir);
    strv_foreach (part, STRV("lib", "lib64", "libexec", "share")) {
        g_autofree char *path = g_build_filename(bindir, "..", *part, NULL);
        add_directory(sandbox, path);
    }
}

void
sandbox_add_installation(Sandbox *sandbox, const Installation *installation)
{
    strv_foreach (name, STRV("postgres", "psql", "pgbench")) {
        g_autofree char *program = g_build_filename(installation->bindir, *name, NULL);
        g_autofree char *real = realpath(program, NULL);
        add_prefix(sandbox, program);
        add_prefix(sandbox, real ? real : program);
    }
    ProcessSpec spec = { .argv = STRV("/bin/sh", "-c", (LIST_DIRECTORIES), installation->bindir),
                         .timeout_s = HELPER_TIMEOUT_S };
    g_autofree char *lines = installation_run(installation, spec, NULL);
    for (char *rest = lines, *line; (line = text_next_line(&rest));)
        add_directory(sandbox, line);
    const char *library_path = g_environ_getenv(installation->environment, "LD_LIBRARY_PATH");
    g_auto(GStrv) directories = g_strsplit(library_path ? library_path : "", ":", -1);
    strv_extend(&directories, installation->runner_paths);
    strv_foreach (directory, directories)
        add_directory(sandbox, *directory);
}

void
sandbox_explain_error(const char *socket_directory, GError **error)
{
    if (error == NULL || *error == NULL)
        return;
    g_auto(GStrv) lines = g_strsplit((*error)->message, "\n", -1);
    g_autofree char *allowed_socket = g_strconcat(socket_directory, "/.s.PGSQL.", NULL);
    strv_foreach (line, lines) {
        if (!g_regex_match_simple(REFUSAL, *line, G_REGEX_RAW, 0) || strstr(*line, allowed_socket))
            continue;
        error_append(error,
                     DETAIL "The sandbox stopped this. It has no network and no other server's "
                            "socket, and SQL can read only the files that it names, and write "
                            "only to a temporary directory." HINT
                            "Remove the statement, or replace its target with a local table.");
        return;
    }
}

void
sandbox_free(Sandbox *sandbox)
{
    g_strfreev(sandbox->readable_paths);
    g_strfreev(sandbox->writable_directories);
    g_free(sandbox);
}
