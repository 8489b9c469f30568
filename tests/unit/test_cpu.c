#include <math.h>
#include <string.h>

#include "probes/cpu/cgroup.h"
#include "probes/cpu/cpu_parse.h"
#include "probes/cpu/cpu_read.h"
#include "probes/cpu/topology.h"
#include "probes/os/files.h"
#include "probes/os/temp_directory.h"
#include "tests/unit/add_test.h"

#define ARM(number, mips, features, vendor, part)                                                  \
    "processor\t: " number "\nBogoMIPS\t: " mips "\nFeatures\t: fp asimd " features                \
    "\nCPU implementer\t: " vendor "\nCPU part\t: " part "\n\n"
#define X86(vendor, family, model, flags)                                                          \
    "processor\t: 0\nvendor_id\t: " vendor "\ncpu family\t: " family "\nmodel\t\t: " model         \
    "\nflags\t\t: lm sse2 " flags "\n"

#define LSCPU_ARM "Architecture: aarch64\nCPU(s): 2\nVendor ID: ARM\nModel name: Cortex-A55\n"

static Cpu *
parse_cpuinfo(const char *text)
{
    g_autoptr(GError) error = NULL;
    Cpu *cpu = cpu_parse(text, &error);
    g_assert_no_error(error);
    return cpu;
}

static void
test_cores_and_products_are_named(void)
{
    static const char *const cases[][3] = {
        { ARM("0", "243.75", "", "0x41", "0xd0c"), "neoverse-n1", "probably AWS Graviton2" },
        { ARM("0", "50.00", "", "0x41", "0xd0c"), "neoverse-n1", "probably Ampere Altra" },
        { ARM("0", "2100.00", "", "0x41", "0xd40"), "neoverse-v1", "probably AWS Graviton3" },
        { ARM("0", "2000.00", "rng", "0x41", "0xd4f"), "neoverse-v2", "probably AWS Graviton4" },
        { ARM("0", "2000.00", "rng sm4", "0x41", "0xd4f"), "neoverse-v2", "probably Google Axion" },
        { ARM("0", "2000.00", "sm4", "0x41", "0xd4f"), "neoverse-v2", "probably NVIDIA Grace" },
        { ARM("0", "100.00", "", "0x41", "0xd49"), "neoverse-n2", "probably Alibaba Yitian 710" },
        { ARM("0", "125.00", "", "0x41", "0xd49"), "neoverse-n2", NULL },
        { ARM("0", "125.00", "", "0x6d", "0xd49"), "neoverse-n2", "Azure Cobalt 100" },
        { ARM("0", "48.00", "", "0x61", "0x000"), "unknown", "Apple silicon" },
        { ARM("0", "1.00", "", "0x41", "0x000"), "unknown", NULL },
        { X86("AuthenticAMD", "25", "1", ""), "znver3", NULL },
        { X86("AuthenticAMD", "25", "17", ""), "znver4", NULL },
        { X86("AuthenticAMD", "26", "208", ""), "znver5", NULL },
        { X86("AuthenticAMD", "26", "80", ""), "znver6", NULL },
        { X86("AuthenticAMD", "26", "216", ""), "znver6", NULL },
        { X86("GenuineIntel", "6", "221", ""), "clearwaterforest", NULL },
        { X86("GenuineIntel", "6", "198", ""), "arrowlake-s", NULL },
        { X86("GenuineIntel", "19", "1", ""), "diamondrapids", NULL },
        { ARM("0", "2000.00", "", "0xc0", "0xac7"), "ampere1c", "AmpereOne" },
        { X86("GenuineIntel", "6", "85", ""), "skylake-avx512", NULL },
        { X86("GenuineIntel", "6", "85", "avx512_vnni"), "cascadelake", NULL },
        { X86("HygonGenuine", "24", "1", ""), "hygon", NULL },
        { X86("CentaurHauls", "7", "1", ""), "unknown", NULL },
        { ARM("0", "100.00", "", "0x70", "0x662"), "ftc662", NULL },
        { ARM("0", "200.00", "", "0x48", "0xd02"), "hip09", NULL },
        { ARM("0", "200.00", "", "0x43", "0x0b2"), "octeontx2", NULL },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Cpu) cpu = parse_cpuinfo(cases[i][0]);
        g_assert_cmpstr(cpu->core->name, ==, cases[i][1]);
        g_assert_cmpstr(cpu->product, ==, cases[i][2]);
    }
}

/* CPU 0 is the little core, and has a feature that the big one lacks. */
static void
test_mixed_cores_keep_only_shared_features(void)
{
    g_autoptr(Cpu) cpu = parse_cpuinfo(ARM("0", "1", "crc32 atomics", "0x41", "0xd05")
                                           ARM("1", "1", "crc32", "0x41", "0xd0b"));
    g_autofree char *features = strv_join(" ", cpu->features);
    g_assert_cmpstr(cpu->core->name, ==, "cortex-a76");
    g_assert_cmpstr(features, ==, "asimd crc32 fp");
}

static void
test_misreported_lse_is_dropped(void)
{
    g_autoptr(Cpu) cpu = parse_cpuinfo(ARM("0", "1", "atomics", "0x41", "0xd05")
                                           ARM("1", "1", "atomics", "0x53", "0x002"));
    g_assert_false(strv_contains(cpu->features, "atomics"));
    g_assert_true(strv_contains(cpu->misreported, "atomics"));
}

static void
test_bad_dumps_name_their_fault(void)
{
    static const char *const cases[][2] = {
        { "", "no \"Features\"" },
        { "Features: fp asimd\n", "no \"CPU part\"" },
        { "CPU(s): 2\nFlags: fp asimd\n", "no \"Vendor ID\"" },
        { "Vendor ID: ARM\nFlags: fp asimd\n", "no \"CPU(s)\"" },
        { LSCPU_ARM, "no \"Flags\"" },
        { LSCPU_ARM "Flags: fp asimd\nModel name: Cortex-A76\n", "no \"Flags\"" },
        { LSCPU_ARM "Flags: fp asimd\n" LSCPU_ARM "Flags: fp asimd\n", "second output" },
        { LSCPU_ARM "Flags: fp asimd sve\n2 sb\n", "wrapped" },
        { LSCPU_ARM "Flags: fp asimd sve\n       xyz\n", "one name or two" },
        { "CPU(s): 2\nVendor ID: GenuineIntel\nModel: 85\nFlags: lm sse2\n", "no \"CPU family\"" },
        { X86("GenuineIntel", "6", "85", "avx\navx2"), "line 6 is not" },
        { X86("GenuineIntel", "6", "85", "avx ..."), "name of a feature" },
        { ARM("0", "1", "", "0x41", "banana"), "line 5: \"banana\"" },
        { ARM("0", "1", "crc32\natomics", "0x41", "0xd0c"), "line 4 is not" },
        { ARM("0", "1", "$(reboot)", "0x41", "0xd0c"), "name of a feature" },
        { ARM("0", "1", "", "0x41", "0xd0c") "Features: fp asimd\n", "cut short" },
        { ARM("0", "1", "", "0x41", "0xd0c") X86("GenuineIntel", "6", "85", ""), "mixes" },
        { "Features: half thumb vfp\nCPU implementer: 0x41\nCPU part: 0xd08\n", "64-bit" },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GError) error = NULL;
        g_assert_null(cpu_parse(cases[i][0], &error));
        g_assert_nonnull(strstr(error->message, cases[i][1]));
    }
}

static void
test_text_around_a_dump_changes_nothing(void)
{
    static const char *const dumps[] = { ARM("0", "50.00", "atomics", "0x41", "0xd05"),
                                         LSCPU_ARM "Flags: fp asimd atomics\n" };
    static const char *const around[][2] = {
        { "Here is the box:\n```\n", "```\n\nTell me more.\nSee https://example.org/box\n" },
        { "Architecture: arm64\nmodel: m7g\nflags: -O2\nFeatures: many\n{code}\n", "{code}\nBye" },
        { "processor: the new one\n\n", "\nthanks\nflags: -O3\nmodel: large\nModel: large\n" },
        { "```", "me@db1:~$ \n" },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(dumps) * G_N_ELEMENTS(around); i++) {
        const char *const *pair = around[i / G_N_ELEMENTS(dumps)];
        g_autofree char *text = g_strconcat(pair[0], dumps[i % G_N_ELEMENTS(dumps)], pair[1], NULL);
        g_autoptr(Cpu) cpu = parse_cpuinfo(text);
        g_autofree char *features = strv_join(" ", cpu->features);
        g_assert_cmpstr(cpu->core->name, ==, "cortex-a55");
        g_assert_cmpstr(features, ==, "asimd atomics fp");
    }
}

static void
test_weaker_core_in_a_second_fence_counts(void)
{
    g_autoptr(Cpu) cpu = parse_cpuinfo("```\n" ARM(
        "0", "1", "atomics", "0x41",
        "0xd0b") "```\nand the rest\nflags: none\n```\n" ARM("1", "1", "", "0x41", "0xd03") "```");
    g_assert_cmpuint(cpu->processors->len, ==, 2);
    g_assert_false(strv_contains(cpu->features, "atomics"));
}

static void
test_lscpu_of_mixed_cores(void)
{
    g_autoptr(Cpu) cpu =
        parse_cpuinfo("Architecture: aarch64\nCPU(s): 8\n  On-line CPU(s) list: 0-4,6\n"
                      "Vendor ID: ARM\n  BIOS Model name: Board\n"
                      "  Model name: Cortex-A76\n    Flags: fp asimd crc32\n"
                      "  Model name: Cortex-A55\n    Flags: fp asimd crc32 atomics\n");
    g_assert_cmpstr(cpu->core->name, ==, "cortex-a76");
    g_assert_cmpuint(cpu->processors->len, ==, 6);
    g_assert_false(strv_contains(cpu->features, "atomics"));
}

static TempDirectory *
directory_with(char *const *names_and_texts)
{
    TempDirectory *temp_directory = temp_directory_new(NULL, NULL);
    for (char *const *pair = names_and_texts; *pair; pair += 2)
        g_assert_true(file_write(temp_directory->path, pair[0], pair[1], NULL));
    return temp_directory;
}

/* The cpuinfo file's BogoMIPS says Cobalt; DMI knows better. */
static void
test_dmi_settles_the_product(void)
{
    g_autoptr(Cpu) cpu = parse_cpuinfo(ARM("0", "2000.00", "", "0x41", "0xd49"));
    g_autoptr(TempDirectory) dmi =
        directory_with(STRV("sys_vendor", "Alibaba Cloud\n", "product_name", "my-host\n"));
    cpu_read_dmi(cpu, dmi->path);
    g_assert_cmpstr(cpu->product, ==, "Alibaba Yitian 710");
    g_assert_null(cpu->instance);
}

static void
test_aws_names_the_instance_type(void)
{
    g_autoptr(Cpu) cpu = parse_cpuinfo(ARM("0", "1", "", "0x41", "0xd84"));
    g_autoptr(TempDirectory) dmi =
        directory_with(STRV("sys_vendor", "Amazon EC2\n", "product_name", "m9g.large\n"));
    cpu_read_dmi(cpu, dmi->path);
    g_assert_cmpstr(cpu->product, ==, "AWS Graviton5");
    g_assert_cmpstr(cpu->instance, ==, "m9g.large");
    g_assert_cmpstr(cpu->hypervisor, ==, "Nitro");
}

static void
test_parent_quota_binds_under_v2(void)
{
    g_autoptr(TempDirectory) root = directory_with(
        STRV("proc/self/cgroup", "0::/a/b\n", "proc/self/mountinfo",
             "1 2 0:3 / /c\\040g rw - cgroup2 none rw\n", "c g/a/b/cpu.max", "max 100000\n",
             "c g/a/cpu.max", "250000 100000\n", "c g/cpu.max", "800000 100000\n"));
    g_assert_cmpfloat(cgroup_quota_cpus(root->path), ==, 2.5);
}

/* A container's mount begins at its own group, and "cpuset" must not pass for "cpu". */
static void
test_container_quota_under_v1(void)
{
    g_autoptr(TempDirectory) root = directory_with(STRV(
        "proc/self/cgroup", "5:cpuset:/other\n4:cpu,cpuacct:/docker/1/job\n", "proc/self/mountinfo",
        "1 2 0:3 /docker/1 /cpu rw shared:1 - cgroup cgroup rw,cpu,cpuacct\n",
        "cpu/cpu.cfs_quota_us", "-1\n", "cpu/cpu.cfs_period_us", "100000\n",
        "cpu/job/cpu.cfs_quota_us", "150000\n", "cpu/job/cpu.cfs_period_us", "50000\n"));
    g_assert_cmpfloat(cgroup_quota_cpus(root->path), ==, 3);
    g_assert_true(isinf(cgroup_quota_cpus("/nonexistent")));
}

static char *
timed_cpus(const char *machine, const char *cpuinfo)
{
    if (isfinite(cgroup_quota_cpus("/")))
        return NULL;
    g_setenv("HWLOC_SYNTHETIC", machine, true);
    g_autoptr(Cpu) cpu = parse_cpuinfo(cpuinfo);
    g_autoptr(Topology) topology = topology_read(cpu, true, NULL);
    g_auto(GStrv) numbers = NULL;
    for (guint i = 0; i < topology->timed_cpus->len; i++)
        strv_addf(&numbers, "%d", g_array_index(topology->timed_cpus, int, i));
    return strv_join(" ", numbers);
}

static void
test_big_whole_cores_are_timed_first(void)
{
    g_autofree char *siblings = timed_cpus("core:3 pu:2", ARM("0", "1", "", "0x43", "0x0af"));
    g_autofree char *mixed = timed_cpus(
        "core:4 pu:1", ARM("0", "1", "", "0x41", "0xd05") ARM("1", "1", "", "0x41", "0xd05")
                           ARM("2", "1", "", "0x41", "0xd0b") ARM("3", "1", "", "0x41", "0xd0b"));
    if (siblings == NULL) {
        g_test_skip("a CPU quota is in force");
        return;
    }
    g_assert_cmpstr(siblings, ==, "0 2 4 1 3 5");
    g_assert_cmpstr(mixed, ==, "2 3");
}

int
main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    ADD_TEST(test_cores_and_products_are_named);
    ADD_TEST(test_mixed_cores_keep_only_shared_features);
    ADD_TEST(test_misreported_lse_is_dropped);
    ADD_TEST(test_bad_dumps_name_their_fault);
    ADD_TEST(test_text_around_a_dump_changes_nothing);
    ADD_TEST(test_weaker_core_in_a_second_fence_counts);
    ADD_TEST(test_lscpu_of_mixed_cores);
    ADD_TEST(test_dmi_settles_the_product);
    ADD_TEST(test_aws_names_the_instance_type);
    ADD_TEST(test_parent_quota_binds_under_v2);
    ADD_TEST(test_container_quota_under_v1);
    ADD_TEST(test_big_whole_cores_are_timed_first);
    return g_test_run();
}
