/*
 * regress.c - run PostgreSQL's regression tests on a cluster of ours.
 *
 * "make check" would need the build directory to belong to the server's user, and
 * "meson test" would rebuild without the PGO flags.
 */
#include <string.h>

#include "probes/os/files.h"
#include "tuner/build/build.h"

/* The suite takes under a minute, and many times that with assertions on a slow CPU. */
constexpr int REGRESS_TIMEOUT_S = 3600;

static bool
build_test_modules(const Builder *builder, GError **error)
{
    if (!builder->meson)
        return builder_make(builder, STRV("-C", "src/test/regress", "all"), error);
    g_autofree char *rules = file_read_value(builder->directory, "../src/test/regress/meson.build");
    g_auto(GStrv) arguments = strv_concat(
        STRV("-f", file_exists(builder->directory, "pgo.ninja") ? "pgo.ninja" : "build.ninja"),
        NULL);
    strv_foreach (module, STRV("regress", "autoinc", "refint")) {
        g_autofree char *definition = g_strdup_printf("shared_module('%s'", *module);
        if (rules && strstr(rules, definition))
            strv_addf(&arguments, "src/test/regress/%s.so", *module);
    }
    return builder_make(builder, arguments, error);
}

/* Before release 15, pg_regress expects "make check" to have created these. */
static bool
make_output_directories(const Cluster *cluster, GError **error)
{
    strv_foreach (name, STRV("testtablespace", "sql", "expected")) {
        g_autofree char *path = g_build_filename(cluster->directory, *name, NULL);
        if (!installation_make_directory(cluster->server, path, error))
            return false;
    }
    return true;
}

bool
regress_run(const Builder *builder, const char *tree, const Installation *staged, int *n_passed,
            GError **error)
{
    g_autofree char *directory = temp_directory_join(builder->temp_directory, "regress");
    g_autoptr(Cluster) cluster = build_test_modules(builder, error)
                                     ? cluster_new(staged, "the new server", directory, NULL, error)
                                     : NULL;
    if (cluster == NULL || !make_output_directories(cluster, error) ||
        !cluster_start(cluster, error))
        return false;

    g_auto(GStrv) argv = NULL;
    strv_addf(&argv, "%s/src/test/regress/pg_regress", builder->directory);
    strv_addf(&argv, "--dlpath=%s/src/test/regress", builder->directory);
    strv_addf(&argv, "--inputdir=%s/src/test/regress", tree);
    strv_addf(&argv, "--schedule=%s/src/test/regress/parallel_schedule", tree);
    strv_addf(&argv, "--bindir=%s", staged->bindir);
    g_autofree char *output = cluster_capture_client(cluster, argv, NULL, REGRESS_TIMEOUT_S, error);
    if (output == NULL) {
        cluster_explain_failure(cluster, error);
        (void) builder_run(
            builder,
            STRV("sh", "-c", "cat \"$0\"/regression.out \"$0\"/regression.diffs", directory), NULL);
        return false;
    }
    const char *summary = g_strrstr(output, "All ");
    *n_passed = summary ? (int) g_ascii_strtoll(summary + strlen("All "), NULL, 10) : 0;
    return (*n_passed > 0 || fail(error, "pg_regress did not report that all tests passed")) &&
           cluster_stop(cluster, error);
}
