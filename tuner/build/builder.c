#include "tuner/build/builder.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "probes/os/files.h"
#include "probes/os/paths.h"

/* Far beyond a build with LTO on one slow CPU. */
constexpr int STEP_TIMEOUT_S = 4 * 3600;

bool
builder_open(Builder *builder, int jobs, Progress *progress, GError **error)
{
    *builder = (Builder){ .jobs = jobs, .progress = progress, .step = "starting" };
    builder->temp_directory = installation_new_temp_directory(error);
    if (builder->temp_directory == NULL)
        return false;
    if (!path_suits_make(builder->temp_directory->path))
        return fail(error,
                    "PostgreSQL cannot be built in \"%s\"" HINT
                    "Set TMPDIR to a path with no spaces, quotes or other shell characters.",
                    g_get_tmp_dir());
    builder->environment = g_environ_setenv(installation_clean_environment(), "TMPDIR",
                                            builder->temp_directory->path, true);
    builder->log_path = temp_directory_join(builder->temp_directory, "build.log");
    builder->estimate = g_new0(Estimate, 1);
    return true;
}

void
builder_step(Builder *builder, const char *step)
{
    builder->step = step;
    estimate_start(builder->estimate, builder->log_path, 0);
    builder->progress(step, -1);
}

void
builder_step_compiling(Builder *builder, const char *step, double share)
{
    double expected_s = estimate_compilation_s(share, builder->jobs);
    progress_begin_work(expected_s + builder->link_s);
    builder_step(builder, step);
    if (!builder->meson)
        estimate_start(builder->estimate, builder->log_path,
                       share * estimate_count_objects(builder->directory));
    builder->estimate->expected_s = expected_s;
}

static void
report_progress(void *data)
{
    const Builder *builder = data;
    double seconds_left;
    if (!estimate_update(builder->estimate, builder->log_path, &seconds_left))
        return;
    if (seconds_left >= 0 && builder->estimate->expected_s > 0)
        progress_revise_work(seconds_left + builder->link_s);
    builder->progress(builder->step, -1);
}

bool
builder_run(const Builder *builder, char *const *argv, GError **error)
{
    ProcessSpec spec = { .argv = argv,
                         .directory = builder->directory ? builder->directory
                                                         : builder->temp_directory->path,
                         .environment = builder->environment,
                         .timeout_s = STEP_TIMEOUT_S,
                         .log_path = builder->log_path,
                         .on_wait = report_progress,
                         .data = (void *) builder };
    return process_run(&spec, error);
}

size_t
builder_log_size(const Builder *builder)
{
    struct stat log;
    return stat(builder->log_path, &log) == 0 ? (size_t) log.st_size : 0;
}

bool
builder_make(const Builder *builder, char *const *arguments, GError **error)
{
    g_autofree char *jobs = g_strdup_printf("-j%d", builder->jobs);
    g_auto(GStrv) argv = strv_concat(STRV(builder->meson ? "ninja" : "make", jobs), arguments);
    return builder_run(builder, argv, error);
}

bool
builder_make_all(const Builder *builder, GError **error)
{
    return builder_make(builder, NULL, error) &&
           (builder->meson || builder_make(builder, STRV("-C", "contrib"), error));
}

bool
builder_install(const Builder *builder, const char *destdir, GError **error)
{
    g_autofree char *setting = g_strconcat("DESTDIR=", destdir, NULL);
    bool installed =
        builder->meson
            ? builder_run(builder, STRV("env", setting, "meson", "install", "--no-rebuild"), error)
            : builder_make(builder, STRV("install", setting), error) &&
                  builder_make(builder, STRV("-C", "contrib", "install", setting), error);
    return installed && builder_run(builder, STRV("chmod", "-R", "a+rX", (char *) destdir), error);
}

Installation *
builder_stage(const Builder *builder, const char *name, GError **error)
{
    g_autofree char *destdir = temp_directory_join(builder->temp_directory, name);
    return builder_install(builder, destdir, error) ? installation_open_staged(destdir, error)
                                                    : NULL;
}

bool
builder_fail(Builder *builder, GError **error)
{
    if (process_interruption())
        return false;
    g_prefix_error(error, "the step \"%s\" failed: ", builder->step);
    g_autofree char *kept = g_strconcat(builder->temp_directory->path, ".log", NULL);
    if (link(builder->log_path, kept) == 0)
        error_append(error, HINT "The log is %s.", kept);
    return false;
}

void
builder_clear(Builder *builder)
{
    g_clear_pointer(&builder->temp_directory, temp_directory_free);
    g_free(builder->directory);
    g_free(builder->log_path);
    g_free(builder->estimate);
    g_strfreev(builder->environment);
}
