#include "tuner/profile/configuration.h"

/* A backend cannot be interrupted while it spins.  This is a few milliseconds on any CPU. */
constexpr int MAX_SPIN_INSTRUCTIONS = 100000;

bool
configuration_is_stock(const Configuration *configuration)
{
    return configuration_equal(configuration, &(Configuration){});
}

bool
configuration_equal(const Configuration *a, const Configuration *b)
{
    return a->has_lock == b->has_lock && (!a->has_lock || lock_equal(&a->lock, &b->lock)) &&
           configuration_parameters_equal(a, b);
}

bool
configuration_parameters_equal(const Configuration *a, const Configuration *b)
{
    for (int i = 0; parameters[i].name; i++)
        if (a->values[i].is_set != b->values[i].is_set || a->values[i].value != b->values[i].value)
            return false;
    return true;
}

const Parameter *
configuration_find_static_parameter(const Configuration *configuration)
{
    for (int i = 0; parameters[i].name; i++)
        if (configuration->values[i].is_set && !parameters[i].is_live)
            return &parameters[i];
    return NULL;
}

bool
configuration_has_lwlock_spin(const Configuration *configuration)
{
    for (int i = 0; parameters[i].name; i++)
        if (configuration->values[i].is_set && parameters[i].is_live)
            return true;
    return false;
}

int
configuration_get_value(const Configuration *configuration, const char *name)
{
    int index = parameter_find_index(name);
    g_assert(index >= 0);
    ParameterValue value = configuration->values[index];
    return value.is_set ? value.value : parameters[index].stock_value;
}

const Delay *
configuration_get_lwlock_delay(const Configuration *configuration, Arch arch)
{
    return configuration->has_lock && !configuration->lock.delay->is_brief
               ? configuration->lock.delay
               : delay_find(arch, NULL);
}

bool
configuration_check_spin_length(const Configuration *configuration, GError **error)
{
    int instruction_count = configuration_get_value(configuration, LWLOCK_SPIN_COUNT) *
                            configuration_get_value(configuration, LWLOCK_DELAY_COUNT);
    return instruction_count <= MAX_SPIN_INSTRUCTIONS ||
           fail(error, LWLOCK_SPIN_COUNT " times " LWLOCK_DELAY_COUNT " is %d; expected at most %d",
                instruction_count, MAX_SPIN_INSTRUCTIONS);
}

bool
configuration_set_parameter(Configuration *configuration, const char *name, const char *value,
                            GError **error)
{
    int index = parameter_find_index(name);
    if (index < 0) {
        g_autofree char *known_names = parameter_list_names();
        return fail(error, "there is no parameter \"%.60s\"" DETAIL "This release has: %s.", name,
                    known_names);
    }
    const Parameter *parameter = &parameters[index];
    gint64 number;
    if (!g_ascii_string_to_signed(value, 10, parameter->min_value, parameter->max_value, &number,
                                  NULL))
        return fail(error, "%s has the invalid value \"%.40s\"; expected an integer from %d to %d",
                    name, value, parameter->min_value, parameter->max_value);
    if (configuration->values[index].is_set)
        return fail(error, "%s is given twice", name);
    configuration->values[index] = (ParameterValue){ true, (int) number };
    return true;
}

char *
configuration_format_parameters(const Configuration *configuration)
{
    GString *suffix = g_string_new(NULL);
    for (int i = 0; parameters[i].name; i++)
        if (configuration->values[i].is_set)
            g_string_append_printf(suffix, "+%s=%d", parameters[i].name,
                                   configuration->values[i].value);
    return g_string_free(suffix, false);
}

json_t *
configuration_parameters_to_json(const Configuration *configuration)
{
    json_t *object = json_object();
    for (int i = 0; parameters[i].name; i++)
        if (configuration->values[i].is_set)
            json_object_set_new(object, parameters[i].name,
                                json_integer(configuration->values[i].value));
    return object;
}
