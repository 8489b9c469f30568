#include "tuner/build/build.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "probes/os/clock.h"
#include "probes/os/files.h"
#include "tuner/build/prefix.h"
#include "tuner/build/source.h"
#include "tuner/profile/warnings.h"
#include "tuner/source/release.h"
#include "tuner/source/tree.h"
#include "tuner/workload/preflight.h"

/* In the temporary directory: what is tested and audited, and then copied to the prefix. */
#define STAGED_NAME "staged"

constexpr int FIND_TIMEOUT_S = 600;

/* Staging and the regression tests, on a two-core virtual machine. */
constexpr double TESTS_S = 30;

static bool
configure_tree(Builder *builder, const BuildOptions *options, const Tree *tree, GError **error)
{
    ConfigureOptions configure_options = { .compiler = options->compiling.compiler,
                                           .cflags = options->compiling.cflags,
                                           .release = tree->version,
                                           .prefix = options->prefix,
                                           .passed_on = options->passed_on,
                                           .lto = options->pgo,
                                           .features = preflight_find_features(
                                               options->compiling.workloads) };
    builder_use_tree(builder, tree->root, &configure_options);
    return builder_configure(builder, &configure_options, error);
}

static bool
compile_server(Builder *builder, const BuildOptions *options, Pgo *pgo, BuiltServer *built,
               GError **error)
{
    if (!options->pgo) {
        builder_step_compiling(builder, "building", 1);
        return builder_make_all(builder, error);
    }
    g_autofree char *digest =
        options->compiling.save_training ? source_digest(options->source, error) : NULL;
    pgo->origin.source_digest = digest;
    if ((options->compiling.save_training && digest == NULL) || !pgo_optimise(pgo, error))
        return false;
    built_server_take(built, pgo);
    return true;
}

void
built_server_take(BuiltServer *built, Pgo *pgo)
{
    built->pgo = pgo->result;
    pgo->result = (PgoResult){};
    strv_extend(&built->notes, built->pgo.notes);
}

/* PGXS records where the server was built, and that place is about to go. */
static bool
forget_build_directory(const Builder *builder, const char *staged, GError **error)
{
    return builder_run(builder,
                       STRV("find", (char *) staged, "-name", "Makefile.global", "-exec", "sed",
                            "-i", "-E", "s,^(abs_top_(builddir|srcdir)) *=.*,\\1 = $(top_\\2),",
                            "{}", "+"),
                       error);
}

static Audit *
audit(const char *bindir, const Profile *profile, GError **error)
{
    g_autofree char *server = g_build_filename(bindir, "postgres", NULL);
    g_autoptr(Audit) result = audit_paths(STRV(server), profile, false, error);
    if (result && result->mismatches)
        return fail_null(error, "%s", result->mismatches[0]);
    return g_steal_pointer(&result);
}

static bool
test_server(Builder *builder, const BuildOptions *options, const char *tree, BuiltServer *built,
            GError **error)
{
    progress_begin_work(TESTS_S);
    builder_step(builder, "running the regression tests");
    g_autoptr(Installation) staged = builder_stage(builder, STAGED_NAME, error);
    if (staged == NULL || !regress_run(builder, tree, staged, &built->n_tests_passed, error))
        return false;
    built->version = g_strdup(staged->version);
    builder_step(builder, "auditing");
    built->audit = audit(staged->bindir, options->profile, error);
    return built->audit != NULL;
}

/* Where the server cannot be run, all that can be checked is in its file. */
static bool
stage_untested(Builder *builder, const BuildOptions *options, const Tree *tree, BuiltServer *built,
               GError **error)
{
    builder_step(builder, "auditing");
    g_autofree char *destdir = temp_directory_join(builder->temp_directory, STAGED_NAME);
    g_autofree char *bindir = builder_install(builder, destdir, error)
                                  ? installation_find_directory(destdir, "initdb", error)
                                  : NULL;
    built->version = g_strconcat("postgres (PostgreSQL) ", tree->version, NULL);
    built->audit = bindir ? audit(bindir, options->profile, error) : NULL;
    return built->audit != NULL;
}

static bool
keep_profile(const Profile *profile, const char *staged, GError **error)
{
    g_autofree char *text = profile ? json_format(profile->json) : NULL;
    return text == NULL || file_write(staged, PROFILE_IN_PREFIX "/" PROFILE_JSON, text, error);
}

static bool
install_server(Builder *builder, const BuildOptions *options, const Tree *tree,
               ExtensionSet *extensions, GError **error)
{
    g_autofree char *destdir = temp_directory_join(builder->temp_directory, STAGED_NAME);
    if (!extension_set_install(extensions, builder, destdir, error))
        return false;
    builder_step(builder, "installing");
    g_autofree char *inside = g_build_filename(destdir, options->prefix, NULL);
    ProcessSpec outside = { .argv = STRV("find", destdir, "-samefile", inside, "-prune", "-o", "!",
                                         "-type", "d", "-print", "-quit"),
                            .timeout_s = FIND_TIMEOUT_S };
    g_autofree char *stray = process_capture(&outside, error);
    if (stray && *stray)
        return fail(error,
                    "\"%s\" is outside the prefix" HINT
                    "Keep every installation directory inside it.",
                    g_strchomp(stray) + strlen(destdir));

    /* The prefix is checked again, as minutes have passed. */
    return stray && forget_build_directory(builder, inside, error) &&
           keep_profile(options->profile, inside, error) &&
           prefix_check(options->prefix, tree->version, error) &&
           prefix_install(inside, options->prefix, options->progress, error);
}

static void
collect_notes(const BuildOptions *options, const Tree *tree, BuiltServer *built)
{
    if (options->profile) {
        built->notes = profile_list_warnings(options->profile);
        tree_add_notes(tree, options->profile, options->compiling.compiler->argv, &built->notes);
    } else {
        release_add_note(tree->version, &built->notes);
    }

    if (!options->can_run)
        strv_add(
            &built->notes,
            "this CPU cannot run the server, so it is not tested here, and the profile's -m flags "
            "reach only the server and PL/pgSQL.");

    /* A server never runs as root, so some other user must be able to read it. */
    mode_t mask = umask(0);
    umask(mask);
    if (geteuid() == 0 && mask & (S_IROTH | S_IXOTH))
        strv_addf(&built->notes,
                  "under umask %03o, other users cannot run what is new in the prefix. Give the "
                  "server's user access to it, or build under umask 022.",
                  mask);
    strv_foreach (note, built->notes)
        options->on_note(*note);
}

/* With no profile, any hooks of the source are removed. */
static bool
write_hooks(const Tree *tree, const Profile *profile, GError **error)
{
    g_auto(TreeTexts) hooked = {};
    if (profile && !tree_hook_profile(tree, profile, &hooked, error))
        return false;
    g_autoptr(Changes) changes = changes_new(tree->root);
    tree_add_changes(changes, profile ? &hooked : &tree->stock);
    return changes_make(changes, error);
}

static bool
run_steps(Builder *builder, const BuildOptions *options, BuiltServer *built, GError **error)
{
    const WorkloadChoice *workloads = options->compiling.workloads;
    g_auto(ExtensionSet) extensions = {
        workloads->extension_directories, { options->compiling.compiler, .prefix = options->prefix }
    };
    g_auto(Pgo) pgo = {};
    if (options->pgo && !pgo_open(&pgo, builder, &options->compiling, error))
        return false;

    builder_step(builder, "copying the source");
    g_autofree char *copy = temp_directory_join(builder->temp_directory, "postgresql");
    g_autoptr(Tree) tree =
        source_copy(builder, options->source, copy, error) ? tree_open(copy, error) : NULL;
    if (tree == NULL || !prefix_check(options->prefix, tree->version, error) ||
        !preflight_check_tree(workloads, tree, 1, error))
        return false;
    pgo.extensions = &extensions;
    pgo.tree = copy;
    pgo.origin.release = tree->version;
    if (options->compiling.training &&
        !training_check_fit(options->compiling.training, &pgo.origin, error))
        return false;
    collect_notes(options, tree, built);
    if (!write_hooks(tree, options->profile, error))
        return false;

    builder_step(builder, "configuring");
    return configure_tree(builder, options, tree, error) &&
           compile_server(builder, options, &pgo, built, error) &&
           (options->can_run ? test_server(builder, options, copy, built, error)
                             : stage_untested(builder, options, tree, built, error)) &&
           install_server(builder, options, tree, &extensions, error);
}

/* A mistaken directory, such as a home, must not be copied whole before it is refused. */
static bool
check_source(const char *source, GError **error)
{
    if (source_is_tarball(source))
        return true;
    g_autoptr(Tree) tree = tree_open(source, error);
    return tree != NULL;
}

static double
estimate_build_s(const BuildOptions *options)
{
    return CONFIGURE_S + options->can_run * TESTS_S +
           EXTENSION_BUILD_S * strv_count(options->compiling.workloads->extension_directories) +
           (options->pgo ? pgo_estimate_s(&options->compiling, options->jobs, false)
                         : estimate_compilation_s(1, options->jobs));
}

BuiltServer *
build_server(const BuildOptions *options, GError **error)
{
    double started_s = clock_now_s();
    g_auto(Builder) builder = {};
    if (!builder_check_passed_on(options->passed_on, error) ||
        !check_source(options->source, error) || !prefix_check(options->prefix, NULL, error) ||
        !builder_open(&builder, options->jobs, options->progress, error))
        return NULL;
    progress_add_work(estimate_build_s(options));
    g_autoptr(BuiltServer) built = g_new0(BuiltServer, 1);
    if (!run_steps(&builder, options, built, error)) {
        builder_fail(&builder, error);
        return NULL;
    }
    built->meson = builder.meson;
    built->seconds = clock_now_s() - started_s;
    return g_steal_pointer(&built);
}

void
built_server_free(BuiltServer *built)
{
    g_free(built->version);
    g_clear_pointer(&built->audit, audit_free);
    g_strfreev(built->notes);
    pgo_result_clear(&built->pgo);
    g_free(built);
}
