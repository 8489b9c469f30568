#include "tuner/server/installation.h"

#include <errno.h>
#include <grp.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "probes/os/files.h"

constexpr int OLDEST_MAJOR = 13;
constexpr int COPY_TIMEOUT_S = 600;

/* Just below the ids of "nobody": distributions hand out none here, and containers map them. */
constexpr int HIGHEST_SPARE_GROUP = 65532;

char **
installation_clean_environment(void)
{
    g_auto(GStrv) all = g_get_environ();
    char **kept = NULL;
    strv_foreach (variable, all) {
        g_autofree char *name = g_strndup(*variable, strcspn(*variable, "="));
        if (!g_str_has_prefix(name, "PG") && !g_str_has_prefix(name, "PSQL") &&
            !g_str_has_prefix(name, "GCOV_") &&
            !strv_contains(STRV("CFLAGS", "COPT", "PROFILE", "DESTDIR", "MAKEFLAGS", "MFLAGS",
                                "MAKELEVEL", "LANGUAGE", "LLVM_PROFILE_FILE"),
                           name))
            strv_add(&kept, *variable);
    }
    return kept;
}

/*
 * "nobody", in a group that no account has.  Its usual group is shared with other daemons, and
 * they must not enter our temporary directories.  NULL unless we are root, or if there is no such
 * user.
 */
static const struct passwd *
server_user(void)
{
    static struct passwd user;
    const struct passwd *nobody = geteuid() == 0 && !user.pw_name ? getpwnam("nobody") : NULL;
    if (nobody) {
        user = (struct passwd){ .pw_name = "nobody",
                                .pw_uid = nobody->pw_uid,
                                .pw_gid = HIGHEST_SPARE_GROUP };
        while (getgrgid(user.pw_gid))
            user.pw_gid--;
    }
    return user.pw_name ? &user : NULL;
}

TempDirectory *
installation_new_temp_directory(GError **error)
{
    TempDirectory *temp_directory = temp_directory_new(NULL, error);

    /* Where this fails, as in a namespace with one user, starting a server will say so. */
    if (temp_directory && server_user())
        temp_directory_share(temp_directory, server_user()->pw_gid);
    return temp_directory;
}

bool
installation_make_directory(const Installation *installation, const char *path, GError **error)
{
    const struct passwd *user = installation->user;
    if (!file_make_directory(path, error))
        return false;
    if (chmod(path, 0700) != 0 || (user && chown(path, user->pw_uid, user->pw_gid) != 0))
        return fail(error, "cannot make \"%s\": %s", path, g_strerror(errno));
    return true;
}

Process *
installation_start(const Installation *installation, ProcessSpec spec, GError **error)
{
    g_autofree char *program = strchr(spec.argv[0], '/')
                                   ? g_strdup(spec.argv[0])
                                   : g_build_filename(installation->bindir, spec.argv[0], NULL);
    g_auto(GStrv) argv = strv_concat(STRV(program), spec.argv + 1);
    g_auto(GStrv) environment = strv_concat(installation->environment, spec.environment);
    spec.argv = argv;
    spec.environment = environment;
    spec.user = installation->user;
    spec.directory = spec.directory ? spec.directory : "/";
    return process_start(&spec, error);
}

char *
installation_run(const Installation *installation, ProcessSpec spec, GError **error)
{
    g_autoptr(Process) process = installation_start(installation, spec, error);
    return process && process_wait(process, error) ? g_strdup(process->output->str) : NULL;
}

char *
installation_find_directory(const char *top, const char *name, GError **error)
{
    ProcessSpec find = { .argv = STRV("find", (char *) top, "-name", (char *) name, "!", "-type",
                                      "d", "-printf", "%h", "-quit"),
                         .timeout_s = COPY_TIMEOUT_S };
    g_autofree char *found = process_capture(&find, error);
    if (found && *found == '\0')
        return fail_null(error, "\"%s\" holds no %s", top, name);
    return g_steal_pointer(&found);
}

static Installation *
open_bindir(const char *bindir, const char *libdir, GError **error)
{
    g_autoptr(Installation) installation = g_new0(Installation, 1);
    installation->bindir = g_strdup(bindir);
    installation->environment =
        g_environ_setenv(installation_clean_environment(), "HOME", "/nonexistent", true);
    if (libdir) {
        g_autofree char *path = g_strjoin(":", libdir, g_getenv("LD_LIBRARY_PATH"), NULL);
        installation->environment =
            g_environ_setenv(installation->environment, "LD_LIBRARY_PATH", path, true);
    }
    if (geteuid() == 0 && (installation->user = server_user()) == NULL)
        return fail_null(error, "there is no user \"nobody\" to run the server as" HINT
                                "Run this as an ordinary user.");

    installation->version = installation_run(
        installation, (ProcessSpec){ .argv = STRV("postgres", "--version"), .timeout_s = 60 },
        error);
    if (installation->version == NULL)
        return NULL;
    const char *number = strpbrk(g_strstrip(installation->version), G_CSET_DIGITS);
    installation->major = number ? (int) g_ascii_strtoll(number, NULL, 10) : 0;
    if (installation->major < OLDEST_MAJOR)
        return fail_null(error, "\"%s\" is not PostgreSQL %d or later", installation->version,
                         OLDEST_MAJOR);
    return g_steal_pointer(&installation);
}

Installation *
installation_open_staged(const char *destdir, GError **error)
{
    g_autofree char *bindir = installation_find_directory(destdir, "initdb", error);
    g_autofree char *libdir =
        bindir ? installation_find_directory(destdir, "libpq.so.5", error) : NULL;
    Installation *installation = libdir ? open_bindir(bindir, libdir, error) : NULL;
    if (installation) {
        installation->destdir = g_strdup(destdir);
        installation->includedir_server = installation_find_directory(destdir, "postgres.h", NULL);
    }
    if (libdir && installation == NULL && geteuid() == 0)
        error_append(error,
                     HINT "The server runs as \"nobody\", who must be able to reach TMPDIR.");
    return installation;
}

static bool
is_reachable(const char *bindir)
{
    const struct passwd *user = server_user();
    g_autofree char *program = g_build_filename(bindir, "postgres", NULL);
    return user == NULL ||
           process_run(&(ProcessSpec){ .argv = STRV("/bin/sh", "-c", "test -x \"$0\"", program),
                                       .timeout_s = 60,
                                       .user = user },
                       NULL);
}

/* Only the parts of an installation are copied: a prefix may hold a cluster too. */
static Installation *
open_copy(const char *bindir, const char *spare, GError **error)
{
    g_autofree char *prefix = g_path_get_dirname(bindir);
    g_auto(GStrv) argv = strv_concat(STRV("cp", "-R", "-t", (char *) spare), NULL);
    strv_foreach (part, STRV("bin", "lib", "lib64", "share", "include"))
        if (file_exists(prefix, *part))
            strv_addf(&argv, "%s/%s", prefix, *part);
    if (!file_make_directory(spare, error) ||
        !process_run(&(ProcessSpec){ .argv = argv, .timeout_s = COPY_TIMEOUT_S }, error) ||
        !process_run(&(ProcessSpec){ .argv = STRV("chmod", "-R", "a+rX", (char *) spare),
                                     .timeout_s = COPY_TIMEOUT_S },
                     error))
        return NULL;
    return installation_open_staged(spare, error);
}

Installation *
installation_open(const char *prefix, const char *spare, GError **error)
{
    g_autofree char *below =
        g_build_filename(prefix, file_exists(prefix, "bin/postgres") ? "bin" : ".", NULL);
    g_autofree char *bindir = realpath(below, NULL);
    if (bindir == NULL || !file_exists(bindir, "postgres") || !file_exists(bindir, "initdb"))
        return fail_null(error,
                         "\"%s\" is not an installation of PostgreSQL" HINT
                         "Give the directory that holds bin/postgres and bin/initdb, such as "
                         "/usr/lib/postgresql/15.",
                         prefix);
    Installation *installation =
        is_reachable(bindir) ? open_bindir(bindir, NULL, error) : open_copy(bindir, spare, error);
    if (installation == NULL)
        g_prefix_error(error, "cannot use \"%s\": ", prefix);
    return installation;
}

void
installation_free(Installation *installation)
{
    g_free(installation->bindir);
    g_free(installation->destdir);
    g_free(installation->includedir_server);
    g_free(installation->version);
    g_strfreev(installation->environment);
    g_strfreev(installation->runner_paths);
    g_free(installation);
}
