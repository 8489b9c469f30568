/*
 * host_space.h - the space of candidates for a probed host, and locks that the user names in it.
 */
#pragma once

#include "tuner/benchmark/kernel.h"
#include "tuner/search/space.h"

typedef struct {
    Space space;
    const Host *host;
    Flags *other_flags[ATOMICS_X86]; /* for the atomics that the host's flags do not give */
    bool calibrated;
} HostSpace;

/* Finds flags for each mode of atomics, and fills the space.  Builds and times nothing. */
[[nodiscard]] bool host_space_open(HostSpace *space, const Host *host, GError **error);

/* Fills the space again, so candidates that were taken from it are gone. */
void host_space_refill(HostSpace *space, const Flags *flags, const DelayCosts *costs);

/* Measures the delays, and refills, if any of these names needs that. */
[[nodiscard]] bool host_space_calibrate_for(HostSpace *space, char *const *names, GError **error);

/* Fails where the user's own flags need more than this CPU has. */
[[nodiscard]] bool host_check_runnable(const Host *host, GError **error);

void host_space_clear(HostSpace *space);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(HostSpace, host_space_clear)
