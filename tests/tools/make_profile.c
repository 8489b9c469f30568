/*
 * make_profile.c - write a profile as if the named candidate had won.
 *
 * Tests cannot wait for a lock to win, nor time an Arm one under emulation.
 * Usage: make_profile DIR CANDIDATE [CPUINFO]
 */
#include <stdio.h>

#include "tuner/profile/describe.h"
#include "tuner/profile/profile.h"
#include "tuner/search/host_space.h"

static bool
make_profile(const char *directory, char *name, char *cpuinfo, GError **error)
{
    g_autoptr(Host) host = host_probe(&(HostOptions){ .cpuinfo = cpuinfo }, error);
    g_auto(HostSpace) space = {};
    if (host == NULL || !host_space_open(&space, host, error))
        return false;

    DelayCosts costs = { .try_ns = 1 };
    for (int i = 0; delays[i].name; i++)
        costs.delay_ns[i] = delays[i].is_brief ? 1 : delays[i].arch == ARCH_X86_64 ? 20 : 15;
    host_space_refill(&space, host->flags, &costs);

    /* A name cannot give the burst shape, but a stored profile can have it. */
    LockSpec lock_spec;
    const Candidate *winner =
        lock_spec_parse(name, host->cpu->arch, &lock_spec) && lock_spec.shape == SHAPE_BURST
            ? space_set(&space.space, name,
                        &(Configuration){ true, lock_spec_resolve(&lock_spec, &costs) })
            : space_get(&space.space, name, error);
    if (winner == NULL)
        return false;
    g_autoptr(Tree) reference = tree_open_reference();
    const Flags *flags = winner->flags;
    g_autofree char *stock =
        tree_describe_lock(reference, host->cpu->arch, host->compiler->argv, NULL);

    g_autoptr(json_t) description = describe_host(host, flags);
    json_absorb(description,
                json_pack("{ss ss ss s{sf sf sf} s{ss ss}}", "verdict", "tuned", "winner", name,
                          "reason", "made for a test", "speedup", "estimate", 1.5, "low", 1.4,
                          "high", 1.6, "baseline", "source",
                          "the reference implementation of PostgreSQL 18's lock", "lock", stock));
    Recipe recipe = { host->cpu->arch, flags->atomics,   &winner->configuration,
                      flags->strv,     flags->generated, flags->required };
    g_autoptr(Profile) profile = profile_new(&recipe, description);
    g_autofree char *kept = NULL;
    return profile_store(profile, (ProfileFile[]){ { PROFILE_SAMPLES, "" }, {} }, directory, &kept,
                         error);
}

int
main(int argc, char **argv)
{
    g_autoptr(GError) error = NULL;
    if (argc >= 3 && make_profile(argv[1], argv[2], argv[3], &error))
        return 0;
    fprintf(stderr, "make_profile: %s\n", error ? error->message : "too few arguments");
    return 1;
}
