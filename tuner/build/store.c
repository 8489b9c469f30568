#include "tuner/build/store.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "probes/os/clock.h"
#include "probes/os/files.h"
#include "probes/os/paths.h"
#include "probes/os/process.h"

#define ARCHIVE_SUFFIX ".tar"
#define WORKSPACE_SUFFIX ".build"
#define CHECKSUM_FILE "seal"          /* the tree's name and its scan */
#define LAST_MEMBER "pg_spintune-end" /* as tar does not always notice an archive cut short */
constexpr int TAR_TIMEOUT_S = 600;

/* File times advance in ticks, of up to two seconds on the coarsest file systems. */
constexpr double LONGEST_TICK_S = 2.5;
constexpr int TICK_POLL_US = 10000;

/* About what removing a build directory takes. */
constexpr double DELETION_S = 1.5;

char *
store_default_root(void)
{
    g_autofree char *root = g_build_filename(g_get_user_cache_dir(), "pg_spintune", NULL);
    return path_make_absolute(root);
}

static bool
is_generated(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && status.st_uid == geteuid();
}

/* Under sudo the home may be another user's, who must not choose what root builds and runs. */
static bool
lies_in_other_home(const char *root)
{
    return path_is_within(root, g_get_home_dir()) && !is_generated(g_get_home_dir());
}

bool
store_prepare(const char *root)
{
    struct statvfs disk;
    return path_suits_make(root) && !lies_in_other_home(root) &&
           g_mkdir_with_parents(root, 0700) == 0 && is_generated(root) && chmod(root, 0700) == 0 &&
           statvfs(root, &disk) == 0 && !(disk.f_flag & ST_NOEXEC);
}

static void
touch_file(const char *path)
{
    utimensat(AT_FDCWD, path, NULL, 0);
}

static bool
run_tar(char *const *arguments, GError **error)
{
    g_auto(GStrv) argv = strv_concat(STRV("tar"), arguments);
    return process_run(&(ProcessSpec){ .argv = argv, .timeout_s = TAR_TIMEOUT_S }, error);
}

bool
store_has_archive(const char *root, const char *name)
{
    g_autofree char *archive = g_strconcat(name, ARCHIVE_SUFFIX, NULL);
    return file_exists(root, archive);
}

bool
store_has_workspace(const char *root, const char *name)
{
    g_autofree char *checksum = g_strconcat(name, WORKSPACE_SUFFIX "/" CHECKSUM_FILE, NULL);
    return file_exists(root, checksum);
}

bool
store_unpack(const char *root, const char *name, const char *directory, GError **error)
{
    g_autofree char *path = g_strconcat(root, "/", name, ARCHIVE_SUFFIX, NULL);
    if (!g_file_test(path, G_FILE_TEST_EXISTS) || !file_make_directory(directory, error))
        return false;
    touch_file(path);
    g_autoptr(GError) cause = NULL, damage = NULL;
    if (run_tar(STRV("-xpf", path, "--no-same-owner", "-C", (char *) directory), &cause)) {
        g_autofree char *last = g_build_filename(directory, LAST_MEMBER, NULL);
        if (unlink(last) == 0)
            return true;
    }

    /* A full TMPDIR is no reason to throw a server away. */
    if (cause == NULL ||
        (!run_tar(STRV("-tf", path), &damage) && error_is(damage, ERROR_EXIT_STATUS)))
        unlink(path);
    else
        g_propagate_error(error, g_steal_pointer(&cause));
    return false;
}

static bool
flush_file(const char *path)
{
    int file = open(path, O_RDONLY | O_CLOEXEC);
    bool flushed = file >= 0 && fsync(file) == 0;
    if (file >= 0)
        close(file);
    return flushed;
}

bool
store_pack(const Workspace *workspace, const char *name, const char *directory, char *const *paths,
           GError **error)
{
    /* By the tree's own name, the draft cannot land in a workspace that has replaced ours. */
    g_autofree char *draft = g_build_filename(workspace->tree, "pg_spintune-draft", NULL);
    g_autofree char *root = g_path_get_dirname(workspace->path);
    g_autofree char *path = g_strconcat(root, "/", name, ARCHIVE_SUFFIX, NULL);
    g_auto(GStrv) arguments = strv_concat(STRV("-cf", draft, "-C", (char *) directory), paths);
    strv_extend(&arguments, STRV("-C", workspace->tree, LAST_MEMBER));
    return file_write(workspace->tree, LAST_MEMBER, "", error) && run_tar(arguments, error) &&
           ((flush_file(draft) && rename(draft, path) == 0) ||
            fail(error, "cannot write \"%s\": %s", path, g_strerror(errno)));
}

bool
workspace_lock(Workspace *workspace, const char *root, const char *name, Progress *progress,
               GError **error)
{
    workspace->path = g_strconcat(root, "/", name, WORKSPACE_SUFFIX, NULL);
    return directory_lock(&workspace->lock, workspace->path, progress, error);
}

static gint64
modified_ns(const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return 0;
    return status.st_mtim.tv_sec * G_GINT64_CONSTANT(1000000000) + status.st_mtim.tv_nsec;
}

/* make goes by times, so a tree is of no use while the clock is at or behind its last build. */
static bool
clock_passes(const char *directory, const char *checksum)
{
    for (double deadline_s = clock_now_s() + LONGEST_TICK_S; clock_now_s() < deadline_s;
         g_usleep(TICK_POLL_US)) {
        touch_file(directory);
        if (modified_ns(directory) > modified_ns(checksum))
            return true;
    }
    return false;
}

static char *
checksummed_tree(const char *directory, const char *checksum)
{
    g_autofree char *text = file_read_value(directory, CHECKSUM_FILE);
    g_auto(GStrv) strv = strv_split(text);
    if (strv_count(strv) != 2)
        return NULL;
    g_autofree char *tree = g_build_filename(directory, strv[0], NULL);
    g_autofree char *scan = directory_scan(tree, NULL);
    return g_str_equal(scan, strv[1]) && clock_passes(directory, checksum) ? g_steal_pointer(&tree)
                                                                           : NULL;
}

bool
workspace_begin(Workspace *workspace, GError **error)
{
    g_autofree char *checksum = g_build_filename(workspace->path, CHECKSUM_FILE, NULL);
    workspace->tree = checksummed_tree(workspace->path, checksum);
    workspace->fresh = workspace->tree == NULL;
    unlink(checksum);
    if (!workspace->fresh)
        return true;

    g_autoptr(GDir) listing = g_dir_open(workspace->path, 0, NULL);
    for (const char *name; listing && (name = g_dir_read_name(listing));) {
        g_autofree char *stale = g_build_filename(workspace->path, name, NULL);
        directory_remove(stale);
    }
    workspace->tree = g_build_filename(workspace->path, "tree-XXXXXX", NULL);
    return g_mkdtemp(workspace->tree) ||
           fail(error, "cannot make a directory in \"%s\": %s", workspace->path, g_strerror(errno));
}

bool
workspace_record_checksum(const Workspace *workspace, GError **error)
{
    g_autofree char *name = g_path_get_basename(workspace->tree);
    g_autofree char *scan = directory_scan(workspace->tree, NULL);
    g_autofree char *text = g_strdup_printf("%s %s\n", name, scan);
    return !directory_lock_covers(&workspace->lock, workspace->path) ||
           file_write(workspace->path, CHECKSUM_FILE, text, error);
}

bool
workspace_is_being_deleted(const Workspace *workspace)
{
    for (double deadline_s = clock_now_s() + DELETION_S; clock_now_s() < deadline_s;
         g_usleep(TICK_POLL_US))
        if (!directory_lock_covers(&workspace->lock, workspace->path))
            return true;
    return false;
}

void
workspace_clear(Workspace *workspace)
{
    if (workspace->lock.held && directory_lock_covers(&workspace->lock, workspace->path) &&
        !file_exists(workspace->path, CHECKSUM_FILE))
        directory_remove(workspace->path);
    directory_unlock(&workspace->lock);
    g_free(workspace->path);
    g_free(workspace->tree);
    *workspace = (Workspace){};
}

static int
compare_newest_first(const void *a, const void *b)
{
    gint64 first = modified_ns(*(char *const *) a), second = modified_ns(*(char *const *) b);
    return (first < second) - (first > second);
}

void
store_trim(const char *root)
{
    g_autoptr(GPtrArray) entries = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GDir) listing = g_dir_open(root, 0, NULL);
    for (const char *name; listing && (name = g_dir_read_name(listing));)
        if (g_str_has_suffix(name, ARCHIVE_SUFFIX) || g_str_has_suffix(name, WORKSPACE_SUFFIX))
            g_ptr_array_add(entries, g_build_filename(root, name, NULL));
    g_ptr_array_sort(entries, compare_newest_first);

    guint64 kept_bytes = 0;
    for (guint i = 0; i < entries->len; i++) {
        const char *path = entries->pdata[i];
        bool is_workspace = g_str_has_suffix(path, WORKSPACE_SUFFIX);
        g_auto(DirectoryLock) lock = {};
        bool in_use = is_workspace && !directory_try_lock(&lock, path);
        bool abandoned = lock.held && !file_exists(path, CHECKSUM_FILE);
        if (!abandoned)
            g_free(directory_scan(path, &kept_bytes));
        if (abandoned || (!in_use && kept_bytes > STORE_LIMIT_BYTES))
            directory_remove(path);
    }
}
