#include "tuner/build/source.h"

#include <errno.h>
#include <fts.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "probes/os/files.h"
#include "probes/os/paths.h"
#include "tuner/build/store.h"
#include "tuner/source/tree.h"

/* A directory at the top of the tree that holds one of these is not source. */
static char *const foreign_marks[] = { "build.ninja",  "config.status", "PG_VERSION",
                                       "profile.json", "bin/postgres",  NULL };

bool
source_is_tarball(const char *source)
{
    return g_file_test(source, G_FILE_TEST_IS_REGULAR);
}

static bool
is_same_directory(const char *real, const char *other)
{
    g_autofree char *real_other = realpath(other, NULL);
    return g_strcmp0(real, real_other) == 0;
}

static bool
is_left_out(const FTSENT *entry, const char *top)
{
    const char *name = entry->fts_name;
    if (g_str_equal(name, ".git") || g_str_has_prefix(name, "pg_spintune-") ||
        g_str_has_prefix(name, ".pg_spintune-"))
        return true;
    if (entry->fts_info != FTS_D)
        return false;
    strv_foreach (mark, entry->fts_level == 1 ? foreign_marks : NULL)
        if (file_exists(entry->fts_path, *mark))
            return true;

    g_autofree char *real = realpath(entry->fts_path, NULL);
    g_autofree char *cache = store_default_root();
    return real == NULL || path_is_within(top, real) || is_same_directory(real, g_get_tmp_dir()) ||
           is_same_directory(real, cache);
}

static int
compare_names(const FTSENT **a, const FTSENT **b)
{
    return strcmp((*a)->fts_name, (*b)->fts_name);
}

static bool
is_unreadable(const FTSENT *entry)
{
    bool broken_link = entry->fts_errno == ELOOP || entry->fts_errno == ENOTDIR ||
                       g_file_test(entry->fts_path, G_FILE_TEST_IS_SYMLINK);
    return entry->fts_info == FTS_DNR || entry->fts_info == FTS_ERR ||
           (entry->fts_info == FTS_NS && !broken_link);
}

/* Relative paths in a fixed order.  Those of directories end in a slash. */
static GPtrArray *
list_tree(const char *source, GError **error)
{
    g_autofree char *top = realpath(source, NULL);
    g_autoptr(FTS) walk = top ? fts_open(STRV(top), FTS_LOGICAL, compare_names) : NULL;
    if (walk == NULL)
        return fail_null(error, "cannot read \"%s\": %s", source, g_strerror(errno));
    g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
    for (FTSENT *entry; (entry = fts_read(walk));) {
        if (is_unreadable(entry))
            return fail_null(error, "cannot read \"%s\": %s", entry->fts_path,
                             g_strerror(entry->fts_errno));
        if (entry->fts_level == 0 || (entry->fts_info != FTS_D && entry->fts_info != FTS_F))
            continue;
        if (is_left_out(entry, top))
            fts_set(walk, entry, FTS_SKIP);
        else
            g_ptr_array_add(paths, g_strconcat(entry->fts_path + strlen(top) + 1,
                                               entry->fts_info == FTS_D ? "/" : "", NULL));
    }
    return g_steal_pointer(&paths);
}

static bool
copy_tree(const Builder *builder, const char *source, const char *copy, GError **error)
{
    g_autoptr(GPtrArray) paths = list_tree(source, error);
    g_autoptr(GString) files = g_string_new(NULL);
    for (guint i = 0; paths && i < paths->len; i++) {
        const char *path = paths->pdata[i];
        g_autofree char *target = g_build_filename(copy, path, NULL);
        if (!g_str_has_suffix(path, "/"))
            g_string_append_len(files, path, (gssize) strlen(path) + 1);
        else if (!file_make_directory(target, error))
            return false;
    }

    /* Times are kept, or make would generate again what a release ships generated. */
    g_autofree char *list = temp_directory_join(builder->temp_directory, "source-files");
    Builder in_source = *builder;
    in_source.directory = (char *) source;
    return paths && g_file_set_contents(list, files->str, (gssize) files->len, error) &&
           builder_run(&in_source,
                       STRV("xargs", "-0", "-a", list, "cp", "-L", "--parents",
                            "--preserve=timestamps", "-t", (char *) copy, "--"),
                       error);
}

static bool
set_modes(const Builder *builder, const char *copy, GError **error)
{
    return builder_run(builder, STRV("chmod", "-R", "u+w,a+rX,go-w", (char *) copy), error);
}

bool
source_copy_directory(const Builder *builder, const char *source, const char *copy, GError **error)
{
    return file_make_directory(copy, error) && copy_tree(builder, source, copy, error) &&
           set_modes(builder, copy, error);
}

static bool
unpack_tarball(const Builder *builder, const char *tarball, const char *copy, GError **error)
{
    return file_make_directory(copy, error) &&
           builder_run(builder,
                       STRV("tar", "-xf", (char *) tarball, "-C", (char *) copy,
                            "--strip-components=1", "--no-same-owner"),
                       error) &&
           set_modes(builder, copy, error);
}

bool
source_copy(const Builder *builder, const char *source, const char *copy, GError **error)
{
    g_autofree char *absolute = path_make_absolute(source);
    return (source_is_tarball(absolute) ? unpack_tarball : source_copy_directory)(builder, absolute,
                                                                                  copy, error) &&
           (!file_exists(copy, "GNUmakefile") ||
            builder_run(builder, STRV("make", "-C", (char *) copy, "distclean"), error));
}

static bool
digest_file(GChecksum *digest, const char *path, const char *name, GError **error)
{
    g_autoptr(FILE) file = fopen(path, "re");
    guchar block[65536];
    size_t size = 0;
    for (size_t length; file && (length = fread(block, 1, sizeof block, file)) > 0; size += length)
        g_checksum_update(digest, block, (gssize) length);
    if (file == NULL || ferror(file))
        return fail(error, "cannot read \"%s\": %s", path, g_strerror(errno));
    g_autofree char *label = g_strdup_printf("\n%s %zu %d\n", name, size, access(path, X_OK));
    g_checksum_update(digest, (const guchar *) label, -1);
    return process_check_interruption(error);
}

char *
source_digest(const char *source, GError **error)
{
    g_autoptr(GChecksum) digest = g_checksum_new(G_CHECKSUM_SHA256);
    if (source_is_tarball(source))
        return digest_file(digest, source, "", error) ? g_strdup(g_checksum_get_string(digest))
                                                      : NULL;
    g_autoptr(GPtrArray) paths = list_tree(source, error);
    for (guint i = 0; paths && i < paths->len; i++) {
        const char *name = paths->pdata[i];
        g_autofree char *path = g_build_filename(source, name, NULL);
        if (!g_str_has_suffix(name, "/") && !strv_contains(tree_list_paths(), name) &&
            !digest_file(digest, path, name, error))
            return NULL;
    }
    return paths ? g_strdup(g_checksum_get_string(digest)) : NULL;
}
