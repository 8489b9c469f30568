/*
 * format3.c - format 2 with parameters, and without the burst shape.
 *
 * Parameters are stored by name, and only those that are set, so a later one
 * needs no new format and changes no earlier profile's id or header.
 */
#include "tuner/profile/format.h"

static bool
read_lock(const json_t *object, Arch arch, Lock *lock, GError **error)
{
    const char *shape = json_text_at(object, "shape");
    if (!strv_contains(STRV("fixed", "backoff"), shape))
        return fail(error, "lock.shape has the invalid value \"%.40s\"; expected fixed or backoff",
                    shape);
    return format2_read_lock(object, arch, lock, error);
}

static bool
read_parameters(const json_t *object, Configuration *configuration, GError **error)
{
    if (!json_is_object(object))
        return fail(error, "\"parameters\" is not an object");
    const char *name;
    json_t *value;
    json_object_foreach ((json_t *) object, name, value) {
        g_autofree char *text = json_dumps(value, JSON_ENCODE_ANY);
        if (configuration_set_parameter(configuration, name, text, error))
            continue;
        if (parameter_find_index(name) < 0)
            error_append(error, HINT "Use a newer pg_spintune.");
        return false;
    }
    return configuration_check_spin_length(configuration, error);
}

static json_t *
describe_recipe(const Profile *profile)
{
    json_t *recipe = format_configuration_to_json(&profile->configuration);
    json_absorb(recipe,
                json_pack("{si sb}", "format", 3, "picked", profile->verdict == VERDICT_PICKED));
    return recipe;
}

const Format format3 = {
    .header_template = "tuner/profile/templates/format3.h.in",
    .read_lock = read_lock,
    .read_parameters = read_parameters,
    .read_findings = format2_read_findings,
    .describe_recipe = describe_recipe,
};
