#include "probes/os/directories.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "probes/os/files.h"
#include "probes/os/process.h"

/* flock() is polled, so that a signal is noticed and the wait can be shown. */
constexpr int LOCK_POLL_US = 100000;

bool
directory_try_lock(DirectoryLock *lock, const char *path)
{
    lock->descriptor = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    lock->held = lock->descriptor >= 0 && flock(lock->descriptor, LOCK_EX | LOCK_NB) == 0;
    int cause = lock->held ? 0 : errno;
    if (!lock->held && lock->descriptor >= 0)
        close(lock->descriptor);
    errno = cause;
    return lock->held;
}

bool
directory_lock(DirectoryLock *lock, const char *path, Progress *progress, GError **error)
{
    while (process_check_interruption(error)) {
        if (g_mkdir_with_parents(path, 0700) != 0)
            return fail(error, "cannot make \"%s\": %s", path, g_strerror(errno));
        if (directory_try_lock(lock, path)) {
            if (directory_lock_covers(lock, path))
                return true;
            directory_unlock(lock);
        } else if (errno != EWOULDBLOCK && errno != ENOENT) {
            return fail(error, "cannot lock \"%s\": %s", path, g_strerror(errno));
        }
        progress("waiting for another run", -1);
        g_usleep(LOCK_POLL_US);
    }
    return false;
}

bool
directory_lock_covers(const DirectoryLock *lock, const char *path)
{
    struct stat locked, named;
    return fstat(lock->descriptor, &locked) == 0 && stat(path, &named) == 0 &&
           locked.st_dev == named.st_dev && locked.st_ino == named.st_ino;
}

void
directory_unlock(DirectoryLock *lock)
{
    if (lock->held)
        close(lock->descriptor);
    lock->held = false;
}

static int
compare_names(const FTSENT **a, const FTSENT **b)
{
    return strcmp((*a)->fts_name, (*b)->fts_name);
}

FTS *
directory_open_walk(const char *path)
{
    return fts_open(STRV((char *) path), FTS_PHYSICAL | FTS_NOCHDIR, compare_names);
}

char *
directory_scan(const char *path, guint64 *bytes)
{
    g_autoptr(GChecksum) digest = g_checksum_new(G_CHECKSUM_SHA256);
    g_autoptr(FTS) walk = directory_open_walk(path);
    for (const FTSENT *entry; walk && (entry = fts_read(walk));) {
        if (entry->fts_info != FTS_F && entry->fts_info != FTS_SL)
            continue;
        const struct stat *status = entry->fts_statp;
        g_autofree char *line =
            g_strdup_printf("%s %ld %ld.%09ld\n", entry->fts_path, (long) status->st_size,
                            (long) status->st_mtim.tv_sec, status->st_mtim.tv_nsec);
        g_checksum_update(digest, (const guchar *) line, -1);
        if (bytes)
            *bytes += (guint64) status->st_size;
    }
    return g_strdup(g_checksum_get_string(digest));
}

void
directory_remove(const char *path)
{
    g_autoptr(FTS) walk = directory_open_walk(path);
    for (const FTSENT *entry; walk && (entry = fts_read(walk));)
        if (entry->fts_info != FTS_D)
            remove(entry->fts_path);
}
