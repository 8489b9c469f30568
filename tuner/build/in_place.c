/*
 * in_place.c - the PGO stages, in a directory where configure and make have already run.
 */
#include <string.h>

#include "probes/os/clock.h"
#include "probes/os/files.h"
#include "probes/os/paths.h"
#include "tuner/build/build.h"

static char *
find_variable(const char *makefile, const char *name)
{
    g_autofree char *start = g_strdup_printf("\n%s = ", name);
    const char *value = strstr(makefile, start);
    return value ? g_strndup(value + strlen(start), strcspn(value + strlen(start), "\n")) : NULL;
}

bool
configured_read(Configured *configured, const char *directory, GError **error)
{
    g_autofree char *makefile = file_read_value(directory, "src/Makefile.global");
    configured->compiler = makefile ? find_variable(makefile, "CC") : NULL;
    if (configured->compiler == NULL || !file_exists(directory, "config.status") ||
        !file_exists(directory, "src/backend/postgres"))
        return fail(error,
                    "\"%s\" is not a directory where configure and make have built PostgreSQL",
                    directory);
    configured->directory = path_make_absolute(directory);
    configured->source = find_variable(makefile, "abs_top_srcdir");
    if (configured->source == NULL)
        configured->source = g_strdup(configured->directory);

    /* That is where "package" puts a profile's flags. */
    g_autofree char *custom = file_read_value(configured->source, "src/Makefile.custom");
    g_autofree char *base_flags = find_variable(makefile, "CFLAGS");
    g_autofree char *tuned = custom ? find_variable(custom, "pg_spintune_flags") : NULL;
    configured->cflags = g_strjoin(" ", base_flags ? base_flags : "", tuned, NULL);
    configured->release = find_variable(makefile, "VERSION");
    return true;
}

void
configured_clear(Configured *configured)
{
    g_free(configured->directory);
    g_free(configured->source);
    g_free(configured->compiler);
    g_free(configured->cflags);
    g_free(configured->release);
}

static bool
optimise_server(Pgo *pgo, const Configured *configured, GError **error)
{
    pgo->tree = configured->source;
    pgo->origin.release = configured->release;
    return pgo_optimise(pgo, error);
}

BuiltServer *
build_in_place(const Configured *configured, const BuildOptions *options, GError **error)
{
    double started_s = clock_now_s();
    g_auto(Builder) builder = {};
    g_auto(Pgo) pgo = {};
    g_auto(GStrv) cflags = strv_split(configured->cflags);
    PgoOptions compiling = options->compiling;
    compiling.cflags = cflags;
    if ((compiling.training &&
         !training_check_fit(compiling.training,
                             &(TrainingOrigin){ .release = configured->release }, error)) ||
        !builder_open(&builder, options->jobs, options->progress, error))
        return NULL;
    builder.directory = g_strdup(configured->directory);
    progress_add_work(pgo_estimate_s(&compiling, options->jobs, true));
    if (!pgo_open(&pgo, &builder, &compiling, error) || !optimise_server(&pgo, configured, error)) {
        builder_fail(&builder, error);
        return NULL;
    }
    BuiltServer *built = g_new0(BuiltServer, 1);
    built_server_take(built, &pgo);
    built->seconds = clock_now_s() - started_s;
    return built;
}
