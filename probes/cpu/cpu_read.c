#include "probes/cpu/cpu_read.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "probes/cpu/cpu_parse.h"
#include "probes/cpu/identify.h"
#include "probes/os/files.h"

constexpr size_t MAX_CPUINFO_BYTES = 32 * MEGABYTE;

/* CPUID's signatures, and the DMI vendors that only virtual machines have. */
static const char *const hypervisors[][2] = {
    { "KVMKVMKVM", "KVM" },
    { "Microsoft Hv", "Hyper-V" },
    { "VMwareVMware", "VMware" },
    { "XenVMMXenVMM", "Xen" },
    { "TCGTCGTCGTCG", "QEMU" },
    { "QEMU", "QEMU" },
    { "VMware, Inc.", "VMware" },
    { "Xen", "Xen" },
    { "Apple Inc.", "Apple" },
    { "Microsoft Corporation", "Hyper-V" },
    { "Amazon EC2", "Nitro" },
    { "Google", "probably KVM" },
    { "Alibaba Cloud", "probably KVM" },
};

static void
name_hypervisor(Cpu *cpu, const char *signature)
{
    for (size_t i = 0; i < G_N_ELEMENTS(hypervisors); i++) {
        if (g_strcmp0(signature, hypervisors[i][0]) == 0) {
            g_free(cpu->hypervisor);
            cpu->hypervisor = g_strdup(hypervisors[i][1]);
            return;
        }
    }
}

void
cpu_read_dmi(Cpu *cpu, const char *directory)
{
    g_autofree char *vendor = file_read_value(directory, "sys_vendor");
    cpu_name_product(cpu, vendor);

    /* Elsewhere the product name is not an instance type, and may be anything. */
    if (g_strcmp0(vendor, "Amazon EC2") == 0)
        cpu->instance = file_read_value(directory, "product_name");
    if (cpu->instance && strstr(cpu->instance, ".metal")) {
        g_free(cpu->hypervisor);
        cpu->hypervisor = g_strdup("none");
    } else if (cpu->hypervisor == NULL) {
        name_hypervisor(cpu, vendor);
    }
}

static Cpu *
read_cpuinfo_file(const char *path, GError **error)
{
    g_autofree char *text = file_read_text(path, MAX_CPUINFO_BYTES, error);
    if (text == NULL)
        return NULL;
    Cpu *cpu = cpu_parse(text, error);
    if (cpu == NULL)
        g_prefix_error(error, "cannot use \"%s\" as a cpuinfo: ", path);
    else
        cpu->from_cpuinfo_file = true;
    return cpu;
}

static Cpu *
ask_cpu(GError **error)
{
    g_autofree char *text = NULL;
    size_t length;
    FILE *stream = open_memstream(&text, &length);
    if (stream == NULL)
        return fail_null(error, "cannot identify the CPU: %s", g_strerror(errno));
    identify_print(stream);
    fclose(stream);

    Cpu *cpu = cpu_parse(text, error);
    if (cpu == NULL)
        g_prefix_error(error, "cannot identify the CPU: ");
    return cpu;
}

/*
 * x86 has no AT_HWCAP worth the name: the kernel's report is /proc/cpuinfo.  On
 * either architecture, an emulator shows itself by passing another's through.
 */
static bool
take_kernel_report(Cpu *cpu, GError **error)
{
    g_autoptr(Cpu) reported =
        read_cpuinfo_file("/proc/cpuinfo", cpu->arch == ARCH_X86_64 ? error : NULL);
    cpu->emulated = reported && reported->arch != cpu->arch;
    if (cpu->arch == ARCH_AARCH64 || cpu->emulated)
        return true;
    if (reported == NULL)
        return false;

    g_strfreev(cpu->features);
    cpu->features = set_subtract(reported->features, cpu->absent);
    const Processor *identified = &g_array_index(cpu->processors, Processor, 0);
    if (identified->part == g_array_index(reported->processors, Processor, 0).part) {
        cpu->core = reported->core;
        cpu->product = g_steal_pointer(&reported->product);
    }
    if (!strv_contains(cpu->features, "hypervisor") && cpu->hypervisor == NULL)
        cpu->hypervisor = g_strdup("none");
    return true;
}

/*
 * On x86-64 QEMU's emulator signs CPUID.  On Arm its board is the same with KVM
 * and without.  But KVM passes the host's timer and vendor through, and the
 * emulator has its own: 62.5 MHz for a named core, and vendor 0 for "max".
 */
static bool
machine_is_emulated(const Cpu *cpu)
{
    const double emulator_bogomips = 125;
    if (cpu->arch == ARCH_X86_64)
        return g_strcmp0(cpu->hypervisor, "TCGTCGTCGTCG") == 0;
    g_autofree char *board = NULL;
    g_file_get_contents("/sys/firmware/devicetree/base/compatible", &board, NULL, NULL);
    bool is_qemus = g_strcmp0(board, "linux,dummy-virt") == 0 ||
                    file_exists("/sys/bus/acpi/devices", "QEMU0002:00");
    return is_qemus && (cpu->bogomips == emulator_bogomips ||
                        g_array_index(cpu->processors, Processor, 0).vendor == 0);
}

Cpu *
cpu_read(const char *cpuinfo_path, GError **error)
{
    if (cpuinfo_path)
        return read_cpuinfo_file(cpuinfo_path, error);
    g_autoptr(Cpu) cpu = ask_cpu(error);
    if (cpu == NULL || !take_kernel_report(cpu, error))
        return NULL;
    cpu->machine_emulated = !cpu->emulated && machine_is_emulated(cpu);
    name_hypervisor(cpu, cpu->hypervisor);
    cpu_read_dmi(cpu, "/sys/class/dmi/id");
    return g_steal_pointer(&cpu);
}
