/*
 * format2.c - profiles whose recipe holds every value that reaches the header.
 *
 * Later releases may add fields that do not reach it, so unknown ones are
 * passed over, and neither digest covers them.
 */
#include "tuner/profile/format.h"

enum {
    /* With MAX_GROWTH, the header's product of the two stays far inside an int. */
    MAX_COUNT = 65536,
    MAX_GROWTH = 64,
    /* PostgreSQL sleeps once the count of tries reaches the limit, so 1 would never spin. */
    MIN_SPINS = 2,
    MAX_SPINS = 1000000,
    /* PostgreSQL's MAX_DELAY_USEC, past which a sleep starts again from the first. */
    MAX_SLEEP_US = 1000000,
    /* PostgreSQL's NUM_DELAYS: with fewer, a lock would be called stuck sooner. */
    MIN_NUM_DELAYS = 1000,
    MAX_NUM_DELAYS = 100000,
};

/* The name lands in a C comment, and the instruction in a string for the assembler. */
#define NAME_PATTERN "[a-z][a-z0-9_-]{0,31}"
#define INSTRUCTION_PATTERN "|[a-z]{1,16}( [a-z]{1,16})?|\\.inst 0x[0-9a-f]{8}"
#define FEATURE_PATTERN "[a-z0-9_]{1,32}"

json_t *
format2_lock_to_json(const Configuration *configuration)
{
    const Lock *lock = &configuration->lock;
    json_t *object = format_basic_lock(configuration);
    if (configuration->has_lock)
        json_absorb(object,
                    json_pack("{ss so si si si si}", "instruction", lock->delay->code,
                              "delay_needs", json_text(lock->delay->needs), "min_spins",
                              lock->min_spins, "default_spins", lock->default_spins, "burst_tries",
                              lock->burst_tries, "burst_growth", lock->burst_growth));
    return object;
}

static bool
read_text(const json_t *object, const char *key, const char *pattern, const char **text,
          GError **error)
{
    g_autofree char *whole = g_strdup_printf("\\A(%s)\\z", pattern);
    *text = json_string_value(json_at(object, key));
    return (*text && g_regex_match_simple(whole, *text, 0, 0)) ||
           fail(error, "lock.%s has the invalid value \"%.40s\"; expected a string that matches %s",
                key, json_text_at(object, key), pattern);
}

static bool
read_delay(const json_t *object, Arch arch, Lock *lock, GError **error)
{
    Delay delay = { .arch = arch };
    if (!read_text(object, "delay", NAME_PATTERN, &delay.name, error) ||
        !read_text(object, "instruction", INSTRUCTION_PATTERN, &delay.code, error) ||
        (!json_is_null(json_at(object, "delay_needs")) &&
         !read_text(object, "delay_needs", FEATURE_PATTERN, &delay.needs, error)))
        return false;
    lock->delay = delay_intern(&delay);
    return true;
}

bool
format2_read_lock(const json_t *object, Arch arch, Lock *lock, GError **error)
{
    if (!format_read_choices(object, lock, error) || !read_delay(object, arch, lock, error))
        return false;

    /* A burst rests on its first try and adapts on its second, so it has at least two. */
    bool burst = lock->shape == SHAPE_BURST;
    const LockNumber numbers[] = {
        { "count", 1, MAX_COUNT, &lock->count },
        { "burst_tries", burst ? 2 : 0, burst ? MAX_SPINS : 0, &lock->burst_tries },
        { "burst_growth", burst ? 1 : 0, burst ? MAX_GROWTH : 0, &lock->burst_growth },
        { "min_spins", 1, MAX_SPINS, &lock->min_spins },
        { "default_spins", 1, MAX_SPINS, &lock->default_spins },
        { "max_spins", MIN_SPINS, MAX_SPINS, &lock->max_spins },
        { "sleep_us", 1, MAX_SLEEP_US, &lock->sleep_us },
        { "num_delays", MIN_NUM_DELAYS, MAX_NUM_DELAYS, &lock->num_delays },
    };
    if (!format_read_numbers(object, numbers, G_N_ELEMENTS(numbers), error))
        return false;
    return (lock->min_spins <= lock->default_spins && lock->default_spins <= lock->max_spins) ||
           fail(error, "\"lock.default_spins\" is not between min_spins and max_spins");
}

/*
 * These stay out of the id, so that a lock which a server confirms keeps the
 * id that builds already carry.
 */
char *
format2_findings_digest(const Profile *profile)
{
    g_autoptr(json_t) findings = json_pack(
        "{ss ss ss so so}", "id", profile->id, "verdict", verdict_names[profile->verdict],
        "evidence", evidence_names[profile->evidence], "features", json_strv(profile->cpu_features),
        "misreported_features", json_strv(profile->cpu_misreported));
    return format_digest(findings);
}

bool
format2_read_findings(Profile *profile, GError **error)
{
    int evidence = name_index(evidence_names, json_text_at(profile->json, "evidence"));
    if (evidence < 0)
        return fail(error, "\"evidence\" is missing or not known");
    profile->evidence = (Evidence) evidence;
    if (evidence == EVIDENCE_NONE ? profile->verdict == VERDICT_TUNED
                                  : verdict_is_untimed(profile->verdict))
        return fail(error, "\"evidence\" does not agree with the verdict");

    g_autofree char *digest = format2_findings_digest(profile);
    return g_str_equal(digest, json_text_at(profile->json, "findings_digest")) ||
           fail(error, "it was changed after it was written" DETAIL
                       "Its verdict, evidence and CPU features no longer match their digest." HINT
                       "Restore it, or run tune again.");
}

/* The header says whether the lock was picked, so that is part of the recipe. */
static json_t *
describe_recipe(const Profile *profile)
{
    return json_pack("{si sb so}", "format", 2, "picked", profile->verdict == VERDICT_PICKED,
                     "lock", format2_lock_to_json(&profile->configuration));
}

const Format format2 = {
    .header_template = "tuner/profile/templates/format2.h.in",
    .read_lock = format2_read_lock,
    .read_findings = format2_read_findings,
    .describe_recipe = describe_recipe,
};
