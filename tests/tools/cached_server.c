/*
 * cached_server.c - ask the cache of builds for servers, and run a command beside each.
 *
 *   cached_server SOURCE COMMAND VARIANT... [-- ARGUMENT...]
 *
 * A variant is "stock", "header=TEXT", "before=TEXT" or "after=TEXT".  The shell command runs as
 * the server's user, in its bin directory, with its headers' directory as $1.  CC, CFLAGS and
 * RUNNER come from the environment.
 */
#include <stdio.h>
#include <string.h>

#include "tuner/build/cache.h"
#include "tuner/cli/cli.h"

constexpr int COMMAND_TIMEOUT_S = 600;
constexpr int JOBS = 2;

static const char *
value_of(const char *word, const char *prefix)
{
    return g_str_has_prefix(word, prefix) ? word + strlen(prefix) : NULL;
}

/* A header with only an LWLock spin leaves s_lock.h alone, which saves most of a build. */
static HookSet
select_hooks(const char *header)
{
    if (!strstr(header, "PG_SPINTUNE_LWLOCK_SPIN"))
        return SPINLOCK_HOOKS;
    return LWLOCK_HOOKS | (strstr(header, "#define PG_SPINTUNE_TUNED") ? SPINLOCK_HOOKS : 0);
}

static bool
try_variant(ServerCache *cache, const char *word, char *command, GError **error)
{
    g_autofree char *name = g_strndup(word, strcspn(word, "="));
    ServerVariant variant = { name, value_of(word, "header="), value_of(word, "before="),
                              value_of(word, "after=") };
    variant.hooks = variant.header ? select_hooks(variant.header) : 0;
    g_autoptr(TempDirectory) temp_directory = installation_new_temp_directory(error);
    g_autofree char *directory =
        temp_directory ? temp_directory_join(temp_directory, "server") : NULL;
    g_autofree char *home = temp_directory ? temp_directory_join(temp_directory, "home") : NULL;
    g_autoptr(Installation) server =
        directory ? server_cache_install(cache, &variant, directory, error) : NULL;
    if (server == NULL || !installation_make_directory(server, home, error))
        return false;
    ProcessSpec spec = { .argv = STRV("/bin/sh", "-ec", command, "sh", server->includedir_server),
                         .directory = server->bindir,
                         .timeout_s = COMMAND_TIMEOUT_S };
    g_autofree char *output = installation_run(server, spec, error);
    return output && fputs(output, stdout) >= 0 && fflush(stdout) == 0;
}

static bool
run_variants(char **arguments, GError **error)
{
    char **passed_on = arguments;
    while (*passed_on && !g_str_equal(*passed_on, "--"))
        passed_on++;
    if (*passed_on)
        *passed_on++ = NULL;

    g_auto(GStrv) runner = strv_split(g_getenv("RUNNER"));
    g_auto(GStrv) cflags = strv_split(g_getenv("CFLAGS"));
    g_autoptr(Compiler) compiler =
        compiler_open(compiler_default_command(), *runner ? runner : NULL, error);
    CacheRequest request = { arguments[0], compiler, cflags, passed_on, JOBS, cli_progress };
    g_autoptr(ServerCache) cache = compiler ? server_cache_open(&request, error) : NULL;
    if (cache == NULL)
        return false;
    const char *version = server_cache_tree(cache)->version;
    fprintf(stderr, "release %s\n", version ? version : "unknown");
    strv_foreach (word, arguments + 2)
        if (!try_variant(cache, *word, arguments[1], error))
            return false;
    return true;
}

int
main(int argc, char **argv)
{
    g_autoptr(GError) error = NULL;
    process_catch_interruptions();
    if (argc > 2 && run_variants(argv + 1, &error))
        return 0;
    fprintf(stderr, "pg_spintune: error: %s\n", error ? error->message : "too few arguments");
    return 1;
}
