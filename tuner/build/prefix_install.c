/*
 * prefix_install.c - replace a prefix's files: all of them, or none.
 *
 * Any directory of a prefix may be a link or a mount point, and a rename cannot
 * cross file systems.  So the new files wait in a hidden directory on each one.
 */
#include <errno.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "probes/os/directories.h"
#include "probes/os/files.h"
#include "probes/os/process.h"
#include "probes/os/temp_directory.h"
#include "tuner/build/prefix.h"

constexpr int COPY_TIMEOUT_S = 3600;

/* Of a file, or of a whole directory that is new. */
typedef struct {
    char *copy, *target;
    char *backup; /* beside the copy; NULL if there is nothing to replace */
} Move;

typedef struct {
    GArray *moves;
    GPtrArray *scratches;
    guint directory_count;
} Plan;

static void
move_clear(void *data)
{
    Move *move = data;
    g_free(move->copy);
    g_free(move->target);
    g_free(move->backup);
}

/* Two mounts of one file system look alike to stat().  rename() checks them before the name. */
static bool
can_rename_between(const char *directory, const char *other)
{
    struct stat first, second;
    g_autofree char *from = g_build_filename(directory, ".pg_spintune-absent", NULL);
    g_autofree char *to = g_build_filename(other, ".pg_spintune-absent", NULL);
    return stat(directory, &first) == 0 && stat(other, &second) == 0 &&
           first.st_dev == second.st_dev && rename(from, to) != 0 && errno == ENOENT;
}

/* A new hidden directory, from which files can be renamed into `target`. */
static char *
make_waiting_directory(Plan *plan, const char *target, GError **error)
{
    TempDirectory *temp_directory = NULL;
    for (guint i = 0; temp_directory == NULL && i < plan->scratches->len; i++)
        if (can_rename_between(((TempDirectory *) plan->scratches->pdata[i])->path, target))
            temp_directory = plan->scratches->pdata[i];
    if (temp_directory == NULL) {
        if ((temp_directory = temp_directory_new(target, error)) == NULL)
            return NULL;
        g_ptr_array_add(plan->scratches, temp_directory);
    }
    g_autofree char *directory =
        g_strdup_printf("%s/%u", temp_directory->path, plan->directory_count++);
    return file_make_directory(directory, error) ? g_steal_pointer(&directory) : NULL;
}

static bool
copy_into(const char *directory, char *const *sources, GError **error)
{
    g_auto(GStrv) argv =
        strv_concat(STRV("cp", "-R", "--preserve=links", "-t", (char *) directory), sources);
    return sources == NULL ||
           process_run(&(ProcessSpec){ .argv = argv, .timeout_s = COPY_TIMEOUT_S }, error);
}

/* `to` is a directory that exists. */
static bool
plan_directory(Plan *plan, const char *from, const char *to, GError **error)
{
    if (access(to, W_OK) != 0)
        return fail(error, "cannot write in \"%s\": %s", to, g_strerror(errno));
    g_autofree char *waiting = make_waiting_directory(plan, to, error);
    g_autoptr(GDir) listing = waiting ? g_dir_open(from, 0, error) : NULL;
    g_auto(GStrv) sources = NULL;
    for (const char *name; listing && (name = g_dir_read_name(listing));) {
        g_autofree char *source = g_build_filename(from, name, NULL);
        g_autofree char *target = g_build_filename(to, name, NULL);
        struct stat status;
        bool from_directory = lstat(source, &status) == 0 && S_ISDIR(status.st_mode);
        bool exists = lstat(target, &status) == 0;
        if (exists &&
            (from_directory ? !g_file_test(target, G_FILE_TEST_IS_DIR) : S_ISDIR(status.st_mode)))
            return fail(error, "\"%s\" is in the way", target);
        if (exists && from_directory) {
            if (!plan_directory(plan, source, target, error))
                return false;
            continue;
        }
        Move move = { g_build_filename(waiting, name, NULL), g_steal_pointer(&target),
                      exists ? g_strdup_printf("%s-old-%u", waiting, plan->moves->len) : NULL };
        g_array_append_val(plan->moves, move);
        strv_add(&sources, source);
    }
    return listing && copy_into(waiting, sources, error);
}

static bool
plan_new_prefix(Plan *plan, const char *staged, const char *prefix, GError **error)
{
    g_autofree char *nearest = prefix_nearest_directory(prefix);
    g_autofree char *waiting = make_waiting_directory(plan, nearest, error);
    if (waiting == NULL || !copy_into(waiting, STRV((char *) staged), error))
        return false;
    g_autofree char *name = g_path_get_basename(staged), *parent = g_path_get_dirname(prefix);
    Move move = { g_build_filename(waiting, name, NULL), g_strdup(prefix) };
    g_array_append_val(plan->moves, move);
    return file_make_directory(parent, error);
}

/* A second link keeps the old file in place until the new one takes its name. */
static bool
make_move(const Move *move)
{
    struct stat old, fresh;
    if (move->backup && lstat(move->target, &old) == 0 && lstat(move->copy, &fresh) == 0 &&
        S_ISREG(old.st_mode) && S_ISREG(fresh.st_mode)) {
        mode_t mode = old.st_mode & 0777;
        chmod(move->copy, fresh.st_mode & S_IXUSR ? mode | (mode & 0444) >> 2 : mode);
    }
    return (move->backup == NULL || link(move->target, move->backup) == 0 ||
            rename(move->target, move->backup) == 0) &&
           rename(move->copy, move->target) == 0;
}

static bool
make_moves(const GArray *moves, GError **error)
{
    for (guint i = 0; i < moves->len; i++) {
        const Move *move = &g_array_index(moves, Move, i);
        if (make_move(move))
            continue;
        fail(error, "cannot write \"%s\": %s", move->target, g_strerror(errno));
        if (move->backup)
            rename(move->backup, move->target);
        for (guint done = i; done-- > 0;) {
            move = &g_array_index(moves, Move, done);
            if (move->backup ? rename(move->backup, move->target) != 0
                             : rename(move->target, move->copy) != 0)
                error_append(error, DETAIL "\"%s\" could not be put back.", move->target);
        }
        return false;
    }
    return true;
}

bool
prefix_install(const char *staged, const char *prefix, Progress *progress, GError **error)
{
    /* Two builds take turns.  One that cannot lock the directory is no worse off for going on. */
    g_autofree char *nearest = prefix_nearest_directory(prefix);
    g_auto(DirectoryLock) lock = {};
    (void) directory_lock(&lock, nearest, progress, NULL);

    g_autoptr(GPtrArray) scratches =
        g_ptr_array_new_with_free_func((GDestroyNotify) temp_directory_free);
    g_autoptr(GArray) moves = g_array_new(false, false, sizeof(Move));
    g_array_set_clear_func(moves, move_clear);
    Plan plan = { moves, scratches };
    bool planned = g_file_test(prefix, G_FILE_TEST_EXISTS)
                       ? plan_directory(&plan, staged, prefix, error)
                       : plan_new_prefix(&plan, staged, prefix, error);
    return planned && process_check_interruption(error) && make_moves(moves, error);
}
