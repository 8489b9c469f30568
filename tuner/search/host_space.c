#include "tuner/search/host_space.h"

static bool
find_atomics_modes(HostSpace *self, GError **error)
{
    const Host *host = self->host;
    if (host->cpu->arch != ARCH_AARCH64)
        return true;
    self->space.by_atomics[host->flags->atomics] = host->flags;

    /* Where the kernel reports LSE wrongly, the outline helpers would use it too. */
    int last_mode = host->cpu->misreported ? ATOMICS_LLSC : ATOMICS_OUTLINE;
    for (int mode = ATOMICS_LLSC; mode <= last_mode; mode++) {
        if (self->space.by_atomics[mode])
            continue;
        self->other_flags[mode] = host_flags_without_lse(host, mode == ATOMICS_OUTLINE, error);
        if (self->other_flags[mode] == NULL)
            return false;
        if ((int) self->other_flags[mode]->atomics == mode)
            self->space.by_atomics[mode] = self->other_flags[mode];
    }
    return true;
}

bool
host_space_open(HostSpace *space, const Host *host, GError **error)
{
    *space = (HostSpace){ { .arch = host->cpu->arch,
                            .features = host->portable ? NULL : host->cpu->features,
                            .flags = host->flags },
                          host };
    if (!find_atomics_modes(space, error))
        return false;
    space_fill(&space->space);
    return true;
}

void
host_space_refill(HostSpace *space, const Flags *flags, const DelayCosts *costs)
{
    space->space.flags = flags;
    space->space.costs = *costs;
    space->calibrated = true;
    space_fill(&space->space);
}

bool
host_space_calibrate_for(HostSpace *space, char *const *names, GError **error)
{
    strv_foreach (name, names) {
        const Candidate *candidate = space_get(&space->space, *name, error);
        if (candidate == NULL)
            return false;
        if (space->calibrated || !lock_spec_needs_costs(&candidate->lock_spec))
            continue;
        if (space->host->foreign)
            return fail_usage(
                error,
                "lock \"%s\" specifies a duration, which needs calibration on the target CPU" HINT
                "Run this on that CPU, or give counts, as in \"%s-fixed64-tries10-sleep100\".",
                *name, lock_spec_get_stock(space->space.arch).delay->name);
        DelayCosts costs;
        if (!kernel_measure_delays(space->host, &costs, error))
            return false;
        host_space_refill(space, space->space.flags, &costs);
    }
    return true;
}

bool
host_check_runnable(const Host *host, GError **error)
{
    g_auto(GStrv) missing = set_subtract(host->flags->required, host->cpu->features);
    g_autofree char *list = strv_join(" ", missing);
    return missing == NULL ||
           fail(error,
                "this CPU cannot run code built with your flags" DETAIL "It lacks: %s." HINT
                "Leave out your own -march or -mcpu, or tune on the CPU that they are for.",
                list);
}

void
host_space_clear(HostSpace *space)
{
    space_clear(&space->space);
    for (int mode = 0; mode < ATOMICS_X86; mode++)
        g_clear_pointer(&space->other_flags[mode], flags_free);
}
