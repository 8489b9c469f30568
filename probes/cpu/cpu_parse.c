#include "probes/cpu/cpu_parse.h"

#include "probes/cpu/cpuinfo.h"
#include "probes/cpu/lscpu.h"

/* Where both were pasted, /proc/cpuinfo says more. */
static bool
is_lscpu(CpuinfoLines lines)
{
    bool found = false;
    for (const CpuinfoLine *line = lines.begin; line < lines.end; line++) {
        if (cpuinfo_line_lists_features(line, "Features") ||
            cpuinfo_line_lists_features(line, "flags"))
            return false;
        found |= cpuinfo_line_lists_features(line, "Flags") || cpuinfo_line_has_key(line, "CPU(s)");
    }
    return found;
}

static void
name_cores(Cpu *cpu)
{
    g_auto(GStrv) lacking = NULL;
    for (guint i = 0; i < cpu->processors->len; i++) {
        Processor *processor = &g_array_index(cpu->processors, Processor, i);
        processor->core = core_find(processor->vendor, processor->part, cpu->features);
        set_add(&lacking, processor->core->lacks);
        if (cpu->core == NULL || processor->core->size >= cpu->core->size)
            cpu->core = processor->core;
    }
    g_auto(GStrv) reported = cpu->features;
    cpu->misreported = set_intersect(reported, lacking);
    cpu->features = set_subtract(reported, lacking);
}

Cpu *
cpu_parse(const char *text, GError **error)
{
    g_autofree char *copy = g_strdup(text);
    g_autoptr(GArray) split = cpuinfo_split_lines(copy, error);
    if (split == NULL)
        return NULL;
    const CpuinfoLine *first = (const CpuinfoLine *) split->data;
    CpuinfoLines lines = { first, split->len ? first + split->len : first };

    g_autoptr(Cpu) cpu = g_new0(Cpu, 1);
    cpu->processors = g_array_new(false, false, sizeof(Processor));
    if (!(is_lscpu(lines) ? lscpu_read : cpuinfo_read)(lines, cpu, error))
        return NULL;
    const char *base = cpu->arch == ARCH_AARCH64 ? "fp asimd" : "lm sse2";
    if (!set_has_all(cpu->features, base))
        return fail_null(error,
                         "it is not from a 64-bit CPU and kernel" DETAIL
                         "The features do not include \"%s\"." GIVE_A_CPUINFO_FILE,
                         base);
    name_cores(cpu);
    cpu_name_product(cpu, NULL);
    return g_steal_pointer(&cpu);
}
