/*
 * format1.c - profiles of releases 0.1 and 0.2.  Frozen.
 *
 * They record eight fields of a lock.  The rest were constants of those
 * releases, which are repeated here.
 */
#include "tuner/profile/format.h"

enum {
    FORMAT1_MIN_SPINS = 10,
    FORMAT1_DEFAULT_SPINS = 100,
    FORMAT1_BURST_TRIES = 64,
    FORMAT1_BURST_GROWTH = 4,
};

static const Delay format1_delays[] = {
    { .arch = ARCH_AARCH64, .name = "isb", .code = "isb" },
    { .arch = ARCH_AARCH64, .name = "sb", .code = ".inst 0xd50330ff", .needs = "sb" },
    { .arch = ARCH_AARCH64, .name = "yield", .code = "yield" },
    { .arch = ARCH_AARCH64, .name = "none", .code = "" },
    { .arch = ARCH_X86_64, .name = "pause", .code = "pause" },
    { .arch = ARCH_X86_64, .name = "none", .code = "" },
};

static bool
read_delay(const char *name, Arch arch, Lock *lock, GError **error)
{
    for (size_t i = 0; i < G_N_ELEMENTS(format1_delays); i++) {
        if (format1_delays[i].arch == arch && g_str_equal(format1_delays[i].name, name)) {
            lock->delay = delay_intern(&format1_delays[i]);
            return true;
        }
    }
    return fail(error, "\"lock.delay\" has a value that is not known on %s", arch_names[arch]);
}

static bool
read_lock(const json_t *object, Arch arch, Lock *lock, GError **error)
{
    /* The ranges that those releases accepted. */
    const LockNumber numbers[] = {
        { "count", 1, 65536, &lock->count },
        { "max_spins", 2, 1000000, &lock->max_spins },
        { "sleep_us", 50, 1000, &lock->sleep_us },
        { "num_delays", 1000, 10000, &lock->num_delays },
    };
    if (!format_read_choices(object, lock, error) ||
        !read_delay(json_text_at(object, "delay"), arch, lock, error) ||
        !format_read_numbers(object, numbers, G_N_ELEMENTS(numbers), error))
        return false;
    lock->min_spins = MIN(lock->max_spins, FORMAT1_MIN_SPINS);
    lock->default_spins = MIN(lock->max_spins, FORMAT1_DEFAULT_SPINS);
    lock->burst_tries = lock->shape == SHAPE_BURST ? FORMAT1_BURST_TRIES : 0;
    lock->burst_growth = lock->shape == SHAPE_BURST ? FORMAT1_BURST_GROWTH : 0;
    return true;
}

/* Those releases timed nothing but kernels, so an "evidence" field is not theirs. */
static bool
read_findings(Profile *profile, GError **error)
{
    profile->evidence = profile->verdict == VERDICT_UNMEASURED ? EVIDENCE_NONE : EVIDENCE_KERNELS;
    return profile->verdict != VERDICT_PICKED ||
           fail(error, "\"verdict\" is \"picked\", which format 1 does not have");
}

static json_t *
describe_recipe(const Profile *profile)
{
    return json_pack("{so}", "lock", format_basic_lock(&profile->configuration));
}

const Format format1 = {
    .header_template = "tuner/profile/templates/format1.h.in",
    .read_lock = read_lock,
    .read_findings = read_findings,
    .describe_recipe = describe_recipe,
};
