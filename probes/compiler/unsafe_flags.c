#include "probes/compiler/unsafe_flags.h"

#include <string.h>

#define FLOATS                                                                                     \
    "It changes floating-point results, or drops NaN, infinity or the sign of zero, so queries "   \
    "give wrong answers."
#define FUSING                                                                                     \
    "Fused multiply-add rounds once where a stock x86-64 server rounds twice, so queries give "    \
    "other answers."
#define CHARS                                                                                      \
    "It changes whether char is signed, and with that the order in existing pg_trgm indexes."
#define LAYOUT                                                                                     \
    "It changes the size or layout of C types, so the server would misread existing data and "     \
    "the system's libraries."
#define RACES "It lets the compiler invent stores, which corrupts shared memory."
#define SVE_WIDTH                                                                                  \
    "It fixes the width of SVE vectors. Such code gives wrong answers on a CPU of another "        \
    "width, and a CPU's features do not show its width."
#define UNMATCHED                                                                                  \
    "It enables a CPU feature that /proc/cpuinfo does not list, or that this release of "          \
    "pg_spintune does not know, so no host can be checked for it."

enum { ON_ARM = 1 << ARCH_AARCH64, ON_X86 = 1 << ARCH_X86_64, ON_BOTH = ON_ARM | ON_X86 };

/* `on` and `off` are lists of glob patterns.  The last flag that matches either decides. */
typedef struct {
    guint arches;
    const char *harm;
    const char *on, *off;
} FlagRule;

#define NOT_FAST "-fno-fast-math -ffp-model=precise -ffp-model=strict "
#define NOT_UNSAFE NOT_FAST "-fno-unsafe-math-optimizations "
#define NOT_FINITE NOT_FAST "-fno-finite-math-only "

/*
 * GCC's and Clang's spellings, and those that Clang's driver gives its front end.
 * -fno-math-errno and -fno-trapping-math are absent: they change no value, and
 * PostgreSQL tests results for overflow, never the floating-point exception flags.
 */
/* clang-format off */
static const FlagRule flag_rules[] = {
    { ON_BOTH, FLOATS, "-Ofast", "-O*" },
    { ON_BOTH, FLOATS, "-ffast-math -ffp-model=fast -ffp-model=aggressive", NOT_FAST },
    { ON_BOTH, FLOATS, "-funsafe-math-optimizations -menable-unsafe-fp-math", NOT_UNSAFE },
    { ON_BOTH, FLOATS, "-ffinite-math-only", NOT_FINITE },
    { ON_BOTH, FLOATS, "-fno-honor-nans -menable-no-nans", NOT_FINITE "-fhonor-nans" },
    { ON_BOTH, FLOATS, "-fno-honor-infinit* -menable-no-infs", NOT_FINITE "-fhonor-infinit*" },
    { ON_BOTH, FLOATS, "-fassociative-math -mreassociate", NOT_UNSAFE "-fno-associative-math" },
    { ON_BOTH, FLOATS, "-freciprocal-math", NOT_UNSAFE "-fno-reciprocal-math" },
    { ON_BOTH, FLOATS, "-fno-signed-zeros", NOT_UNSAFE "-fsigned-zeros" },
    { ON_BOTH, FLOATS, "-fapprox-func", NOT_UNSAFE "-fno-approx-func" },
    { ON_BOTH, FLOATS, "-fcx-limited-range", NOT_FAST "-fno-cx-limited-range" },
    { ON_BOTH, FLOATS, "-fcx-fortran-rules", "-fno-cx-fortran-rules" },
    { ON_BOTH, FLOATS, "-fcomplex-arithmetic=basic -fcomplex-arithmetic=improved", "-fcomplex-arithmetic=*" },
    { ON_BOTH, FLOATS, "-fdenormal-fp-math=*preserve-sign* -fdenormal-fp-math=*positive-zero*", NOT_UNSAFE "-fdenormal-fp-math=*" },
    { ON_BOTH, FLOATS, "-fsingle-precision-constant", "-fno-single-precision-constant" },
    { ON_BOTH, FLOATS, "-ffp-eval-method=double -ffp-eval-method=extended", "-ffp-eval-method=*" },
    { ON_BOTH, FLOATS, "-fveclib=*", NULL },
    { ON_BOTH, FLOATS, "-enable-*-fp-math --enable-*-fp-math", NULL }, /* after -mllvm */
    { ON_X86,  FLOATS, "-mfpmath=*387* -mfpmath=both", "-mfpmath=sse" },
    { ON_X86,  FLOATS, "-mno-ieee-fp", "-mieee-fp" },
    { ON_X86,  FLOATS, "-mdaz-ftz", "-mno-daz-ftz" },
    { ON_X86,  FLOATS, "-mpc32 -mpc64", NULL },
    /* Start-up code that makes the whole process flush denormals to zero. */
    { ON_BOTH, FLOATS, "*/crtfastmath.o", NULL },
    { ON_X86,  FUSING, "-ffp-contract=fast*", "-ffp-contract=*" },
    { ON_BOTH, RACES,  "-fallow-store-data-races", "-fno-allow-store-data-races" },
    { ON_X86,  CHARS,  "-funsigned-char -fno-signed-char", "-fsigned-char -fno-unsigned-char" },
    { ON_ARM,  CHARS,  "-fsigned-char -fno-unsigned-char", "-funsigned-char -fno-signed-char" },
    { ON_BOTH, LAYOUT, "-fshort-enums", "-fno-short-enums" },
    { ON_BOTH, LAYOUT, "-fshort-wchar", "-fno-short-wchar" },
    { ON_BOTH, LAYOUT, "-fpack-struct", "-fno-pack-struct" },
    { ON_BOTH, LAYOUT, "-fpack-struct=*", NULL },
    { ON_BOTH, LAYOUT, "-funsigned-bitfields -fno-signed-bitfields", "-fsigned-bitfields -fno-unsigned-bitfields" },
    { ON_BOTH, LAYOUT, "-mms-bitfields", "-mno-ms-bitfields" },
    { ON_BOTH, LAYOUT, "-fsso-struct=big-endian", "-fsso-struct=*" },
    { ON_BOTH, LAYOUT, "-mabi=ms -mabi=ilp32", "-mabi=*" },
    { ON_X86,  LAYOUT, "-m16 -m32 -mx32", "-m64" },
    { ON_X86,  LAYOUT, "-mlong-double-64 -mlong-double-128", "-mlong-double-80" },
    { ON_ARM,  LAYOUT, "-mbig-endian", "-mlittle-endian" },
    { ON_ARM,  SVE_WIDTH, "-msve-vector-bits=*", "-msve-vector-bits=scalable" },
    { ON_ARM,  SVE_WIDTH, "-mvscale-max=* *-aarch64-sve-vector-bits-min=*", NULL },
};
/* clang-format on */

/* Members of a pattern above that only ask for the default. */
static char *const harmless_flags[] = { "-fveclib=none", "-fpack-struct=0",
                                        "-msve-vector-bits=scalable", "-msve-vector-bits=128+",
                                        NULL };

/* A compiler's own defaults appear on no command line. */
static const struct {
    guint arches;
    const char *harm;
    const char *name, *bad_values;
} macro_rules[] = {
    { ON_BOTH, FLOATS, "__FAST_MATH__", "1" },
    { ON_BOTH, FLOATS, "__FINITE_MATH_ONLY__", "1" },
    { ON_BOTH, FLOATS, "__ASSOCIATIVE_MATH__", "1" },
    { ON_BOTH, FLOATS, "__RECIPROCAL_MATH__", "1" },
    { ON_BOTH, FLOATS, "__NO_SIGNED_ZEROS__", "1" },
    { ON_X86, FLOATS, "__GCC_IEC_559", "0" }, /* on AArch64, fusing under -std=c11 clears it too */
    { ON_BOTH, FLOATS, "__FLT_EVAL_METHOD__", "-1 1 2" },
    { ON_X86, CHARS, "__CHAR_UNSIGNED__", "1" },
    { ON_BOTH, LAYOUT, "__SIZEOF_WCHAR_T__", "1 2" },
    { ON_BOTH, LAYOUT, "__SIZEOF_POINTER__", "4" },
    { ON_ARM, SVE_WIDTH, "__ARM_FEATURE_SVE_BITS", "128 256 512 1024 2048" },
};

static UnsafeFlag *
unsafe_flag_new(const char *cause, const char *harm)
{
    UnsafeFlag *unsafe_flag = g_new(UnsafeFlag, 1);
    *unsafe_flag = (UnsafeFlag){ g_strdup(cause), harm };
    return unsafe_flag;
}

static bool
matches_any(char *const *patterns, const char *flag)
{
    strv_foreach (pattern, patterns)
        if (g_pattern_match_simple(*pattern, flag))
            return true;
    return false;
}

static const char *
flag_in_force(const FlagRule *rule, char *const *flags)
{
    g_auto(GStrv) on = strv_split(rule->on);
    g_auto(GStrv) off = strv_split(rule->off);
    const char *found = NULL;
    strv_foreach (flag, flags) {
        if (matches_any(on, *flag))
            found = strv_contains(harmless_flags, *flag) ? NULL : *flag;
        else if (matches_any(off, *flag))
            found = NULL;
    }
    return found;
}

static UnsafeFlag *
apply_flag_rules(Arch arch, char *const *flags)
{
    for (const FlagRule *rule = flag_rules; rule < flag_rules + G_N_ELEMENTS(flag_rules); rule++) {
        const char *flag = rule->arches & 1U << arch ? flag_in_force(rule, flags) : NULL;
        if (flag)
            return unsafe_flag_new(flag, rule->harm);
    }
    return NULL;
}

UnsafeFlag *
unsafe_flag_find_in_flags(Arch arch, char *const *flags)
{
    /* What follows "-Wp," reaches the compiler too, which preprocesses in the same pass. */
    g_auto(GStrv) all = NULL;
    strv_foreach (flag, flags) {
        g_auto(GStrv) parts = g_strsplit(*flag, ",", g_str_has_prefix(*flag, "-Wp,") ? -1 : 1);
        strv_extend(&all, parts);
    }
    UnsafeFlag *unsafe_flag = apply_flag_rules(arch, all);

    /* This is no flag rule, as Clang's driver passes it on by default. */
    const char *contraction = strv_find_prefix(all, "-ffp-contract=");
    if (unsafe_flag == NULL && arch == ARCH_X86_64 &&
        g_strcmp0(contraction, "-ffp-contract=on") == 0)
        return unsafe_flag_new(contraction, FUSING);
    return unsafe_flag;
}

UnsafeFlag *
unsafe_flag_find_in_compiler(Arch arch, char *const *commands, const char *macros)
{
    UnsafeFlag *unsafe_flag = apply_flag_rules(arch, commands);
    for (size_t i = 0; unsafe_flag == NULL && i < G_N_ELEMENTS(macro_rules); i++) {
        g_auto(GStrv) values = strv_split(macro_rules[i].bad_values);
        strv_foreach (value, macro_rules[i].arches & 1U << arch ? values : NULL) {
            g_autofree char *line = g_strdup_printf("#define %s %s\n", macro_rules[i].name, *value);
            if (strstr(macros, line))
                return unsafe_flag_new(g_strchomp(line), macro_rules[i].harm);
        }
    }
    return unsafe_flag;
}

bool
flags_allow_fused_multiply_add(Arch arch, char *const *flags, char *const *required)
{
    /* AVX-512 has its own fused instructions.  In Clang, choosing a model of float arithmetic
     * turns fusing on again, even if a later flag takes the model back. */
    static const FlagRule kept_apart = { .on = NO_CONTRACTION,
                                         .off =
                                             "-ffp-contract=* -ffp-model=precise -ffp-model=fast "
                                             "-ffast-math -funsafe-math-optimizations" };
    g_auto(GStrv) fusing = set_intersect(required, STRV("fma", "fma4", "avx512f"));
    return arch == ARCH_X86_64 && fusing && !flag_in_force(&kept_apart, flags);
}

UnsafeFlag *
unsafe_flag_find_in_needs(const Needs *needs)
{
    return needs->unmatched ? unsafe_flag_new(needs->unmatched, UNMATCHED) : NULL;
}

UnsafeFlag *
unsafe_flag_find_in_recipe(Arch arch, char *const *flags, char *const *required)
{
    UnsafeFlag *unsafe_flag = unsafe_flag_find_in_flags(arch, flags);
    if (unsafe_flag == NULL && flags_allow_fused_multiply_add(arch, flags, required))
        return unsafe_flag_new("FMA without " NO_CONTRACTION, FUSING);
    g_auto(Needs) needs = needs_compute(arch, flags, &(CompilerTarget){});
    return unsafe_flag ? unsafe_flag : unsafe_flag_find_in_needs(&needs);
}

void
unsafe_flag_free(UnsafeFlag *unsafe_flag)
{
    g_free(unsafe_flag->cause);
    g_free(unsafe_flag);
}
