/*
 * rebuild.h - compile a configured tree's server again, with more flags.
 *
 * Only the server and PL/pgSQL get these flags, and they are given to make or
 * ninja, never to configure or Meson.  So pg_config and PGXS do not learn of
 * them, and no installed library holds LTO bytecode.
 */
#pragma once

#include "tuner/build/builder.h"

typedef struct {
    const Compiler *compiler;
    const char *tree;         /* the source */
    char *const *cflags;      /* those of the tree, which LTO needs again when it links */
    char *const *flags;       /* for compiling and linking */
    char *const *server_link; /* for linking the server alone; each begins with -Wl */
    char *const *retry_flags; /* for a second try at a file that does not compile; may be NULL */
} Rebuild;

/* Whatever else is not built yet is built too, as usual. */
[[nodiscard]] bool rebuild_server(const Builder *builder, const Rebuild *rebuild, GError **error);
