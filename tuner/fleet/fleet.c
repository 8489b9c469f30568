#include "tuner/fleet/fleet.h"

#include "probes/compiler/isa.h"

void
fleet_clear(Fleet *fleet)
{
    g_strfreev(fleet->user_flags);
    g_strfreev(fleet->features);
    g_strfreev(fleet->required);
    g_strfreev(fleet->added);
}

static void
intersect_into(char ***set, char *const *other)
{
    g_auto(GStrv) before = *set;
    *set = set_intersect(before, other);
}

static bool
are_same_strv(char *const *a, char *const *b)
{
    g_autofree char *left = strv_quote_shell(a), *right = strv_quote_shell(b);
    return g_str_equal(left, right);
}

static bool
find_common_ground(Fleet *fleet, char *const *names, GError **error)
{
    const Profile *first = fleet->members[0];
    fleet->user_flags = set_subtract(first->cflags, first->added_flags);
    fleet->features = strv_concat(first->cpu_features, NULL);
    fleet->required = strv_concat(first->required, NULL);
    for (guint i = 1; i < fleet->count; i++) {
        const Profile *member = fleet->members[i];
        if (member->arch != first->arch)
            return fail(error,
                        "cannot merge profiles of different architectures" DETAIL
                        "\"%s\" is for %s, and \"%s\" for %s." HINT
                        "Merge each architecture's apart.",
                        names[0], arch_names[first->arch], names[i], arch_names[member->arch]);
        g_auto(GStrv) member_flags = set_subtract(member->cflags, member->added_flags);
        g_autofree char *theirs = strv_quote_shell(member_flags),
                        *shared = strv_quote_shell(fleet->user_flags);
        if (!g_str_equal(theirs, shared))
            return fail(error,
                        "cannot merge profiles tuned with different --cflags" DETAIL
                        "\"%s\" has \"%s\", and \"%s\" has \"%s\".",
                        names[0], shared, names[i], theirs);
        intersect_into(&fleet->features, member->cpu_features);
        intersect_into(&fleet->required, member->required);
    }
    return true;
}

/* The first member's added flag with this prefix, if all have one.  *same says if they agree. */
static const char *
added_for_all(const Fleet *fleet, const char *prefix, bool *same)
{
    const char *first = strv_find_prefix(fleet->members[0]->added_flags, prefix);
    *same = true;
    members_foreach (member, fleet) {
        const char *flag = strv_find_prefix((*member)->added_flags, prefix);
        if (flag == NULL)
            return NULL;
        *same &= g_str_equal(flag, first);
    }
    return first;
}

static void
choose_atomics(Fleet *fleet)
{
    bool any_lse = false, outline_unsafe = false;
    members_foreach (member, fleet) {
        bool has_lse = strv_contains((*member)->cpu_features, "atomics");
        any_lse |= has_lse || (*member)->atomics == ATOMICS_OUTLINE;

        /* LL/SC on a CPU with LSE was picked, or its toolchain has no outline helpers. */
        outline_unsafe |= (has_lse && (*member)->atomics == ATOMICS_LLSC) ||
                          strv_count((*member)->cpu_misreported) > 0;
    }
    if (strv_contains(fleet->required, "atomics")) {
        fleet->atomics = ATOMICS_LSE;
    } else if (strv_contains(fleet->user_flags, "-moutline-atomics") ||
               strv_contains(fleet->user_flags, "-mno-outline-atomics")) {
        fleet->atomics =
            strv_contains(fleet->user_flags, "-moutline-atomics") ? ATOMICS_OUTLINE : ATOMICS_LLSC;
    } else {
        fleet->atomics = any_lse && !outline_unsafe ? ATOMICS_OUTLINE : ATOMICS_LLSC;
        strv_add(&fleet->added,
                 fleet->atomics == ATOMICS_OUTLINE ? "-moutline-atomics" : "-mno-outline-atomics");
    }
}

static void
choose_flags(Fleet *fleet)
{
    const Profile *first = fleet->members[0];
    fleet->atomics = first->atomics;
    bool alike = true, forbids_fma = false;
    members_foreach (member, fleet) {
        alike &= (*member)->atomics == first->atomics &&
                 are_same_strv((*member)->added_flags, first->added_flags);
        forbids_fma |= strv_contains((*member)->added_flags, "-ffp-contract=off");
    }
    if (alike) {
        fleet->added = strv_concat(first->added_flags, NULL);
        return;
    }
    bool same;
    if (added_for_all(fleet, "-march=", &same)) {
        g_autoptr(GPtrArray) levels = isa_levels(first->arch, fleet->required);
        g_autoptr(GPtrArray) extensions = isa_extensions(levels->pdata[0], fleet->required);
        fleet->added = isa_flags(levels->pdata[0], extensions);
    }
    if (first->arch == ARCH_AARCH64)
        choose_atomics(fleet);
    const char *tune = added_for_all(fleet, "-mtune=", &same);
    if (tune && same)
        strv_add(&fleet->added, tune);

    /* One member is enough: an older release left it out beside the user's own -march. */
    if (forbids_fma &&
        (added_for_all(fleet, "-ffp-contract=", &same) || strv_contains(fleet->required, "fma")))
        strv_add(&fleet->added, "-ffp-contract=off");
}

/* A feature that every member's delay needs may be required for that alone. */
static void
drop_needs_of_delay(Fleet *fleet)
{
    const Lock *first = &fleet->members[0]->configuration.lock;
    members_foreach (member, fleet)
        if (!(*member)->configuration.has_lock ||
            g_strcmp0((*member)->configuration.lock.delay->needs, first->delay->needs) != 0)
            return;
    g_auto(GStrv) before = fleet->required;
    fleet->required = set_subtract(before, STRV((char *) first->delay->needs));
}

bool
fleet_choose_flags(Fleet *fleet, char *const *names, GError **error)
{
    for (guint i = 0; i < fleet->count; i++)
        if (!fleet->members[i]->cpu_known)
            return fail(error,
                        "cannot merge \"%s\": its CPU is not known" DETAIL
                        "\"cpu.features\" and \"cpu.misreported_features\" must be lists of "
                        "names." HINT "Restore it, or run tune again.",
                        names[i]);
    if (!find_common_ground(fleet, names, error))
        return false;
    drop_needs_of_delay(fleet);
    choose_flags(fleet);
    return true;
}
