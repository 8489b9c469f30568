/*
 * installations.h - build one tree into servers with different locks and flags.
 *
 * Each is a whole build from the header that would be shipped, taken from the
 * cache where it can be, and copied to a temporary directory that goes with this.
 */
#pragma once

#include "probes/host.h"
#include "tuner/benchmark/switched.h"

typedef struct {
    CacheRequest request; /* all but the flags */
    const WorkloadChoice *choice;
    TempDirectory *temp_directory;
    SnapshotCache *snapshots; /* so that a run loads its setup once, for all its benchmarks */
    GHashTable *caches;       /* for each Flags */
    GPtrArray *installed;
} Installations;

Installations *installations_new(const Host *host, const char *source, char *const *passed_on,
                                 const WorkloadChoice *choice, Progress *progress, GError **error);

/*
 * The source's hookable files.  Fails if the choice cannot run on `server_count` such servers at
 * once.  Any flags will do, but they should be ones that will be built.
 */
const Tree *installations_open_tree(Installations *installations, const Flags *flags,
                                    guint server_count, GError **error);

/* A benchmark with a server for each build, of which the first is STOCK.  Sets
 * options.temp_directory and options.snapshots. */
Servers *installations_new_benchmark(Installations *installations, ServersOptions options,
                                     const CandidateBuild *builds, guint count, GError **error);

/* A benchmark with one server that switches between locks. */
Switched *installations_switched(Installations *installations, ServersOptions options,
                                 const Flags *flags, GError **error);

void installations_free(Installations *installations);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Installations, installations_free)
