#include "probes/compiler/isa.h"

#include <string.h>

#define V8_1 "crc32 atomics asimdrdm"
#define V8_3 V8_1 " jscvt fcma lrcpc paca"
#define V8_4 V8_3 " asimddp asimdfhm flagm ilrcpc uscat"
#define X86_V2 "cx16 lahf_lm popcnt pni ssse3 sse4_1 sse4_2"
#define X86_V3 X86_V2 " avx avx2 bmi1 bmi2 f16c fma abm movbe xsave"
#define X86_V4 X86_V3 " avx512f avx512bw avx512cd avx512dq avx512vl"

/*
 * Armv8.5 and later are left out.  They give a database next to nothing, and
 * imply ssbs and bti, which kernel updates have hidden on working hosts.
 * Armv8.3 needs paca since hardening flags then emit instructions that trap
 * without it.  Armv8.4 needs asimdfhm since +fp16 then includes it, and GCC 10
 * has no macro to say so.
 */
static const IsaOption levels[] = {
    { ARCH_AARCH64, "armv8.4-a", V8_4, "__ARM_FEATURE_JCVT" },
    { ARCH_AARCH64, "armv8.3-a", V8_3, "__ARM_FEATURE_JCVT" },
    { ARCH_AARCH64, "armv8.2-a", V8_1 " dcpop", "__ARM_FEATURE_QRDMX" },
    { ARCH_AARCH64, "armv8.1-a", V8_1, "__ARM_FEATURE_QRDMX" },
    { ARCH_AARCH64, "armv8-a", "", NULL },
    { ARCH_X86_64, "x86-64-v4", X86_V4, "__AVX512VL__" },
    { ARCH_X86_64, "x86-64-v3", X86_V3, "__MOVBE__" },
    { ARCH_X86_64, "x86-64-v2", X86_V2, "__LAHF_SAHF__" },
    { ARCH_X86_64, "x86-64", "", NULL },
};

/*
 * Only what compilers use unasked, or what PostgreSQL and its extensions test
 * for.  Crypto, RNG and MTE would tie a build to a host and gain it nothing.
 */
static const IsaOption extensions[] = {
    { ARCH_AARCH64, "+crc", "crc32", "__ARM_FEATURE_CRC32" },
    { ARCH_AARCH64, "+lse", "atomics", NULL },
    { ARCH_AARCH64, "+rcpc", "lrcpc", NULL },
    { ARCH_AARCH64, "+dotprod", "asimddp", "__ARM_FEATURE_DOTPROD" },
    { ARCH_AARCH64, "+fp16", "fphp asimdhp", "__ARM_FEATURE_FP16_SCALAR_ARITHMETIC" },
    { ARCH_AARCH64, "+sve", "sve fphp asimdhp fcma", "__ARM_FEATURE_SVE" },
    { ARCH_AARCH64, "+sve2", "sve2 sve fphp asimdhp fcma", "__ARM_FEATURE_SVE2" },
    { ARCH_X86_64, "-mpopcnt", "popcnt", "__POPCNT__" },
    { ARCH_X86_64, "-msse4.2", "popcnt pni ssse3 sse4_1 sse4_2", "__SSE4_2__" },
    { ARCH_X86_64, "-mavx2", X86_V2 " xsave avx avx2", "__AVX2__" },
    { ARCH_X86_64, "-mbmi", "bmi1", "__BMI__" },
    { ARCH_X86_64, "-mbmi2", "bmi2", "__BMI2__" },
};

GPtrArray *
isa_levels(Arch arch, char *const *features)
{
    GPtrArray *found = g_ptr_array_new();
    for (size_t i = 0; i < G_N_ELEMENTS(levels); i++)
        if (levels[i].arch == arch && set_has_all(features, levels[i].needs))
            g_ptr_array_add(found, (void *) &levels[i]);
    return found;
}

GPtrArray *
isa_extensions(const IsaOption *level, char *const *features)
{
    g_auto(GStrv) included = strv_split(level->needs);
    GPtrArray *found = g_ptr_array_new();
    for (size_t i = 0; i < G_N_ELEMENTS(extensions); i++)
        if (extensions[i].arch == level->arch && set_has_all(features, extensions[i].needs) &&
            !set_has_all(included, extensions[i].needs))
            g_ptr_array_add(found, (void *) &extensions[i]);
    return found;
}

char **
isa_flags(const IsaOption *level, const GPtrArray *chosen)
{
    g_autoptr(GString) text = g_string_new("-march=");
    g_string_append(text, level->name);
    for (guint i = 0; i < chosen->len; i++) {
        const IsaOption *extension = chosen->pdata[i];
        g_string_append_printf(text, "%s%s", *extension->name == '+' ? "" : " ", extension->name);
    }
    return strv_split(text->str);
}

void
isa_add_needs(char ***required, Arch arch, const char *march)
{
    g_auto(GStrv) parts = g_strsplit(march, "+", -1);
    if (parts[0] == NULL || strstr(march, "+no"))
        return;
    for (size_t i = 0; i < G_N_ELEMENTS(levels); i++)
        if (levels[i].arch == arch && g_str_equal(levels[i].name, parts[0]))
            set_add(required, levels[i].needs);
    for (size_t i = 0; i < G_N_ELEMENTS(extensions); i++)
        if (extensions[i].arch == arch && strv_contains(parts + 1, extensions[i].name + 1))
            set_add(required, extensions[i].needs);
}
