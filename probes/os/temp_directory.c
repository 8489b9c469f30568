#include "probes/os/temp_directory.h"

#include <errno.h>
#include <signal.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "probes/os/paths.h"
#include "probes/os/sharing.h"
#include "probes/os/strv.h"

/* After a SIGKILL our children may write for a moment longer, hence the second try. */
#define CLEANUP_SCRIPT                                                                             \
    "read -r _ && exec rm -rf -- \"$1\"; rm -rf -- \"$1\"; sleep 2; rm -rf -- \"$1\""

static void
prepare_cleanup_process(void *)
{
    setsid();
    signal(SIGINT, SIG_IGN);
    signal(SIGTERM, SIG_IGN);
    signal(SIGHUP, SIG_IGN);
}

TempDirectory *
temp_directory_new(const char *parent, GError **error)
{
    const char *parent_path = parent ? parent : g_get_tmp_dir();
    g_autofree char *base = path_make_absolute(parent_path);
    g_autofree char *path =
        g_build_filename(base, parent ? ".pg_spintune-XXXXXX" : "pg_spintune-XXXXXX", NULL);
    if (g_mkdtemp(path) == NULL)
        return fail_null(error, "cannot make a directory in \"%s\": %s%s", parent_path,
                         g_strerror(errno),
                         parent ? "" : HINT "Set TMPDIR to a directory that you can write to.");

    /* Not through process.h: the cleanup process is the one child that must outlive us. */
    g_autofree TempDirectory *temp_directory = g_new0(TempDirectory, 1);
    g_auto(GStrv) environment = g_environ_setenv(NULL, "PATH", "/usr/bin:/bin", true);
    if (!g_spawn_async_with_pipes(
            "/", STRV("/bin/sh", "-c", CLEANUP_SCRIPT, "pg_spintune-cleanup", path), environment,
            G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_STDOUT_TO_DEV_NULL | G_SPAWN_STDERR_TO_DEV_NULL,
            prepare_cleanup_process, NULL, &temp_directory->cleanup_process,
            &temp_directory->cleanup_pipe, NULL, NULL, error)) {
        rmdir(path);
        g_prefix_error(error, "cannot start a process: ");
        return NULL;
    }
    temp_directory->path = g_steal_pointer(&path);
    return g_steal_pointer(&temp_directory);
}

char *
temp_directory_join(const TempDirectory *temp_directory, const char *name)
{
    return g_build_filename(temp_directory->path, name, NULL);
}

bool
temp_directory_share(TempDirectory *temp_directory, gid_t group)
{
    if (chown(temp_directory->path, (uid_t) -1, group) != 0 ||
        chmod(temp_directory->path, 0710) != 0)
        return false;
    sharing_add_directory(temp_directory->path);
    return true;
}

void
temp_directory_free(TempDirectory *temp_directory)
{
    sharing_remove_directory(temp_directory->path);
    bool told = write(temp_directory->cleanup_pipe, "\n", 1) == 1;
    close(temp_directory->cleanup_pipe);
    while (told && waitpid(temp_directory->cleanup_process, NULL, 0) < 0 && errno == EINTR)
        continue;
    g_free(temp_directory->path);
    g_free(temp_directory);
}
