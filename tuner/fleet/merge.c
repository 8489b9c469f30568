/*
 * merge.c - which lock a fleet keeps, and the merged profile's description.
 *
 * Decisions use the typed fields of Profile.  The JSON gives only what is shown.
 */
#include "tuner/fleet/merge.h"

#include "tuner/fleet/fleet.h"
#include "tuner/profile/warnings.h"

typedef struct {
    Verdict verdict;
    Configuration configuration;
    const char *reason;
} Outcome;

static guint
count_verdict(const Fleet *fleet, Verdict verdict)
{
    guint count = 0;
    members_foreach (member, fleet)
        count += (*member)->verdict == verdict;
    return count;
}

/* Whether the fleet gets atomics that a member has only because the user named them. */
static bool
keeps_picked_atomics(const Fleet *fleet)
{
    members_foreach (member, fleet) {
        Atomics usual =
            strv_contains((*member)->cpu_features, "atomics") ? ATOMICS_LSE : ATOMICS_LLSC;
        if ((*member)->verdict == VERDICT_PICKED && (*member)->arch == ARCH_AARCH64 &&
            (*member)->atomics == fleet->atomics && fleet->atomics != usual)
            return true;
    }
    return false;
}

static Outcome
choose_configuration(const Fleet *fleet)
{
    const Configuration shared = fleet->members[0]->configuration;
    bool is_shared = true, same_atomics = true;
    members_foreach (member, fleet) {
        is_shared &= configuration_equal(&(*member)->configuration, &shared);
        same_atomics &= (*member)->atomics == fleet->atomics;
    }
    guint n_tuned = count_verdict(fleet, VERDICT_TUNED);
    guint n_picked = count_verdict(fleet, VERDICT_PICKED);

    /* A lock has passed only as the very code that the merged flags give. */
    if (is_shared && n_tuned == fleet->count && same_atomics)
        return (Outcome){ VERDICT_TUNED, shared, "one lock passed on every member" };
    if (is_shared && n_tuned == fleet->count)
        return (Outcome){ VERDICT_STOCK,
                          {},
                          "the lock passed on every member, but not with the atomics that they "
                          "must share" };
    if (is_shared && n_tuned + n_picked == fleet->count)
        return (Outcome){ VERDICT_PICKED, shared,
                          "every member has this lock, but it was picked by name and is unproven" };
    if (keeps_picked_atomics(fleet))
        return (Outcome){ VERDICT_PICKED,
                          {},
                          "the members share no lock, and their atomics were picked by name and "
                          "are unproven" };
    if (n_picked + count_verdict(fleet, VERDICT_UNMEASURED) == fleet->count)
        return (Outcome){ VERDICT_UNMEASURED,
                          {},
                          n_picked ? "no member was measured, and they share no picked lock"
                                   : "no member was measured" };
    if (n_tuned == 0)
        return (Outcome){ count_verdict(fleet, VERDICT_STOCK) ? VERDICT_STOCK
                                                              : VERDICT_INCONCLUSIVE,
                          {},
                          "no member has a tuned lock" };
    return (Outcome){ VERDICT_STOCK,
                      {},
                      "no one lock has passed on every member; \"tune --candidate DIR\" tries one "
                      "member's on the others" };
}

/* By evidence first, as a kernel's ratio and a server's cannot be compared. */
static guint
find_weakest(const Fleet *fleet)
{
    guint weakest = 0;
    for (guint i = 1; i < fleet->count; i++) {
        const Profile *member = fleet->members[i], *so_far = fleet->members[weakest];
        if (member->evidence < so_far->evidence ||
            (member->evidence == so_far->evidence && member->speedup < so_far->speedup))
            weakest = i;
    }
    return weakest;
}

static json_t *
describe_member(const Fleet *fleet, const Profile *member, const Outcome *outcome)
{
    g_auto(GStrv) losses = NULL;
    g_auto(GStrv) flags = set_subtract(member->added_flags, fleet->added);
    g_autofree char *flag_list = strv_join(" ", flags);
    g_autofree char *suffix = configuration_format_parameters(&member->configuration);
    g_autofree char *choice = member->configuration.has_lock ? g_strconcat("its lock", suffix, NULL)
                                                             : g_strconcat("stock", suffix, NULL);
    bool is_lost = !configuration_equal(&member->configuration, &outcome->configuration);
    if (is_lost && member->verdict == VERDICT_PICKED)
        strv_addf(&losses, "%s (picked, and unproven)", choice);
    else if (is_lost)
        strv_addf(&losses, "%s (%.2f times stock in %s)", choice, member->speedup,
                  member->evidence == EVIDENCE_SERVER ? "a server" : "kernels");
    if (member->atomics != fleet->atomics)
        strv_addf(&losses, "%s atomics for %s", atomics_names[member->atomics],
                  atomics_names[fleet->atomics]);
    if (flags)
        strv_add(&losses, flag_list);
    g_autofree char *all = strv_join("; ", losses);
    const char *instance = member->instance;
    return json_pack("{so ss ss ss so}", "name",
                     json_textf("%s (%.8s)", *instance ? instance : member->core, member->id), "id",
                     member->id, "verdict", verdict_names[member->verdict], "evidence",
                     evidence_names[member->evidence], "gives_up",
                     json_textf("gives up %s", losses ? all : "nothing"));
}

/* A text that every member shows, or else `otherwise`. */
static json_t *
shared_text(const Fleet *fleet, const char *path, const char *otherwise)
{
    const char *text = json_text_at(fleet->members[0]->json, path);
    members_foreach (member, fleet)
        if (!*text || !g_str_equal(json_text_at((*member)->json, path), text))
            return json_text(otherwise);
    return json_text(text);
}

static json_t *
describe_cpu_in_common(const Fleet *fleet)
{
    int fewest = G_MAXINT;
    g_auto(GStrv) misreported = NULL;
    members_foreach (member, fleet) {
        fewest = MIN(fewest, (*member)->usable_cpus);

        /* Past the limit the profile is refused when it is stored, so the rest need no time. */
        if (strv_count(misreported) > CPU_MAX_FEATURES)
            continue;
        g_auto(GStrv) more = set_subtract((*member)->cpu_misreported, misreported);
        strv_extend(&misreported, more);
    }
    return json_pack("{ss so so so so si so}", "arch", arch_names[fleet->members[0]->arch], "core",
                     shared_text(fleet, "cpu.core", "mixed"), "features",
                     json_strv(fleet->features), "product", shared_text(fleet, "cpu.product", NULL),
                     "instance", shared_text(fleet, "cpu.instance", NULL), "usable_cpus", fewest,
                     "misreported_features", json_strv(misreported));
}

static void
copy_fields(json_t *to, const Profile *from, char *const *keys)
{
    strv_foreach (key, keys)
        if (json_at(from->json, *key))
            json_object_set(to, *key, json_at(from->json, *key));
}

static json_t *
describe_outcome(const Outcome *outcome, const Profile *weakest)
{
    json_t *description =
        json_pack("{ss ss ss sn ss s{sn sn sn} s[]}", "verdict", verdict_names[outcome->verdict],
                  "evidence", evidence_names[weakest->evidence], "winner", "stock", "finalist",
                  "reason", outcome->reason, "speedup", "estimate", "low", "high", "cells");
    copy_fields(description, weakest, STRV("date", "compiler", "baseline"));
    if (!configuration_is_stock(&outcome->configuration))
        copy_fields(description, weakest, STRV("winner"));
    if (outcome->verdict == VERDICT_TUNED) {
        copy_fields(description, weakest,
                    STRV("finalist", "speedup", "rounds", "cells", "control", "limits"));
        json_object_set_new(description, "reason",
                            json_textf("%s; on the weakest, %s", outcome->reason,
                                       json_text_at(weakest->json, "reason")));
    }
    return description;
}

static json_t *
describe_fleet(const Fleet *fleet, const Outcome *outcome)
{
    json_t *list = json_array();
    g_auto(GStrv) artificial = NULL;
    members_foreach (member, fleet) {
        json_array_append_new(list, describe_member(fleet, *member, outcome));
        g_auto(GStrv) member_loads = configuration_is_stock(&outcome->configuration)
                                         ? NULL
                                         : profile_artificial_gains(*member);
        strv_foreach (load, member_loads)
            set_add(&artificial, *load);
    }
    return json_pack("{so so so ss}", "cpu", describe_cpu_in_common(fleet), "members", list,
                     "artificial_gains", json_strv(artificial), "flags_note",
                     "common to the members; any timing was under a member's own flags");
}

Profile *
merge_profiles(Profile *const *members, char *const *names, guint *weakest, GError **error)
{
    g_auto(Fleet) fleet = { .members = members, .count = strv_count(names) };
    if (!fleet_choose_flags(&fleet, names, error))
        return NULL;
    Outcome outcome = choose_configuration(&fleet);
    *weakest = find_weakest(&fleet);

    g_autoptr(json_t) description = describe_outcome(&outcome, members[*weakest]);
    json_absorb(description, describe_fleet(&fleet, &outcome));
    g_auto(GStrv) cflags = strv_concat(fleet.user_flags, fleet.added);
    Recipe recipe = { members[0]->arch, fleet.atomics, &outcome.configuration,
                      cflags,           fleet.added,   fleet.required };
    return profile_new(&recipe, description);
}
