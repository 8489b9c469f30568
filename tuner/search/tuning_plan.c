#include "tuner/search/tuning_plan.h"

#include <string.h>

static bool
read_candidate_profile(TuningPlan *plan, const char *path, GError **error)
{
    const Profile *profile = plan->candidate_profile = profile_read(path, error);
    if (profile == NULL)
        return false;
    const Configuration *configuration = &profile->configuration;
    if (configuration_is_stock(configuration))
        return fail(error, "\"%s\" keeps the stock lock, so it has no candidate to confirm", path);
    if (profile->arch != plan->host->cpu->arch)
        return fail(error, "\"%s\" is for %s", path, arch_names[profile->arch]);
    if (configuration->has_lock &&
        !set_has_all(plan->space.space.features, configuration->lock.delay->needs))
        return fail(error, "the lock of \"%s\" needs %s, which cannot be used here", path,
                    configuration->lock.delay->needs);
    return true;
}

/* A profile's lock is confirmed with its own counts, not with ones converted afresh. */
static Candidate *
find_candidate(TuningPlan *plan, GError **error)
{
    const Profile *profile = plan->candidate_profile;
    return profile ? space_set(&plan->space.space, profile->winner, &profile->configuration)
                   : space_get(&plan->space.space, plan->options->candidate, error);
}

static bool
check_candidate(const TuningPlan *plan, const Candidate *candidate, GError **error)
{
    if (candidate->name == STOCK)
        return fail_usage(error, "\"stock\" is what a candidate is compared with");
    if (candidate->flags->atomics == ATOMICS_LLSC && plan->host->flags->atomics != ATOMICS_LLSC)
        return fail_usage(error,
                          "\"%s\" cannot win here: LL/SC collapses rarely and badly, so it is not "
                          "chosen where LSE can be had",
                          candidate->name);
    const Parameter *parameter = configuration_find_static_parameter(&candidate->configuration);
    return parameter == NULL || plan->options->server ||
           fail_usage(error, "the kernels cannot time %s" HINT "Add --server and --pg-source DIR.",
                      parameter->name);
}

bool
tuning_plan_read_candidate(TuningPlan *plan, GError **error)
{
    const char *argument = plan->options->candidate;
    if (argument == NULL)
        return true;
    if (plan->unmeasured && !plan->host->emulated)
        return fail_usage(error,
                          "cannot confirm a candidate: %s" HINT
                          "\"pg_spintune pick\" writes a profile for a lock without timing it.",
                          plan->unmeasured);
    if ((strchr(argument, '/') || g_file_test(argument, G_FILE_TEST_EXISTS)) &&
        !read_candidate_profile(plan, argument, error))
        return false;
    const Candidate *candidate = find_candidate(plan, error);
    if (candidate == NULL || !check_candidate(plan, candidate, error))
        return false;

    /* A mode of atomics names flags too, and stock is then built with them. */
    plan->candidate_name = candidate->name;
    plan->space.space.flags = candidate->flags;
    return true;
}

const Candidate *
tuning_plan_fill_space(TuningPlan *plan, const DelayCosts *costs)
{
    host_space_refill(&plan->space, plan->space.space.flags, costs);
    Candidate *candidate = plan->candidate_name ? find_candidate(plan, NULL) : NULL;
    if (candidate) {
        candidate->flags = plan->space.space.flags;
        candidate->rejection_reason = NULL;
    }
    return candidate;
}

void
tuning_plan_clear(TuningPlan *plan)
{
    g_clear_pointer(&plan->candidate_profile, profile_free);
    host_space_clear(&plan->space);
    plan_servers_clear(&plan->load);
}
