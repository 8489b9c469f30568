/*
 * pgo_trial.c - put a small program through the stages, to learn at once if a tool is missing.
 */
#include "probes/os/directories.h"
#include "probes/os/files.h"
#include "tuner/build/counts.h"
#include "tuner/build/pgo.h"
#include "tuner/build/toolchain.h"

/* By way of an archive, as the server is linked. */
static bool
build_trial(const Pgo *pgo, bool final, char *program, GError **error)
{
    const Compiler *compiler = pgo->options->compiler;
    g_autofree char *source = temp_directory_join(compiler->temp_directory, "trial.c");
    g_autofree char *object = g_strconcat(program, ".o", NULL);
    g_autofree char *archive = g_strconcat(program, ".a", NULL);
    g_auto(GStrv) flags = pgo_stage_flags(pgo, final);
    g_auto(GStrv) command = strv_concat(compiler->argv, flags);
    g_auto(GStrv) compile = strv_concat(command, STRV("-c", source, "-o", object));
    g_auto(GStrv) link = strv_concat(command, STRV(archive, "-o", program));
    strv_extend(&link, final ? pgo->bolt.link_flags : NULL);
    g_auto(GStrv) archiver = toolchain_archiver(compiler);
    strv_extend(&archiver, STRV("crs", archive, object));
    return builder_run(pgo->builder, compile, error) &&
           builder_run(pgo->builder, archiver, error) && builder_run(pgo->builder, link, error);
}

/* With a saved training nothing is run, as this CPU may lack what the flags need. */
static bool
try_compiler(const Pgo *pgo, char *program, GError **error)
{
    const Builder *builder = pgo->builder;
    const PgoOptions *options = pgo->options;
    if (options->training)
        return build_trial(pgo, true, program, error);
    return build_trial(pgo, false, program, error) && builder_run(builder, STRV(program), error) &&
           counts_check_written(builder, error) &&
           counting_of(options->compiler)->collect(builder, options->compiler, error) &&
           build_trial(pgo, true, program, error) && builder_run(builder, STRV(program), error);
}

static bool
try_bolt(const Pgo *pgo, char *program, GError **error)
{
    g_autofree char *copy = g_strconcat(program, "-copy", NULL);
    return builder_run(pgo->builder, STRV("cp", program, copy), error) &&
           bolt_lay_out(&pgo->bolt, pgo->builder, copy, &(double){ 0 }, error) &&
           (pgo->options->training || bolt_instrument(&pgo->bolt, pgo->builder, program, error));
}

static bool
bring_training(const Pgo *pgo, const char *name, GError **error)
{
    g_autofree char *from = g_build_filename(pgo->options->training->directory, name, NULL);
    g_autofree char *to = temp_directory_join(pgo->builder->temp_directory, COUNTS_KEPT);
    return builder_run(pgo->builder, STRV("cp", "-RL", "--no-preserve=mode", from, to), error);
}

bool
pgo_open(Pgo *pgo, Builder *builder, const PgoOptions *options, GError **error)
{
    *pgo = (Pgo){ builder, options, .origin = { options->compiler, options->cflags },
                  .trainer = { builder, { options->workloads } } };
    builder_step(builder, "checking the toolchain");
    g_autofree char *program = temp_directory_join(builder->temp_directory, "trial");
    g_autofree char *kept = temp_directory_join(builder->temp_directory, COUNTS_KEPT);
    if ((options->bolt && !bolt_open(&pgo->bolt, builder, options->compiler, error)) ||
        !file_make_directory(kept, error) ||
        (options->training && !bring_training(pgo, "counts", error)))
        return false;
    if (!try_compiler(pgo, program, error))
        return error_append(error, HINT "With %s %s, --pgo needs %s.", options->compiler->id,
                            options->compiler->version,
                            counting_of(options->compiler)->required_tools);
    if (options->bolt && !try_bolt(pgo, program, error))
        return false;
    if (options->training)
        return !options->bolt || bring_training(pgo, TRAINING_LAYOUT, error);
    directory_remove(kept);
    return file_make_directory(kept, error);
}
