#include "tuner/profile/describe.h"

static json_t *
count_or_null(int count)
{
    return count > 0 ? json_integer(count) : json_null();
}

json_t *
describe_cpu(const Cpu *cpu, const Topology *topology)
{
    g_auto(GStrv) cores = NULL;
    for (guint i = 0; i < cpu->processors->len; i++)
        set_add(&cores, g_array_index(cpu->processors, Processor, i).core->name);

    json_t *object =
        json_pack("{ss ss so sb so so so so so}", "arch", arch_names[cpu->arch], "core",
                  cpu->core->name, "core_types", json_strv(cores), "mixed", strv_count(cores) > 1,
                  "product", json_text(cpu->product), "instance", json_text(cpu->instance),
                  "features", json_strv(cpu->features), "misreported_features",
                  json_strv(cpu->misreported), "hypervisor", json_text(cpu->hypervisor));
    json_absorb(object, json_pack("{si so so so so so so so}", "usable_cpus", topology->usable_cpus,
                                  "timed_cpus", count_or_null((int) topology->timed_cpus->len),
                                  "quota_cpus", json_figure(topology->quota_cpus), "cores",
                                  count_or_null(topology->cores), "threads_per_core",
                                  count_or_null(topology->threads_per_core), "numa_nodes",
                                  count_or_null(topology->numa_nodes), "packages",
                                  count_or_null(topology->packages), "governor",
                                  json_text(topology->governor)));
    return object;
}

static json_t *
describe_notes(const GArray *notes)
{
    json_t *list = json_array();
    for (guint i = 0; i < notes->len; i++) {
        const FlagNote *note = &g_array_index(notes, FlagNote, i);
        json_array_append_new(
            list, json_pack("{so so}", "flag", json_text(note->flag), "why", json_text(note->why)));
    }
    return list;
}

json_t *
describe_flags(const Flags *flags)
{
    return json_pack("{so ss so so so}", "cflags", json_joined(flags->strv), "atomics",
                     atomics_names[flags->atomics], "required_features", json_strv(flags->required),
                     "flag_reasons", describe_notes(flags->reasons), "refused_flags",
                     describe_notes(flags->refusals));
}

json_t *
describe_host(const Host *host, const Flags *flags)
{
    g_auto(GStrv) missing = set_subtract(flags->required, host->cpu->features);
    json_t *object =
        json_pack("{so s{ss ss ss} sb so}", "cpu", describe_cpu(host->cpu, host->topology),
                  "compiler", "id", host->compiler->id, "version", host->compiler->version,
                  "default_atomics", atomics_names[host->default_atomics], "portable",
                  host->portable, "missing", json_strv(missing));
    json_absorb(object, describe_flags(flags));
    return object;
}
