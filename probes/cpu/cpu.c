#include "probes/cpu/cpu.h"

void
cpu_free(Cpu *cpu)
{
    g_array_unref(cpu->processors);
    g_strfreev(cpu->features);
    g_strfreev(cpu->absent);
    g_strfreev(cpu->misreported);
    g_free(cpu->product);
    g_free(cpu->instance);
    g_free(cpu->hypervisor);
    g_free(cpu);
}

void
cpu_name_product(Cpu *cpu, const char *dmi_vendor)
{
    ProductClues clues = { .core = cpu->core,
                           .vendor = g_array_index(cpu->processors, Processor, 0).vendor,
                           .features = cpu->features,
                           .bogomips = cpu->bogomips,
                           .dmi_vendor = dmi_vendor };
    char *product = product_guess(&clues);
    if (product) {
        g_free(cpu->product);
        cpu->product = product;
    }
}
