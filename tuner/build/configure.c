/*
 * configure.c - choose between Meson and configure, and run the one chosen.
 */
#include "probes/os/files.h"
#include "tuner/build/builder.h"
#include "tuner/build/toolchain.h"
#include "tuner/source/release.h"

#define MESON_DIRECTORY "pg_spintune-build"

bool
builder_check_passed_on(char *const *arguments, GError **error)
{
    strv_foreach (argument, arguments)
        strv_foreach (reserved, STRV("CFLAGS=", "-Dc_args=", "c_args=", "CC=", "--prefix",
                                     "-Dprefix=", "-Db_pgo="))
            if (g_str_has_prefix(*argument, *reserved))
                return fail_usage(error,
                                  "\"%s\" would override what pg_spintune sets" HINT
                                  "Use its own options, such as --cc and --cflags.",
                                  *argument);
    return true;
}

static bool
suits_meson(const char *tree, const ConfigureOptions *configure_options)
{
    strv_foreach (start, STRV("--with", "--enable-", "--disable-"))
        if (strv_find_prefix(configure_options->passed_on, *start))
            return false;

    /* Meson refuses a tarball of 16, which comes with generated files. */
    return file_exists(tree, "meson.build") && !file_exists(tree, "src/backend/parser/gram.c") &&
           configure_options->compiler->runner == NULL;
}

void
builder_use_tree(Builder *builder, const char *tree, const ConfigureOptions *configure_options)
{
    builder->meson = suits_meson(tree, configure_options);
    g_free(builder->directory);
    builder->directory =
        builder->meson ? g_build_filename(tree, MESON_DIRECTORY, NULL) : g_strdup(tree);
}

static void
set_command(Builder *builder, const char *variable, char *const *command)
{
    g_autofree char *quoted = strv_quote_shell(command);
    builder->environment = g_environ_setenv(builder->environment, variable, quoted, true);
}

/* Those of the user come last, and so have the last word. */
static void
add_arguments(char ***argv, const ConfigureOptions *configure_options, bool for_meson)
{
    g_auto(GStrv) features = features_list_arguments(
        configure_options->features, release_get_major(configure_options->release), for_meson);
    strv_extend(argv, features);
    strv_extend(argv, configure_options->passed_on);
}

static char **
meson_command(const ConfigureOptions *configure_options, const char *cflags)
{
    char **argv =
        strv_concat(STRV("meson", "setup", ".", "..", "--buildtype=plain", "--libdir=lib"), NULL);
    strv_addf(&argv, "--prefix=%s", configure_options->prefix);
    strv_addf(&argv, "-Dc_args=%s", cflags);
    if (configure_options->minimal)
        strv_extend(&argv, STRV("-Dauto_features=disabled", "-Drpath=false"));
    add_arguments(&argv, configure_options, true);
    return argv;
}

/*
 * configure runs no program of the target's.  So it has no zic, cannot look for /dev/urandom, and
 * assumes that the server cannot export its symbols, without which no module loads.
 */
static bool
add_cross_options(char ***argv, const Compiler *compiler, GError **error)
{
    g_autofree char *target = toolchain_ask(compiler, STRV("-dumpmachine"), error);
    if (target == NULL)
        return false;
    strv_addf(argv, "--host=%s", target);
    strv_extend(argv,
                STRV("--with-system-tzdata=/usr/share/zoneinfo", "ac_cv_file__dev_urandom=yes",
                     "pgac_cv_prog_cc_LDFLAGS_EX_BE__Wl___export_dynamic=yes"));
    return true;
}

static char **
configure_command(const ConfigureOptions *configure_options, const char *cflags, GError **error)
{
    g_auto(GStrv) argv = strv_concat(STRV("./configure"), NULL);
    strv_addf(&argv, "--prefix=%s", configure_options->prefix);
    if (configure_options->minimal)
        strv_extend(&argv, STRV("--without-readline", "--without-zlib", "--without-icu",
                                "--disable-rpath"));
    if (configure_options->compiler->runner &&
        !add_cross_options(&argv, configure_options->compiler, error))
        return NULL;
    strv_addf(&argv, "CFLAGS=%s", cflags);
    add_arguments(&argv, configure_options, false);
    if (configure_options->minimal) /* last, as make misses a changed header without it */
        strv_add(&argv, "--enable-depend");
    return g_steal_pointer(&argv);
}

char **
builder_complete_cflags(const Compiler *compiler, const char *release, char *const *cflags)
{
    const char *standard =
        compiler->defaults_to_c23 ? release_get_standard_flag(release, cflags) : NULL;
    return strv_concat(cflags, STRV((char *) standard));
}

bool
builder_configure(Builder *builder, const ConfigureOptions *configure_options, GError **error)
{
    progress_begin_work(CONFIGURE_S);
    set_command(builder, "CC", configure_options->compiler->argv);

    /* Under make, the PGO steps name the archiver themselves, which keeps it out of PGXS. */
    if ((configure_options->lto && builder->meson) ||
        strv_find_prefix(configure_options->cflags, "-flto")) {
        g_auto(GStrv) archiver = toolchain_archiver(configure_options->compiler);
        set_command(builder, "AR", archiver);
    }
    if (builder->meson) /* "plain" adds no -O, and the JIT provider is C++ */
        builder->environment = g_environ_setenv(builder->environment, "CXXFLAGS", "-O2", false);

    g_auto(GStrv) complete = builder_complete_cflags(
        configure_options->compiler, configure_options->release, configure_options->cflags);
    g_autofree char *cflags = strv_quote_shell(complete);
    g_auto(GStrv) argv = builder->meson ? meson_command(configure_options, cflags)
                                        : configure_command(configure_options, cflags, error);
    return argv && file_make_directory(builder->directory, error) &&
           (builder_run(builder, argv, error) ||
            features_explain_failure(configure_options->features, error));
}
