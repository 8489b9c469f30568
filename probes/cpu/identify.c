#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include "identify.h"

#include <sched.h>
#include <string.h>

#if defined(__aarch64__)
#include <sys/auxv.h>

#define HWCAP_HAS_ID_REGISTERS (1UL << 11)

static void
print_bits(FILE *out, const char *names, unsigned long bits)
{
    for (; *names; bits >>= 1) {
        int length = (int) strcspn(names, " ");
        if (bits & 1)
            fprintf(out, " %.*s", length, names);
        names += length + 1;
    }
}

static void
print_processor(FILE *out)
{
    unsigned long midr = 0, timer_hz;
    if (getauxval(AT_HWCAP) & HWCAP_HAS_ID_REGISTERS)
        __asm__ __volatile__("mrs %0, midr_el1" : "=r"(midr));
    __asm__ __volatile__("mrs %0, cntfrq_el0" : "=r"(timer_hz));

    fprintf(out, "BogoMIPS: %lu.%02lu\nFeatures:", timer_hz / 500000, timer_hz / 5000 % 100);
    print_bits(out, HWCAP_NAMES, getauxval(AT_HWCAP));
    print_bits(out, HWCAP2_NAMES, getauxval(AT_HWCAP2));
    fprintf(out, "\nCPU implementer: 0x%02lx\nCPU part: 0x%03lx\n", midr >> 24 & 0xff,
            midr >> 4 & 0xfff);
}

#else
#include <cpuid.h>

enum { EAX, EBX, ECX, EDX };
enum { STATE_AVX = 0x06, STATE_AVX512 = 0xe6 }; /* registers that the kernel must save */

/* Every feature that a -march of ours can need, and some that CPUs' names commonly bring. */
static const struct {
    const char *name;
    unsigned leaf, word, bit, state;
} cpuid_features[] = {
    { "sse2", 1, EDX, 26, 0 },
    { "pni", 1, ECX, 0, 0 },
    { "pclmulqdq", 1, ECX, 1, 0 },
    { "ssse3", 1, ECX, 9, 0 },
    { "fma", 1, ECX, 12, STATE_AVX },
    { "cx16", 1, ECX, 13, 0 },
    { "sse4_1", 1, ECX, 19, 0 },
    { "sse4_2", 1, ECX, 20, 0 },
    { "movbe", 1, ECX, 22, 0 },
    { "popcnt", 1, ECX, 23, 0 },
    { "aes", 1, ECX, 25, 0 },
    { "xsave", 1, ECX, 27, 0 },
    { "avx", 1, ECX, 28, STATE_AVX },
    { "f16c", 1, ECX, 29, STATE_AVX },
    { "hypervisor", 1, ECX, 31, 0 },
    { "bmi1", 7, EBX, 3, 0 },
    { "avx2", 7, EBX, 5, STATE_AVX },
    { "bmi2", 7, EBX, 8, 0 },
    { "avx512f", 7, EBX, 16, STATE_AVX512 },
    { "avx512dq", 7, EBX, 17, STATE_AVX512 },
    { "adx", 7, EBX, 19, 0 },
    { "avx512cd", 7, EBX, 28, STATE_AVX512 },
    { "avx512bw", 7, EBX, 30, STATE_AVX512 },
    { "avx512vl", 7, EBX, 31, STATE_AVX512 },
    { "lahf_lm", 0x80000001, ECX, 0, 0 },
    { "abm", 0x80000001, ECX, 5, 0 },
    { "3dnowprefetch", 0x80000001, ECX, 8, 0 },
    { "lm", 0x80000001, EDX, 29, 0 },
};

static unsigned
cpuid_word(unsigned leaf, unsigned word)
{
    unsigned strv[4] = { 0 };
    __get_cpuid_count(leaf, 0, &strv[EAX], &strv[EBX], &strv[ECX], &strv[EDX]);
    return strv[word];
}

static void
print_features(FILE *out, const char *key, int present)
{
    unsigned state = 0, high;
    if (cpuid_word(1, ECX) & bit_OSXSAVE)
        __asm__ __volatile__("xgetbv" : "=a"(state), "=d"(high) : "c"(0));

    fprintf(out, "%s:", key);
    for (size_t i = 0; i < sizeof cpuid_features / sizeof *cpuid_features; i++) {
        unsigned word = cpuid_word(cpuid_features[i].leaf, cpuid_features[i].word);
        if ((word >> cpuid_features[i].bit & 1 && !(cpuid_features[i].state & ~state)) == present)
            fprintf(out, " %s", cpuid_features[i].name);
    }
    fputc('\n', out);
}

static void
print_processor(FILE *out)
{
    unsigned vendor[] = { cpuid_word(0, EBX), cpuid_word(0, EDX), cpuid_word(0, ECX), 0 };
    unsigned signature = cpuid_word(1, EAX);
    fprintf(out, "vendor_id: %s\ncpu family: %u\nmodel: %u\n", (const char *) vendor,
            (signature >> 8 & 0xf) + (signature >> 20 & 0xff),
            (signature >> 4 & 0xf) | (signature >> 12 & 0xf0));
    if (cpuid_word(1, ECX) >> 31) {
        unsigned highest, name[4] = { 0 };
        __cpuid(0x40000000, highest, name[0], name[1], name[2]);
        fprintf(out, "hypervisor: %s\n", highest ? (const char *) name : "");
    }
    print_features(out, "flags", 1);
    print_features(out, "absent flags", 0);
}
#endif

void
identify_print(FILE *out)
{
    enum { SETS = 8 }; /* room for 8,192 CPUs */
    cpu_set_t allowed[SETS], one[SETS];
    if (sched_getaffinity(0, sizeof allowed, allowed) != 0)
        return;

    for (size_t cpu = 0; cpu < 8 * sizeof allowed; cpu++) {
        if (!CPU_ISSET_S(cpu, sizeof allowed, allowed))
            continue;
        CPU_ZERO_S(sizeof one, one);
        CPU_SET_S(cpu, sizeof one, one);
        sched_setaffinity(0, sizeof one, one);
        fprintf(out, "processor: %zu\n", cpu);
        print_processor(out);
    }
    sched_setaffinity(0, sizeof allowed, allowed);
}

#ifdef IDENTIFY_MAIN
int
main(void)
{
    identify_print(stdout);
    return 0;
}
#endif
