#include "tuner/inspect/binaries.h"

#include <string.h>
#include <sys/stat.h>

#include "probes/code/excerpt.h"

#define MODULE_MARK "Pg_magic_func"

static bool
is_recorded_file(const Recording *recording, const Mapping *mapping, const char *path,
                 const Elf *elf)
{
    GBytes *recorded = g_hash_table_lookup(recording->build_ids, mapping->path);
    g_autoptr(GBytes) build_id = elf_build_id(elf);
    struct stat status;
    if (recorded && build_id) /* a recording pads a short id */
        return memcmp(g_bytes_get_data(recorded, NULL), g_bytes_get_data(build_id, NULL),
                      MIN(g_bytes_get_size(recorded), g_bytes_get_size(build_id))) == 0;
    return mapping->inode == 0 || (stat(path, &status) == 0 && status.st_ino == mapping->inode);
}

static bool
is_module(const Elf *elf)
{
    for (guint i = 0; i < elf->functions->len; i++)
        if (g_str_equal(g_array_index(elf->functions, Symbol, i).name, MODULE_MARK))
            return true;
    return false;
}

/* A live process keeps a file that an upgrade has replaced, and root may open it there. */
static char *
find_file(const Mapping *mapping, const Target *target)
{
    if (target == NULL || target->root == NULL)
        return g_strdup(mapping->path);
    if (target_is_server_name(mapping->path))
        return g_strdup(target->program);
    if (!g_str_has_suffix(mapping->path, " (deleted)"))
        return g_strconcat(target->root, mapping->path, NULL);
    return g_strdup_printf("/proc/%d/map_files/%" G_GINT64_MODIFIER "x-%" G_GINT64_MODIFIER "x",
                           mapping->pid, mapping->start, mapping->end);
}

InstructionCounts *
binary_open(const Recording *recording, const Mapping *mapping, const Target *target,
            GHashTable *offsets, GError **error)
{
    g_autofree char *path = find_file(mapping, target);
    g_autoptr(Elf) elf = elf_open(path, NULL);
    if (elf && !target_is_server_name(mapping->path) && !is_module(elf))
        return NULL;

    /* An overlay file system records other inodes than it shows, so a live server's are not
     * compared. */
    Mapping compared = *mapping;
    compared.inode = target ? 0 : mapping->inode;
    if (elf == NULL || !elf->linked || !is_recorded_file(recording, &compared, path, elf))
        return fail_null(error, "\"%s\" is %s", mapping->path,
                         elf ? "not the file that was recorded, as after an upgrade"
                             : "gone, or cannot be read");
    return excerpt_read(elf, offsets, error);
}

static const Mapping *
find_server_mapping(const Task *task)
{
    for (guint i = 0; i < task->mappings->len; i++)
        if (target_is_server_name(g_array_index(task->mappings, Mapping, i).path))
            return &g_array_index(task->mappings, Mapping, i);
    return NULL;
}

/* The furthest ancestor that runs the server's program.  A backend is its own if it was recorded
 * alone. */
static const Task *
postmaster_of(const Task *task)
{
    const Task *found = NULL;
    for (int depth = 0; task && depth < TASK_MAX_ANCESTORS; task = task->parent, depth++)
        found = find_server_mapping(task) ? task : found;
    return found;
}

const Mapping *
binary_of_server(const Task *task)
{
    return postmaster_of(task) ? find_server_mapping(postmaster_of(task)) : NULL;
}

/* Where single processes were followed no parents are known, and all share one program at one
 * address. */
static char *
server_key(const Task *task)
{
    const Task *postmaster = postmaster_of(task);
    const Mapping *program = binary_of_server(task);
    return program ? g_strdup_printf("%d %" G_GUINT64_FORMAT " %s",
                                     postmaster->parent ? postmaster->pid : 0, program->start,
                                     program->path)
                   : NULL;
}

static guint64
count_samples(GHashTable *tasks)
{
    guint64 count = 0;
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, tasks);
    for (void *task; g_hash_table_iter_next(&iterator, &task, NULL);)
        count += ((Task *) task)->n_samples;
    return count;
}

GHashTable *
binary_choose_server(const Recording *recording, const Target *target, guint *n_servers)
{
    g_autoptr(GHashTable) servers =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify) g_hash_table_unref);
    GHashTable *chosen = NULL;
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, recording->tasks);
    for (void *task; g_hash_table_iter_next(&iterator, NULL, &task);) {
        g_autofree char *key = server_key(task);
        if (key == NULL)
            continue;
        if (!g_hash_table_contains(servers, key))
            g_hash_table_insert(servers, g_strdup(key), g_hash_table_new(NULL, NULL));
        g_hash_table_add(g_hash_table_lookup(servers, key), task);
        if (target && ((Task *) task)->pid == target->pid)
            chosen = g_hash_table_lookup(servers, key);
    }
    *n_servers = g_hash_table_size(servers);
    g_hash_table_iter_init(&iterator, servers);
    for (void *tasks; !target && g_hash_table_iter_next(&iterator, NULL, &tasks);)
        if (chosen == NULL || count_samples(tasks) > count_samples(chosen))
            chosen = tasks;
    return chosen ? g_hash_table_ref(chosen) : NULL;
}
