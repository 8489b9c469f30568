#include "probes/compiler/needs.h"

#include <string.h>

#include "probes/compiler/features.h"
#include "probes/compiler/isa.h"

/* AArch64's macros are not spelled like its flags.  They reveal the compiler's defaults too. */
static const char *const arm_macro_features[][2] = {
    { "__ARM_FEATURE_AES", "aes" },
    { "__ARM_FEATURE_ATOMICS", "atomics" },
    { "__ARM_FEATURE_BF16_VECTOR_ARITHMETIC", "bf16" },
    { "__ARM_FEATURE_COMPLEX", "fcma" },
    { "__ARM_FEATURE_CRC32", "crc32" },
    { "__ARM_FEATURE_CSSC", "cssc" },
    { "__ARM_FEATURE_DOTPROD", "asimddp" },
    { "__ARM_FEATURE_FP16_FML", "asimdfhm" },
    { "__ARM_FEATURE_FP16_SCALAR_ARITHMETIC", "fphp" },
    { "__ARM_FEATURE_FP16_VECTOR_ARITHMETIC", "asimdhp" },
    { "__ARM_FEATURE_FRINT", "frint" },
    { "__ARM_FEATURE_JCVT", "jscvt" },
    { "__ARM_FEATURE_MATMUL_INT8", "i8mm" },
    { "__ARM_FEATURE_MOPS", "mops" },
    { "__ARM_FEATURE_QRDMX", "asimdrdm" },
    { "__ARM_FEATURE_RCPC", "lrcpc" },
    { "__ARM_FEATURE_SHA2", "sha2" },
    { "__ARM_FEATURE_SHA3", "sha3" },
    { "__ARM_FEATURE_SM4", "sm4" },
    { "__ARM_FEATURE_SME", "sme" },
    { "__ARM_FEATURE_SME2", "sme2" },
    { "__ARM_FEATURE_SVE", "sve" },
    { "__ARM_FEATURE_SVE2", "sve2" },
    { "__ARM_FEATURE_SVE2_BITPERM", "svebitperm" },
    { "__ARM_FEATURE_SVE2p1", "sve2p1" },
};

/*
 * A stored profile is checked without a compiler.  These CPU names imply a feature that its
 * "required_features" may leave out.
 */
static const struct {
    const char *cpu_names, *feature;
} implied_features[] = {
    { "arrowlake arrowlake-s lunarlake pantherlake wildcatlake novalake sierraforest grandridge "
      "clearwaterforest diamondrapids znver6",
      "avxvnniint8" },
    { "ampere1c fujitsu-monaka olympus", "faminmax" },
};

/* A macro with such a name is an ISA feature, even if no flag of the user's defines it. */
#define X86_FEATURE_FAMILIES "^__(AVX|AMX|APX)"

/* The macros that -march adds are of this form, but for those that name the CPU or describe types.
 */
#define X86_FEATURE_MACRO "^__(?!FLT|BIGGEST_ALIGNMENT)[A-Z0-9]\\w*__$"

/* Armv9.6.  A later level may include features that features.c lacks. */
constexpr int MAX_KNOWN_ARM_MINOR = 11;

/* From Armv8.3 on, code that signs return addresses uses instructions that trap on older CPUs. */
constexpr int PAUTH_SINCE_MINOR = 3;

/* Armv9.0 includes Armv8.5, and so on. */
constexpr int ARMV9_FIRST_MINOR = 5;

/* N, for a level that includes Armv8.N. */
static guint
arm_minor(const char *level)
{
    bool v9 = g_str_has_prefix(level, "armv9");
    if (!v9 && !g_str_has_prefix(level, "armv8"))
        return 0;
    const char *rest = level + strlen("armv8");
    guint minor = *rest == '.' ? (guint) g_ascii_strtoull(rest + 1, NULL, 10) : 0;
    return v9 ? minor + ARMV9_FIRST_MINOR : minor;
}

static void
add_feature(Needs *needs, const Feature *feature, const char *name, bool is_named)
{
    if (feature && !is_named && !feature->is_automatic)
        return;
    if (feature && feature->kernel_name)
        set_add(&needs->required, feature->kernel_name);
    else if (needs->unmatched == NULL)
        needs->unmatched = g_strdup(name);
}

static void
add_implied_features(Needs *needs, Arch arch, const char *cpu_name)
{
    for (size_t i = 0; i < G_N_ELEMENTS(implied_features); i++) {
        g_auto(GStrv) names = strv_split(implied_features[i].cpu_names);
        if (strv_contains(names, cpu_name))
            add_feature(needs, feature_find(arch, implied_features[i].feature), cpu_name, false);
    }
}

static bool
is_disabled_by(char *const *modifiers, const Feature *feature)
{
    strv_foreach (modifier, modifiers)
        if (g_str_has_prefix(*modifier, "no") &&
            feature_find(ARCH_AARCH64, *modifier + strlen("no")) == feature)
            return true;
    return false;
}

/* `march` is a value of -march or -mcpu, and `is_named` says whether the user wrote it. */
static void
add_arm_target(Needs *needs, const char *march, bool is_named, char *const *macros)
{
    g_auto(GStrv) parts = g_strsplit(march, "+", -1);
    if (parts[0] == NULL)
        return;
    guint minor = arm_minor(parts[0]);
    if (minor > MAX_KNOWN_ARM_MINOR || g_regex_match_simple("^armv(?![89]\\b)", parts[0], 0, 0))
        add_feature(needs, NULL, parts[0], is_named);
    add_implied_features(needs, ARCH_AARCH64, parts[0]);
    for (const Feature *feature = feature_get_table(ARCH_AARCH64); feature->spellings; feature++)
        if (feature->since_minor && minor >= feature->since_minor &&
            !is_disabled_by(parts + 1, feature))
            add_feature(needs, feature, parts[0], false);
    strv_foreach (modifier, parts + 1) {
        const Feature *feature = feature_find(ARCH_AARCH64, *modifier);
        g_autofree char *name = g_strconcat("+", *modifier, NULL);
        if (!g_str_has_prefix(*modifier, "no") && !(feature && is_disabled_by(modifier, feature)))
            add_feature(needs, feature, name, is_named);
    }
    if (minor >= PAUTH_SINCE_MINOR && strv_contains(macros, "__ARM_FEATURE_PAC_DEFAULT"))
        set_add(&needs->required, "paca");
}

static void
add_x86_macros(Needs *needs, const CompilerTarget *target)
{
    strv_foreach (macro, target->macros) {
        const Feature *feature = feature_find(ARCH_X86_64, *macro);
        if (feature || g_regex_match_simple(X86_FEATURE_FAMILIES, *macro, 0, 0) ||
            (strv_contains(target->march_macros, *macro) &&
             g_regex_match_simple(X86_FEATURE_MACRO, *macro, 0, 0)))
            add_feature(needs, feature, *macro, false);
    }
}

/* Options with a value choose how code is generated, but for the CPU's name and APX's parts. */
static void
add_options(Needs *needs, Arch arch, char *const *flags)
{
    strv_foreach (flag, flags) {
        if (!g_regex_match_simple("^-m(?!no-)([^=]+$|apx-features=)", *flag, 0, 0))
            continue;
        const char *name = *flag + strlen("-m");
        g_autofree char *negation = g_strconcat("-mno-", name, NULL);
        bool is_for_llvm = flag > flags && g_str_equal(flag[-1], "-mllvm");
        if (!is_for_llvm && !strv_contains(flag, negation) && !feature_is_other_option(name))
            add_feature(needs, feature_find(arch, name), *flag, true);
    }
}

static const char *
option_value(char *const *flags, const char *prefix)
{
    const char *flag = strv_find_prefix(flags, prefix);
    return flag ? flag + strlen(prefix) : "";
}

Needs
needs_compute(Arch arch, char *const *flags, const CompilerTarget *target)
{
    Needs needs = {};
    const char *named_march = option_value(flags, "-march=");
    add_options(&needs, arch, flags);
    if (!(arch == ARCH_X86_64 && strv_find_prefix(flags, "-mno-avx")))
        isa_add_needs(&needs.required, arch, named_march);
    if (arch == ARCH_X86_64) {
        add_implied_features(&needs, arch, named_march);
        add_x86_macros(&needs, target);
        return needs;
    }
    for (size_t i = 0; i < G_N_ELEMENTS(arm_macro_features); i++)
        if (strv_contains(target->macros, arm_macro_features[i][0]))
            set_add(&needs.required, arm_macro_features[i][1]);
    add_arm_target(&needs, named_march, true, target->macros);
    add_arm_target(&needs, option_value(flags, "-mcpu="), true, target->macros);
    add_arm_target(&needs, target->march ? target->march : "", false, target->macros);
    return needs;
}

void
needs_clear(Needs *needs)
{
    g_strfreev(needs->required);
    g_free(needs->unmatched);
}

char *
march_from_target_features(char *const *strv)
{
    g_autoptr(GString) extensions = g_string_new(NULL);
    guint minor = 0;
    strv_foreach (word, strv) {
        if (!g_str_equal(*word, "-target-feature") || word[1] == NULL || *word[1] == '\0')
            continue;
        const char *name = word[1] + 1;
        bool on = *word[1] == '+';
        g_autofree char *level = g_strconcat("arm", name, NULL);
        minor = MAX(minor, on ? arm_minor(level) : 0);
        g_string_append_printf(extensions, "+%s%s", on ? "" : "no", name);
    }
    return g_strdup_printf("armv8.%u-a%s", minor, extensions->str);
}
