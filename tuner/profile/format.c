#include "tuner/profile/format.h"

#include "tuner/render/template.h"

/* As they are stored; shape_names is free to change. */
static const char *const stored_shapes[] = {
    [SHAPE_FIXED] = "fixed", [SHAPE_BACKOFF] = "backoff", [SHAPE_BURST] = "burst", NULL
};

bool
format_read_choices(const json_t *object, Lock *lock, GError **error)
{
    const char *acquire = json_text_at(object, "acquire");
    int shape = name_index(stored_shapes, json_text_at(object, "shape"));
    if (!strv_contains(STRV("swap", "cas"), acquire))
        return fail(error, "\"lock.acquire\" is neither \"swap\" nor \"cas\"");
    if (shape < 0)
        return fail(error,
                    "lock.shape has the invalid value \"%.40s\"; expected fixed, backoff or burst",
                    json_text_at(object, "shape"));
    if (!json_is_boolean(json_at(object, "load_first")))
        return fail(error, "\"lock.load_first\" is neither true nor false");
    *lock = (Lock){ .cas = g_str_equal(acquire, "cas"),
                    .load_first = json_is_true(json_at(object, "load_first")),
                    .shape = (Shape) shape };
    return true;
}

bool
format_read_numbers(const json_t *object, const LockNumber *numbers, size_t count, GError **error)
{
    for (const LockNumber *number = numbers; number < numbers + count; number++) {
        const json_t *field = json_at(object, number->key);
        json_int_t value = json_integer_value(field);
        if (!json_is_integer(field) || value < number->min || value > number->max)
            return fail(error, "\"lock.%s\" is not a whole number from %d to %d", number->key,
                        number->min, number->max);
        *number->value = (int) value;
    }
    return true;
}

json_t *
format_basic_lock(const Configuration *configuration)
{
    const Lock *lock = &configuration->lock;
    if (!configuration->has_lock)
        return json_null();
    return json_pack("{ss sb ss ss si si si si}", "acquire", lock->cas ? "cas" : "swap",
                     "load_first", lock->load_first, "delay", lock->delay->name, "shape",
                     stored_shapes[lock->shape], "count", lock->count, "max_spins", lock->max_spins,
                     "sleep_us", lock->sleep_us, "num_delays", lock->num_delays);
}

char *
format_digest(const json_t *value)
{
    g_autofree char *text = json_dumps(value, JSON_COMPACT | JSON_SORT_KEYS);
    g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, text, -1);
    return g_strndup(digest, PROFILE_ID_DIGITS);
}

static char *
render_parameter_snippets(const Configuration *configuration, Arch arch, GError **error)
{
    g_autoptr(json_t) data = json_pack("{ss}", "arch", arch_names[arch]);
    for (int i = 0; parameters[i].name; i++)
        json_object_set_new(data, parameters[i].name,
                            json_pack("{sb si}", "is_set", configuration->values[i].is_set, "value",
                                      configuration_get_value(configuration, parameters[i].name)));
    json_absorb(data, json_pack("{sb ss}", "has_lwlock_spin",
                                configuration_has_lwlock_spin(configuration), "lwlock_instruction",
                                configuration_get_lwlock_delay(configuration, arch)->code));
    return template_render_code("tuner/profile/templates/parameters.h.in", data, error);
}

char *
format_render_header(const Format *format, const Configuration *configuration, Arch arch,
                     const char *id, bool picked, GError **error)
{
    g_autofree char *snippets = render_parameter_snippets(configuration, arch, error);
    if (snippets == NULL)
        return NULL;
    const Lock *lock = &configuration->lock;
    json_t *settings = format2_lock_to_json(configuration);
    if (configuration->has_lock)
        json_absorb(settings,
                    json_pack("{sb sb sb sb}", "cas", lock->cas, "fixed",
                              lock->shape == SHAPE_FIXED, "backoff", lock->shape == SHAPE_BACKOFF,
                              "burst", lock->shape == SHAPE_BURST));
    g_autoptr(json_t) data =
        json_pack("{ss ss sb so ss}", "id", id, "arch", arch_names[arch], "picked", picked, "lock",
                  settings, "parameter_snippets", snippets);
    return template_render_code(format->header_template, data, error);
}

const Format *
format_get(int number)
{
    static const Format *const formats[PROFILE_FORMAT] = { &format1, &format2, &format3 };
    return formats[number - 1];
}

int
format_choose_number(const Configuration *configuration)
{
    return configuration->has_lock && configuration->lock.shape == SHAPE_BURST ? 2 : PROFILE_FORMAT;
}

json_t *
format_configuration_to_json(const Configuration *configuration)
{
    return json_pack("{so so}", "lock", format2_lock_to_json(configuration), "parameters",
                     configuration_parameters_to_json(configuration));
}

char *
format_render_candidate_header(const Configuration *configuration, Arch arch, GError **error)
{
    const Format *format = format_get(format_choose_number(configuration));
    g_autoptr(json_t) stored = format2_lock_to_json(configuration);
    Lock read_back;
    if (configuration->has_lock && !format->read_lock(stored, arch, &read_back, error))
        return NULL;
    g_autofree char *id = g_strnfill(PROFILE_ID_DIGITS, '0');
    return format_render_header(format, configuration, arch, id, false, error);
}
