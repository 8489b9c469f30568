#include "tuner/server/snapshot.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "probes/os/directories.h"
#include "probes/os/files.h"
#include "probes/os/process.h"

/* PostgreSQL's default page: the unit in which a file is compared and rewritten. */
constexpr size_t BLOCK_BYTES = 8192;

/* Two buffers of this size stay in a core's own cache. */
constexpr size_t BUFFER_BYTES = 16 * BLOCK_BYTES;

/* A thread's share at a time, so that one 1 GB segment is spread over the CPUs. */
constexpr off_t JOB_BYTES = 32 * MEGABYTE;

/* More threads than this only wait for memory or for the disk. */
constexpr guint MAX_THREADS = 8;

#define WAL_DIRECTORY "/pg_wal/"
constexpr size_t WAL_NAME_LENGTH = 24;

typedef struct {
    char *name; /* below the data directory, with a leading "/"; "" is the directory itself */
    mode_t type;
    off_t size;

    /* The modification time of a restored copy.  It is long past and differs for each entry, so
       neither a write nor a rename can pass for an unchanged file. */
    time_t stamp;
} Entry;

struct Snapshot {
    char *directory;
    GPtrArray *entries; /* each directory before its contents */
    GHashTable *entries_by_name;
};

static void
entry_free(void *entry)
{
    g_free(((Entry *) entry)->name);
    g_free(entry);
}

static bool
is_wal_segment(const char *name)
{
    return g_str_has_prefix(name, WAL_DIRECTORY) &&
           strlen(name) == strlen(WAL_DIRECTORY) + WAL_NAME_LENGTH;
}

Snapshot *
snapshot_take(const char *data_directory, const char *directory, const char *wal_file,
              GError **error)
{
    if (rename(data_directory, directory) != 0)
        return fail_null(error, "cannot rename \"%s\": %s", data_directory, g_strerror(errno));
    Snapshot *snapshot = g_rc_box_new(Snapshot);
    *snapshot = (Snapshot){ g_strdup(directory), g_ptr_array_new_with_free_func(entry_free),
                            g_hash_table_new(g_str_hash, g_str_equal) };
    g_autoptr(FTS) walk = directory_open_walk(directory);
    int later_segment_count = 0; /* the shutdown checkpoint may be in the first of them */
    for (const FTSENT *file; (file = fts_read(walk));) {
        const char *name = file->fts_path + strlen(directory);
        if (is_wal_segment(name) && strcmp(file->fts_name, wal_file) > 0 &&
            ++later_segment_count > 1) {
            unlink(file->fts_path);
        } else if (file->fts_info == FTS_D || file->fts_info == FTS_F || file->fts_info == FTS_SL) {
            Entry *entry = g_new(Entry, 1);
            *entry = (Entry){ g_strdup(name), file->fts_statp->st_mode & S_IFMT,
                              file->fts_statp->st_size, snapshot->entries->len + 1 };
            g_ptr_array_add(snapshot->entries, entry);
            g_hash_table_insert(snapshot->entries_by_name, entry->name, entry);
        }
    }
    return snapshot;
}

/*
 * Removes what the snapshot lacks, and returns the set of entries that need no work.  Later WAL
 * segments stay: the server overwrites them, where it would otherwise stall to create them.
 */
static GHashTable *
prune_data_directory(const Snapshot *snapshot, const char *data_directory)
{
    GHashTable *unchanged = g_hash_table_new(NULL, NULL);
    g_autoptr(FTS) walk = directory_open_walk(data_directory);
    for (FTSENT *file; (file = fts_read(walk));) {
        if (file->fts_info == FTS_DP || file->fts_info == FTS_NS)
            continue;
        const char *name = file->fts_path + strlen(data_directory);
        const struct stat *status = file->fts_statp;
        Entry *entry = g_hash_table_lookup(snapshot->entries_by_name, name);
        if (entry && entry->type == (status->st_mode & S_IFMT) && entry->type != S_IFLNK) {
            if (entry->type == S_IFDIR ||
                (status->st_mtime == entry->stamp && status->st_size == entry->size))
                g_hash_table_add(unchanged, entry);
        } else if (!is_wal_segment(name) || file->fts_info != FTS_F) {
            fts_set(walk, file, FTS_SKIP);
            directory_remove(file->fts_path);
        }
    }
    return unchanged;
}

typedef struct {
    const char *source_directory, *target_directory;
    int error_number; /* of any job that failed; atomic */
} Restore;

typedef struct {
    const Entry *entry;
    off_t offset;
} Job;

static bool
sync_buffer(int source, int target, off_t offset, size_t length, char *expected, char *actual)
{
    errno = EIO; /* for a short read */
    if (pread(source, expected, length, offset) != (ssize_t) length)
        return false;
    ssize_t actual_length = pread(target, actual, length, offset);
    for (size_t start = 0, end = 0; start < length; start = end + BLOCK_BYTES) {
        for (end = start; end < length; end += BLOCK_BYTES) {
            size_t size = MIN(BLOCK_BYTES, length - end);
            if ((ssize_t) (end + size) <= actual_length &&
                memcmp(expected + end, actual + end, size) == 0)
                break;
        }
        size_t size = MIN(end, length) - start;
        errno = ENOSPC; /* for a short write */
        if (size > 0 &&
            pwrite(target, expected + start, size, offset + (off_t) start) != (ssize_t) size)
            return false;
    }
    return true;
}

static void
run_job(void *job_data, void *restore_data)
{
    g_autofree Job *job = job_data;
    Restore *restore = restore_data;
    if (process_interruption() || g_atomic_int_get(&restore->error_number))
        return;
    g_autofree char *source_path = g_strconcat(restore->source_directory, job->entry->name, NULL);
    g_autofree char *target_path = g_strconcat(restore->target_directory, job->entry->name, NULL);
    g_autofree char *expected = g_malloc(BUFFER_BYTES), *actual = g_malloc(BUFFER_BYTES);
    int source = open(source_path, O_RDONLY | O_CLOEXEC);
    int target = open(target_path, O_RDWR | O_CLOEXEC);
    off_t end = MIN(job->offset + JOB_BYTES, job->entry->size);
    bool done = source >= 0 && target >= 0;
    for (off_t offset = job->offset; done && offset < end; offset += (off_t) BUFFER_BYTES)
        done = sync_buffer(source, target, offset, MIN(BUFFER_BYTES, (size_t) (end - offset)),
                           expected, actual);
    if (!done)
        g_atomic_int_set(&restore->error_number, errno);
    close(source);
    close(target);
}

/* Creates the entry if it is missing.  A file gets its length here, and its content from jobs. */
static bool
create_entry(const Restore *restore, const Entry *entry, const struct passwd *owner)
{
    g_autofree char *path = g_strconcat(restore->target_directory, entry->name, NULL);
    bool done;
    if (entry->type == S_IFDIR) {
        done = mkdir(path, 0700) == 0;
    } else if (entry->type == S_IFLNK) {
        g_autofree char *source = g_strconcat(restore->source_directory, entry->name, NULL);
        g_autofree char *link_target = g_file_read_link(source, NULL);
        done = link_target && symlink(link_target, path) == 0;
    } else {
        struct stat status;
        done = (mknod(path, S_IFREG | 0600, 0) == 0 || errno == EEXIST) &&
               stat(path, &status) == 0 &&
               (status.st_size <= entry->size || truncate(path, entry->size) == 0);
    }
    return done && (owner == NULL || lchown(path, owner->pw_uid, owner->pw_gid) == 0);
}

static void
queue_jobs(GThreadPool *pool, const Entry *entry)
{
    for (off_t offset = 0; entry->type == S_IFREG && offset < entry->size; offset += JOB_BYTES)
        g_thread_pool_push(pool, g_memdup2(&(Job){ entry, offset }, sizeof(Job)), NULL);
}

bool
snapshot_restore(const Snapshot *snapshot, const char *data_directory, const struct passwd *owner,
                 GError **error)
{
    g_autoptr(GHashTable) unchanged = prune_data_directory(snapshot, data_directory);
    g_autoptr(GPtrArray) changed = g_ptr_array_new();
    Restore restore = { snapshot->directory, data_directory };
    GThreadPool *pool = g_thread_pool_new(
        run_job, &restore, (int) MIN(g_get_num_processors(), MAX_THREADS), true, error);
    if (error && *error) {
        g_thread_pool_free(pool, true, true);
        return false;
    }
    for (guint i = 0; i < snapshot->entries->len && !g_atomic_int_get(&restore.error_number); i++) {
        Entry *entry = snapshot->entries->pdata[i];
        if (g_hash_table_contains(unchanged, entry))
            continue;
        if (!create_entry(&restore, entry, owner))
            g_atomic_int_set(&restore.error_number, errno);
        queue_jobs(pool, entry);
        g_ptr_array_add(changed, entry);
    }
    g_thread_pool_free(pool, false, true);
    if (!process_check_interruption(error))
        return false;
    for (guint i = 0; i < changed->len && restore.error_number == 0; i++) {
        const Entry *entry = changed->pdata[i];
        g_autofree char *path = g_strconcat(data_directory, entry->name, NULL);
        struct timespec times[] = { { .tv_nsec = UTIME_OMIT }, { .tv_sec = entry->stamp } };
        if (utimensat(AT_FDCWD, path, times, AT_SYMLINK_NOFOLLOW) != 0)
            restore.error_number = errno;
    }
    return restore.error_number == 0 || fail(error, "%s", g_strerror(restore.error_number));
}

Snapshot *
snapshot_ref(Snapshot *snapshot)
{
    return g_rc_box_acquire(snapshot);
}

static void
snapshot_clear(void *data)
{
    Snapshot *snapshot = data;
    g_free(snapshot->directory);
    g_hash_table_unref(snapshot->entries_by_name);
    g_ptr_array_unref(snapshot->entries);
}

void
snapshot_unref(Snapshot *snapshot)
{
    g_rc_box_release_full(snapshot, snapshot_clear);
}
