/*
 * preflight.h - check the user's settings and setup against the servers, before any of them starts.
 *
 * One error lists every problem, so that one round of corrections is enough.
 */
#pragma once

#include "tuner/server/inventory.h"
#include "tuner/source/tree.h"
#include "tuner/workload/choice.h"

/*
 * `inventories` has an Inventory for each distinct server, and `server_count` servers run at once.
 * With no servers, only what does not depend on this host is checked.  `scan` may be NULL.
 */
[[nodiscard]] bool preflight_check(const WorkloadChoice *choice, const SetupScan *scan,
                                   const GPtrArray *inventories, guint server_count,
                                   GError **error);

/* The same before a build, for servers from this tree with the choice's extensions. */
[[nodiscard]] bool preflight_check_tree(const WorkloadChoice *choice, const Tree *tree,
                                        guint server_count, GError **error);

/* What a server must be built with to run the choice. */
FeatureSet preflight_find_features(const WorkloadChoice *choice);
