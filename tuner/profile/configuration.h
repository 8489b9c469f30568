/*
 * configuration.h - everything that a header can change: a spinlock, and parameters.  No I/O.
 *
 * All zeros is stock, which is the tree as it stands.  A parameter that is set to
 * its stock value is not stock, because the tree may have been edited.
 */
#pragma once

#include "tuner/profile/lock.h"
#include "tuner/profile/parameter.h"

typedef struct {
    bool is_set;
    int value;
} ParameterValue;

typedef struct {
    bool has_lock;
    Lock lock;
    ParameterValue values[MAX_PARAMETERS]; /* by index in parameters[] */
} Configuration;

bool configuration_is_stock(const Configuration *configuration);
bool configuration_equal(const Configuration *a, const Configuration *b);
bool configuration_parameters_equal(const Configuration *a, const Configuration *b);

/* The first parameter that is set and needs a server build of its own, or NULL. */
const Parameter *configuration_find_static_parameter(const Configuration *configuration);

/* Whether it sets a parameter of the spin before an LWLock sleep. */
bool configuration_has_lwlock_spin(const Configuration *configuration);

/* The value of a known parameter: the stock value if it is not set. */
int configuration_get_value(const Configuration *configuration, const char *name);

/* That spin's delay instruction: the lock's, unless it has none that takes time. */
const Delay *configuration_get_lwlock_delay(const Configuration *configuration, Arch arch);

/* Fails where valid values together make that spin too long. */
[[nodiscard]] bool configuration_check_spin_length(const Configuration *configuration,
                                                   GError **error);

/* Fails on an unknown `name`, on one that is set already, and on a `value` out of range. */
[[nodiscard]] bool configuration_set_parameter(Configuration *configuration, const char *name,
                                               const char *value, GError **error);

/* The suffix of a candidate's name, as in "+wal_insert_locks=16"; "" if none is set. */
char *configuration_format_parameters(const Configuration *configuration);

/* An object of the parameters that are set. */
json_t *configuration_parameters_to_json(const Configuration *configuration);
