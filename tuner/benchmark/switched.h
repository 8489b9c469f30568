/*
 * switched.h - the Benchmark on which many locks take turns in one running server.
 *
 * How a spinlock waits is decided in s_lock.c alone.  So the server is built once,
 * with a switch in that file, and each lock is a small library: the tree's own
 * s_lock.c under that lock's header, with adaptive state of its own.  Stock is
 * such a library too.  The spin before an LWLock sleep asks the selected library
 * for its counts and its delay.  The first try for a lock is inlined all over the server,
 * so the atomics and the acquire instruction cannot be switched.
 */
#pragma once

#include "tuner/benchmark/candidate_build.h"
#include "tuner/benchmark/servers.h"
#include "tuner/build/cache.h"

typedef struct {
    Servers *servers; /* the benchmark */
    const CacheRequest *request;
    const Tree *tree;
    bool has_lwlock_hooks; /* a fork may lack their anchors */
    Installation *installation;
    char *directory; /* of the libraries and the word */
    volatile guint32 *word;
    GArray *builds; /* CandidateBuild, by slot */
} Switched;

/* The cache is that of the request.  Nobody is entered until switched_add(). */
Switched *switched_new(ServerCache *cache, const CacheRequest *request,
                       const ServersOptions *options, GError **error);

/* Compiles locks and enters them.  STOCK must be among the first. */
[[nodiscard]] bool switched_add(Switched *switched, const CandidateBuild *builds, guint count,
                                GError **error);

void switched_free(Switched *switched);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Switched, switched_free)
