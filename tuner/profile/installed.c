/*
 * installed.c - the profile of an installed server.
 */
#include "probes/code/elf_file.h"
#include "probes/os/files.h"
#include "tuner/profile/profile.h"

char *
profile_id_of_server(const char *program)
{
    g_autoptr(Elf) server = elf_open(program, NULL);
    return server ? elf_find_mark(server, PROFILE_MARK, PROFILE_ID_DIGITS) : NULL;
}

/* A later build may have replaced the server, and left the directory. */
char *
profile_find_in_prefix(const char *prefix, GError **error)
{
    g_autofree char *program = g_build_filename(prefix, "bin", "postgres", NULL);
    g_autofree char *directory = g_build_filename(prefix, PROFILE_IN_PREFIX, NULL);
    g_autofree char *id = profile_id_of_server(program);
    if (id == NULL)
        return fail_null(error, "the server in \"%s\" was not built from a profile", prefix);
    bool is_kept = file_exists(directory, PROFILE_JSON);
    g_autoptr(Profile) kept = is_kept ? profile_read_json(directory, error) : NULL;
    if (is_kept && kept == NULL)
        return NULL;
    if (kept == NULL || !g_str_equal(kept->id, id))
        return fail_null(error,
                         "the server in \"%s\" has profile %s, which is not kept there" HINT
                         "Check that profile's own directory, or copy it to \"%s\".",
                         prefix, id, directory);
    return g_steal_pointer(&directory);
}
