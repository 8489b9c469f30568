#include "tuner/search/space.h"

#include <string.h>

#include "tuner/measure/samples.h"

/* A waiter that spins for longer than this between sleeps mostly keeps the holder off its CPU. */
constexpr int LONGEST_SPIN_NS = 500000;

/* A time below this is a handful of delay instructions, which the grid has as a count. */
constexpr int SHORTEST_WAIT_NS = 100;

/*
 * The grid.  Steps are of about four, and refining halves or doubles from there.
 * The wait matters most, so it varies fastest: any first part is a fair sample.
 */
static const struct {
    Shape shape;
    int wait_ns; /* 0 for a single instruction, as stock has */
} waits[] = { { SHAPE_FIXED, 4000 }, { SHAPE_FIXED, 0 },      { SHAPE_FIXED, 1000 },
              { SHAPE_FIXED, 250 },  { SHAPE_BACKOFF, 4000 }, { SHAPE_FIXED, 16000 } };
static const int tries[] = { 10, 100, 3, STOCK_MAX_SPINS };
static const int sleeps_us[] = { 100, STOCK_SLEEP_US, 300 };

Candidate *
space_find(const Space *space, const char *name)
{
    for (guint i = 0; i < space->candidates->len; i++)
        if (g_str_equal(((Candidate *) space->candidates->pdata[i])->name, name))
            return space->candidates->pdata[i];
    return NULL;
}

static Candidate *
add_candidate(Space *space, const char *name, const LockSpec *lock_spec)
{
    Candidate *candidate = g_new(Candidate, 1);
    *candidate = (Candidate){ .name = string_intern(name), .flags = space->flags };
    if (lock_spec) {
        candidate->lock_spec = *lock_spec;
        candidate->configuration =
            (Configuration){ true, lock_spec_resolve(lock_spec, &space->costs) };
    } else {
        candidate->rejection_reason = "it is the stock lock";
    }
    g_ptr_array_add(space->candidates, candidate);
    return candidate;
}

static bool
is_offered(const Space *space, const Delay *delay)
{
    return delay->arch == space->arch && set_has_all(space->features, delay->needs);
}

/* NULL if the lock is outside the search, or is there already. */
static Candidate *
add_to_search(Space *space, LockSpec lock_spec)
{
    bool within = is_offered(space, lock_spec.delay) && !(lock_spec.cas && space->in_one_server) &&
                  (lock_spec.count || !lock_spec.delay->is_brief) &&
                  (lock_spec.count || lock_spec.wait_ns >= SHORTEST_WAIT_NS) &&
                  lock_spec.wait_ns * lock_spec.tries <= LONGEST_SPIN_NS;
    return within && !space_find(space, lock_spec_get_name(&lock_spec))
               ? add_candidate(space, lock_spec_get_name(&lock_spec), &lock_spec)
               : NULL;
}

static void
add_well_known(Space *space)
{
    g_auto(GStrv) names = lock_spec_list_well_known(space->arch, space->features);
    strv_foreach (name, names)
        space_get(space, *name, NULL)->well_known = true;

    LockSpec stock = lock_spec_get_stock(space->arch);
    for (int mode = 0; !space->in_one_server && mode < ATOMICS_X86; mode++) {
        if (space->by_atomics[mode] == NULL)
            continue;
        Candidate *candidate = add_candidate(space, atomics_names[mode], &stock);
        candidate->well_known = true;
        candidate->flags = space->by_atomics[mode];
        if (candidate->flags != space->flags)
            candidate->rejection_reason = "it has other flags than those that were chosen first";
    }
}

static void
add_waits(Space *space, LockSpec lock_spec)
{
    for (size_t i = 0; i < G_N_ELEMENTS(waits); i++) {
        lock_spec.shape = waits[i].shape;
        lock_spec.wait_ns = waits[i].wait_ns;
        lock_spec.count = lock_spec.wait_ns == 0;
        for (lock_spec.delay = delays; lock_spec.delay->name; lock_spec.delay++)
            add_to_search(space, lock_spec);
    }
}

static Candidate *
add_lwlock_spin(Space *space, const Candidate *base, const LWLockSpec *lwlock_spec)
{
    Configuration configuration = base->configuration;
    lwlock_spec_resolve(lwlock_spec, space->arch, &space->costs, &configuration);
    return space_combine(space, base, &configuration);
}

Candidate *
space_add_lwlock_spin(Space *space, const Candidate *lock, const Candidate *spin)
{
    return add_lwlock_spin(space, lock, spin->lwlock_spec);
}

GPtrArray *
space_list_group(const Space *space, bool is_lwlock_grid)
{
    GPtrArray *group = g_ptr_array_new();
    for (guint i = 0; i < space->candidates->len; i++) {
        Candidate *candidate = space->candidates->pdata[i];
        if (is_lwlock_grid ? candidate->lwlock_spec != NULL
                           : !configuration_has_lwlock_spin(&candidate->configuration))
            g_ptr_array_add(group, candidate);
    }
    return group;
}

void
space_fill(Space *space)
{
    space_clear(space);
    space->candidates = g_ptr_array_new_with_free_func(g_free);
    add_candidate(space, STOCK, NULL);
    add_candidate(space, CONTROL, NULL);
    add_well_known(space);
    for (size_t sleep = 0; sleep < G_N_ELEMENTS(sleeps_us); sleep++)
        for (int load_first = 1; load_first >= 0; load_first--)
            for (size_t i = 0; i < G_N_ELEMENTS(tries); i++)
                add_waits(space, (LockSpec){ .tries = tries[i],
                                             .sleep_us = sleeps_us[sleep],
                                             .load_first = load_first });
    for (const LWLockSpec *row = lwlock_grid; row->spin_ns; row++)
        add_lwlock_spin(space, space_find(space, STOCK), row)->lwlock_spec = row;
}

Candidate *
space_combine(Space *space, const Candidate *base, const Configuration *configuration)
{
    Candidate combined = { .flags = base->flags,
                           .lock_spec = base->lock_spec,
                           .configuration = base->configuration };
    for (int i = 0; parameters[i].name; i++)
        if (configuration->values[i].is_set)
            combined.configuration.values[i] = configuration->values[i];
    g_autofree char *suffix = configuration_format_parameters(&combined.configuration);
    g_autofree char *name =
        g_strdup_printf("%.*s%s", (int) strcspn(base->name, "+"), base->name, suffix);
    Candidate *candidate = space_find(space, name);
    if (candidate == NULL) {
        combined.name = string_intern(name);
        candidate = g_memdup2(&combined, sizeof combined);
        g_ptr_array_add(space->candidates, candidate);
    }
    return candidate;
}

static Candidate *
get_lock(Space *space, const char *name, GError **error)
{
    LockSpec lock_spec;
    if (space_find(space, name) && !g_str_equal(name, CONTROL))
        return space_find(space, name);
    if (!lock_spec_parse(name, space->arch, &lock_spec) || !is_offered(space, lock_spec.delay))
        fail_usage(error,
                   "there is no candidate \"%s\" for this CPU and these flags" HINT
                   "\"pg_spintune pick --list\" lists the names, and shows how to write others.",
                   name);
    else if (lock_spec.shape == SHAPE_BURST)
        fail_usage(error,
                   "lock \"%s\" has the burst shape, which new profiles do not offer" HINT
                   "Use fixed or backoff. A stored profile with a burst lock still works.",
                   name);
    else
        return add_candidate(space, name, &lock_spec);
    return NULL;
}

/* It keeps this name, where space_combine() would spell out its parameters. */
static Candidate *
get_named_configuration(Space *space, const char *name, const Configuration *configuration)
{
    Candidate *candidate = space_find(space, name);
    if (candidate == NULL) {
        candidate = add_candidate(space, name, NULL);
        *candidate = (Candidate){ candidate->name, space->flags, .configuration = *configuration };
    }
    return candidate;
}

static bool
parse_parameters(char *const *assignments, Configuration *configuration, GError **error)
{
    strv_foreach (assignment, assignments) {
        g_auto(GStrv) sides = g_strsplit(
            g_str_equal(*assignment, LWLOCK_SPIN_NAME) ? LWLOCK_SPIN_PARAMETERS : *assignment, "=",
            2);
        if (!configuration_set_parameter(configuration, sides[0] ? sides[0] : "",
                                         sides[0] && sides[1] ? sides[1] : "", error))
            return false;
    }
    return configuration_check_spin_length(configuration, error);
}

Candidate *
space_get(Space *space, const char *name, GError **error)
{
    g_autofree char *lower = g_ascii_strdown(name, -1);
    g_auto(GStrv) parts = g_strsplit(lower, "+", -1);
    bool has_lock_name =
        parts[0] && !strchr(parts[0], '=') && !g_str_equal(parts[0], LWLOCK_SPIN_NAME);
    Configuration configuration = {};
    g_autoptr(GError) cause = NULL;
    if (!parse_parameters(parts + has_lock_name, &configuration, &cause)) {
        fail_usage(error, "cannot use the name \"%.100s\": %s", name, cause->message);
        return NULL;
    }
    if (g_str_equal(lower, LWLOCK_SPIN_NAME))
        return get_named_configuration(space, lower, &configuration);
    const Candidate *base = get_lock(space, has_lock_name ? parts[0] : *lower ? STOCK : "", error);
    return base ? space_combine(space, base, &configuration) : NULL;
}

Candidate *
space_set(Space *space, const char *name, const Configuration *configuration)
{
    g_autofree char *lock_name = g_strndup(name, strcspn(name, "+"));
    LockSpec lock_spec;
    Candidate base = { .name = !configuration->has_lock ? STOCK
                               : lock_spec_parse(lock_name, space->arch, &lock_spec)
                                   ? lock_name
                                   : "stored-lock" };
    Candidate *candidate = space_combine(space, &base, configuration);
    *candidate = (Candidate){ candidate->name, space->flags, .configuration = *configuration };
    return candidate;
}

const Flags *
space_atomics(const Space *space, const char *name, GError **error)
{
    g_autofree char *lower = g_ascii_strdown(name, -1);
    int mode = name_index(atomics_names, lower);
    if (mode < 0 || mode == ATOMICS_X86)
        fail_usage(error, "\"%s\" is no mode of atomics" HINT "Choose from llsc, outline, lse.",
                   name);
    else if (space->arch != ARCH_AARCH64)
        fail_usage(error, "--atomics is for AArch64, and this CPU is %s", arch_names[space->arch]);
    else if (space->by_atomics[mode] == NULL)
        fail_usage(error, "%s atomics cannot be had with this CPU, compiler and flags", lower);
    else
        return space->by_atomics[mode];
    return NULL;
}

void
space_refine(Space *space, const Candidate *leader, GPtrArray *added)
{
    enum { LONGER, SHORTER, MORE_TRIES, FEWER_TRIES, LONG_SLEEP, SHORT_SLEEP, ACQUIRE, N_STEPS };
    const LockSpec center = leader->lock_spec;
    LockSpec near[N_STEPS];
    for (int i = 0; i < N_STEPS; i++)
        near[i] = center;
    if (!center.delay->is_brief) {
        near[LONGER].wait_ns =
            CLAMP(2 * center.wait_ns, SHORTEST_WAIT_NS, LOCK_SPEC_LONGEST_WAIT_NS);
        near[LONGER].count = 0;
    }
    near[SHORTER].wait_ns = center.wait_ns / 2;
    near[MORE_TRIES].tries = MIN(2 * center.tries, STOCK_MAX_SPINS);
    near[FEWER_TRIES].tries = MAX(center.tries / 2, LOCK_SPEC_MIN_TRIES);
    near[LONG_SLEEP].sleep_us = MIN(2 * center.sleep_us, STOCK_SLEEP_US);
    near[SHORT_SLEEP].sleep_us = MAX(center.sleep_us / 2, LOCK_SPEC_SHORTEST_SLEEP_US);
    near[ACQUIRE].cas = !center.cas;
    for (int i = 0; i < N_STEPS; i++) {
        Candidate *candidate = add_to_search(space, near[i]);
        if (candidate)
            g_ptr_array_add(added, candidate);
    }
}

CandidateBuild
candidate_get_build(const Candidate *candidate)
{
    return (CandidateBuild){ candidate->name, candidate->flags, candidate->configuration };
}

void
space_clear(Space *space)
{
    g_clear_pointer(&space->candidates, g_ptr_array_unref);
}
