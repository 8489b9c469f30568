#include "tuner/build/cache_key.h"

#include <stdlib.h>
#include <string.h>

#include "probes/os/directories.h"
#include "tuner/build/toolchain.h"
#include "tuner/server/installation.h"

/* Raise it when the same request would be built differently. */
#define RECIPE "2"

/* Of a SHA-256; the rest would only lengthen every path in a build. */
constexpr int KEY_DIGITS = 24;

/* Variables that configure, Meson, make, the compiler or the linker read. */
#define STEERING                                                                                   \
    "^(\\w*FLAGS\\w*|\\w*LIBS|\\w+_CONFIG|PKG_CONFIG\\w*|CONFIG_SITE|(pg)?ac_cv_\\w+|CCC_\\w+|"    \
    "\\w+_INCLUDE_PATH|CPATH|LIBRARY_PATH|LD_RUN_PATH|COMPILER_PATH|GCC_EXEC_PREFIX|CC_LD|"        \
    "CUSTOM_COPT|MAKEFILES|USE_\\w+|CPP|CXX|CLANG|AR|AS|LD|RANLIB|BISON|FLEX|PERL|PYTHON|ZIC)="

/* The length keeps "a", "b" apart from "ab", and NULL apart from "". */
static void
add_text(GChecksum *key, const char *text)
{
    g_autofree char *length = g_strdup_printf("%zd:", text ? (ssize_t) strlen(text) : -1);
    g_checksum_update(key, (const guchar *) length, -1);
    g_checksum_update(key, (const guchar *) (text ? text : ""), -1);
}

static void
add_strv(GChecksum *key, char *const *strv)
{
    strv_foreach (word, strv)
        add_text(key, *word);
    add_text(key, NULL);
}

/* An upgrade changes a program's size or time, even where its version stays. */
static void
add_program(GChecksum *key, const char *path)
{
    g_autofree char *real = path ? realpath(path, NULL) : NULL;
    g_autofree char *scan = real ? directory_scan(real, NULL) : NULL;
    add_text(key, scan);
}

/* The macros show what a wrapper adds, what the flags mean on this host, and the C library. */
static bool
add_compiler(GChecksum *key, const CacheRequest *request, GError **error)
{
    const Compiler *compiler = request->compiler;
    g_auto(GStrv) question =
        strv_concat(request->cflags, STRV("-w", "-E", "-dM", "-include", "stdio.h", "trial.c"));
    g_autofree char *macros = toolchain_ask(compiler, question, error);
    if (macros == NULL)
        return false;
    add_text(key, macros);
    add_strv(key, compiler->argv);
    add_text(key, compiler->runner ? "cross" : "native");
    strv_foreach (word, compiler->argv) {
        g_autofree char *path = g_find_program_in_path(*word);
        add_program(key, path);
    }
    strv_foreach (name, STRV(toolchain_is_clang(compiler) ? "clang" : "cc1", "as", "ld")) {
        g_autofree char *path = toolchain_program(compiler, *name);
        add_program(key, path);
    }
    return process_check_interruption(error);
}

static void
add_environment(GChecksum *key)
{
    g_autoptr(GRegex) steering = g_regex_new(STEERING, G_REGEX_RAW, 0, NULL);
    g_auto(GStrv) environment = installation_clean_environment();
    strv_sort(environment);
    strv_foreach (variable, environment)
        if (g_regex_match(steering, *variable, 0, NULL))
            add_text(key, *variable);
}

char *
cache_key_of_build(const CacheRequest *request, const char *source_digest, GError **error)
{
    g_autoptr(GChecksum) key = g_checksum_new(G_CHECKSUM_SHA256);
    add_strv(key, STRV(PG_SPINTUNE_VERSION, RECIPE, (char *) source_digest));
    add_strv(key, request->cflags);
    g_auto(GStrv) arguments = features_list_arguments(request->features, 0, true);
    strv_extend(&arguments, request->passed_on);
    add_strv(key, arguments);
    if (!add_compiler(key, request, error))
        return NULL;
    add_environment(key);
    return g_strndup(g_checksum_get_string(key), KEY_DIGITS);
}

char *
cache_key_of_tarball_files(const char *source_digest)
{
    g_autoptr(GChecksum) key = g_checksum_new(G_CHECKSUM_SHA256);
    add_strv(key, STRV(PG_SPINTUNE_VERSION, (char *) source_digest));
    add_strv(key, tree_list_paths());
    return g_strndup(g_checksum_get_string(key), KEY_DIGITS);
}

char *
cache_key_of_server(const char *build_key, const TreeTexts *texts)
{
    g_autoptr(GChecksum) key = g_checksum_new(G_CHECKSUM_SHA256);
    add_text(key, build_key);
    for (int file = 0; tree_list_paths()[file]; file++)
        add_text(key, texts->of[file]);
    return g_strndup(g_checksum_get_string(key), KEY_DIGITS);
}

/* Of the hooked files, only s_lock.h and the header that it includes reach an extension. */
char *
cache_key_of_extension(const char *base_key, const TreeTexts *texts, const char *source_digest)
{
    g_autoptr(GChecksum) key = g_checksum_new(G_CHECKSUM_SHA256);
    add_strv(key, STRV((char *) base_key, (char *) source_digest));
    if (strstr(texts->of[TREE_S_LOCK_H], HOOK_INCLUDE))
        add_strv(key, STRV(texts->of[TREE_S_LOCK_H], texts->of[TREE_HEADER]));
    return g_strndup(g_checksum_get_string(key), KEY_DIGITS);
}
