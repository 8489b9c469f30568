#include "tuner/build/minimal.h"

#include "probes/os/files.h"

#define STRESS_TEST "src/test/modules/test_shm_mq"

/* Nothing else in the tree uses what these define, but for one list of Meson's.  */
static char *const needless_directories[] = {
    "src/interfaces/ecpg",
    "src/interfaces/ecpg/test",
    "src/bin/pg_amcheck",
    "src/bin/pg_basebackup",
    "src/bin/pg_combinebackup",
    "src/bin/pg_dump",
    "src/bin/pg_rewind",
    "src/bin/pg_upgrade",
    "src/bin/pg_verifybackup",
    "src/bin/pg_waldump",
    "src/bin/pg_walsummary",
    "src/tools/pg_bsd_indent",
    NULL,
};

static bool
replace_rules(const char *tree, const char *directory, const char *name, const char *rules,
              GError **error)
{
    g_autofree char *path = g_build_filename(tree, directory, name, NULL);
    return !g_file_test(path, G_FILE_TEST_EXISTS) || file_replace(path, rules, error);
}

bool
minimal_prune(const char *tree, GError **error)
{
    strv_foreach (directory, needless_directories)
        if (!replace_rules(tree, *directory, "Makefile", "all install:\n", error) ||
            !replace_rules(tree, *directory, "meson.build", "\n", error))
            return false;
    return replace_rules(tree, "src/interfaces/ecpg", "meson.build", "ecpg_targets = []\n",
                         error) &&
           (!file_exists(tree, STRESS_TEST) ||
            replace_rules(tree, "src/test/modules", "meson.build", "subdir('test_shm_mq')\n",
                          error));
}

/*
 * --enable-depend records the headers of every object but the server's copies of the common code.
 * Their archives go too, or make would not miss them.
 */
bool
minimal_forget_untracked(const Builder *builder, GError **error)
{
    return builder->meson ||
           builder_run(builder, STRV("find", "src", "-name", "*_srv.[ao]", "-delete"), error);
}

bool
minimal_make(const Builder *builder, const char *tree, GError **error)
{
    return builder_make_all(builder, error) &&
           (!file_exists(tree, STRESS_TEST) ||
            builder_make(builder,
                         builder->meson ? STRV(STRESS_TEST "/test_shm_mq.so")
                                        : STRV("-C", STRESS_TEST),
                         error));
}

/* Meson installs test modules only all together, so the files are put beside PL/pgSQL's. */
static bool
install_stress_test(const Builder *builder, const char *tree, const char *destdir, GError **error)
{
    g_autofree char *modules = installation_find_directory(destdir, "plpgsql.so", error);
    g_autofree char *extensions =
        modules ? installation_find_directory(destdir, "plpgsql.control", error) : NULL;
    g_autofree char *source = g_build_filename(tree, STRESS_TEST, NULL);
    return extensions &&
           builder_run(builder, STRV("install", "-t", modules, (STRESS_TEST "/test_shm_mq.so")),
                       error) &&
           builder_run(builder,
                       STRV("find", source, "-maxdepth", "1", "(", "-name", "*.control", "-o",
                            "-name", "*.sql", ")", "-exec", "install", "-m644", "-t", extensions,
                            "{}", "+"),
                       error);
}

bool
minimal_install(const Builder *builder, const char *tree, const char *destdir, GError **error)
{
    return builder_install(builder, destdir, error) &&
           (!file_exists(tree, STRESS_TEST) || install_stress_test(builder, tree, destdir, error));
}
