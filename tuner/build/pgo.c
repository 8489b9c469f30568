#include "tuner/build/pgo.h"

#include "probes/os/files.h"
#include "tuner/build/counts.h"
#include "tuner/build/rebuild.h"

/* For the time left under make: the server and PL/pgSQL are about this much of a tree. */
constexpr double SERVER_SHARE = 0.65;

/* Linking with LTO takes about as long as compiling this much of one. */
constexpr double LTO_LINK_SHARE = 1.2;

/* Counts that fit fewer functions than this mislead the compiler as much as they lead it. */
constexpr double MIN_MATCHED = 0.5;

#define SERVER_PROGRAM "src/backend/postgres"

/* -O3 pays here, where the counts say what is worth inlining. */
char **
pgo_stage_flags(const Pgo *pgo, bool final)
{
    const PgoOptions *options = pgo->options;
    const Counting *counting = counting_of(options->compiler);
    char **flags = strv_concat(STRV("-O3"), options->extra_flags);
    if (final) {
        counting->add_use_flags(&flags, pgo->builder, options->compiler);
        strv_extend(&flags, options->bolt ? counting->bolt_flags : NULL);
    } else {
        strv_addf(&flags, "-fprofile-generate=%s/" COUNTS_RAW, pgo->builder->temp_directory->path);
    }
    return flags;
}

static bool
compile_stage(const Pgo *pgo, bool final, GError **error)
{
    Builder *builder = pgo->builder;
    builder->link_s = final ? estimate_compilation_s(LTO_LINK_SHARE, builder->jobs) : 0;
    builder_step_compiling(builder, builder->step,
                           file_exists(builder->directory, SERVER_PROGRAM) ? SERVER_SHARE : 1);
    g_auto(GStrv) flags = pgo_stage_flags(pgo, final);
    Rebuild rebuild = { pgo->options->compiler,
                        pgo->tree,
                        pgo->options->cflags,
                        flags,
                        final ? pgo->bolt.link_flags : NULL,
                        pgo->options->training ? counting_of(pgo->options->compiler)->retry_flags
                                               : NULL };
    return rebuild_server(builder, &rebuild, error);
}

static bool
build_instrumented(Pgo *pgo, GError **error)
{
    return compile_stage(pgo, false, error);
}

static bool
run_training(Pgo *pgo, GError **error)
{
    const Compiler *compiler = pgo->options->compiler;
    g_autoptr(Installation) server =
        extension_set_stage(pgo->extensions, pgo->builder, "instrumented", error);
    if (!server || !trainer_prepare(&pgo->trainer, server, error) ||
        !trainer_run(&pgo->trainer, error))
        return false;
    pgo->result.settings =
        pgo->trainer.users ? g_ptr_array_ref(pgo->trainer.users->users_settings) : NULL;
    return counting_of(compiler)->collect(pgo->builder, compiler, error);
}

/* Of several -O, a compiler obeys the last. */
static void
record_flags(Pgo *pgo)
{
    g_auto(GStrv) added = pgo_stage_flags(pgo, true), all = strv_concat(pgo->options->cflags, NULL);
    strv_foreach (flag, added)
        if (strv_contains(pgo->options->extra_flags, *flag) ||
            !g_regex_match_simple("^-[WQ]|^--ld-path", *flag, 0, 0))
            strv_add(&all, g_str_has_prefix(*flag, "-fprofile-use=") ? "-fprofile-use" : *flag);
    const char *level = strv_find_prefix(all, "-O"),
               *user_level = strv_find_prefix(pgo->options->cflags, "-O");
    strv_foreach (flag, all)
        if (!g_str_has_prefix(*flag, "-O") || *flag == level)
            strv_add(&pgo->result.server_flags, *flag);
    if (user_level && !g_str_equal(user_level, level) &&
        !strv_find_prefix(pgo->options->extra_flags, "-O"))
        strv_addf(&pgo->result.notes,
                  "the server is compiled with %s, and the rest with %s. \"--pgo-flags %s\" gives "
                  "that to the server too.",
                  level, user_level, user_level);
}

static bool
build_optimised(Pgo *pgo, GError **error)
{
    size_t log_offset = builder_log_size(pgo->builder);
    if (!compile_stage(pgo, true, error))
        return false;
    record_flags(pgo);
    pgo->result.matched = counts_matched_share(pgo->builder, pgo->options->compiler, log_offset);
    return pgo->options->training == NULL || pgo->result.matched >= MIN_MATCHED ||
           fail(error,
                "the training fits only %.0f%% of its functions in this source, with these "
                "flags" HINT "Train again.",
                100 * pgo->result.matched);
}

/* The clusters are made first, by the server that is still quick. */
static bool
train_for_bolt(Pgo *pgo, GError **error)
{
    g_autoptr(Installation) server =
        extension_set_stage(pgo->extensions, pgo->builder, "for-bolt", error);
    g_autofree char *staged = server ? g_build_filename(server->bindir, "postgres", NULL) : NULL;
    g_autofree char *linked = g_build_filename(pgo->builder->directory, SERVER_PROGRAM, NULL);
    return server && trainer_prepare(&pgo->trainer, server, error) &&
           bolt_instrument(&pgo->bolt, pgo->builder, staged, error) &&
           trainer_run(&pgo->trainer, error) &&
           bolt_collect(&pgo->bolt, pgo->builder, linked, error);
}

static bool
lay_out(Pgo *pgo, GError **error)
{
    g_autofree char *linked = g_build_filename(pgo->builder->directory, SERVER_PROGRAM, NULL);
    return bolt_lay_out(&pgo->bolt, pgo->builder, linked, &pgo->result.layout_matched, error);
}

static bool
save_counts(Pgo *pgo, GError **error)
{
    g_autofree char *counts = temp_directory_join(pgo->builder->temp_directory, COUNTS_KEPT),
                    *kept = NULL;
    if (!training_save(counts, &pgo->origin, pgo->options->workloads, pgo->options->save_training,
                       &kept, error))
        return false;
    if (kept)
        strv_addf(&pgo->result.notes, "the earlier training is kept as \"%s\".", kept);
    return true;
}

enum { WHEN_TRAINING = 1, WITH_BOLT = 2, WHEN_SAVING = 4 };

static const struct {
    const char *name;
    int needs;
    bool (*run)(Pgo *pgo, GError **error);
    double seconds; /* on a two-core virtual machine; 0 for a stage that compiles */
} stages[] = {
    { "building an instrumented server", WHEN_TRAINING, build_instrumented },
    { "training", WHEN_TRAINING, run_training, 40 },
    { "rebuilding with LTO and PGO", 0, build_optimised },
    { "training for BOLT", WHEN_TRAINING | WITH_BOLT, train_for_bolt, 60 },
    { "saving the training", WHEN_SAVING, save_counts, 1 },
    { "laying the server out with BOLT", WITH_BOLT, lay_out, 20 },
};

static bool
is_stage_needed(const PgoOptions *options, size_t index)
{
    int conditions = (options->training ? 0 : WHEN_TRAINING) | (options->bolt ? WITH_BOLT : 0) |
                     (options->save_training ? WHEN_SAVING : 0);
    return !(stages[index].needs & ~conditions);
}

double
pgo_estimate_s(const PgoOptions *options, int jobs, bool is_built)
{
    double total_s = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(stages); i++) {
        if (!is_stage_needed(options, i))
            continue;
        total_s += stages[i].seconds ? stages[i].seconds
                                     : estimate_compilation_s(is_built ? SERVER_SHARE : 1, jobs);
        is_built = true;
    }
    return total_s + estimate_compilation_s(LTO_LINK_SHARE, jobs);
}

bool
pgo_optimise(Pgo *pgo, GError **error)
{
    for (size_t i = 0; i < G_N_ELEMENTS(stages); i++) {
        if (!is_stage_needed(pgo->options, i))
            continue;
        progress_begin_work(stages[i].seconds);
        builder_step(pgo->builder, stages[i].name);
        strv_add(&pgo->result.stages, stages[i].name);
        if (!stages[i].run(pgo, error))
            return false;
    }
    return true;
}

void
pgo_result_clear(PgoResult *result)
{
    g_strfreev(result->server_flags);
    g_strfreev(result->stages);
    g_strfreev(result->notes);
    g_clear_pointer(&result->settings, g_ptr_array_unref);
}

void
pgo_clear(Pgo *pgo)
{
    trainer_clear(&pgo->trainer);
    bolt_clear(&pgo->bolt);
    pgo_result_clear(&pgo->result);
}
