#include "probes/compiler/features.h"

#include <string.h>

/* clang-format off */
static const Feature x86_features[] = {
    { "3dnow", "3dnow", true }, { "3dnowa", "3dnowext", true }, { "adx", "adx", true },
    { "aes", "aes", true }, { "avx", "avx", true }, { "avx2", "avx2", true },
    { "avx512bf16", "avx512_bf16", true }, { "avx512bitalg", "avx512_bitalg", true },
    { "avx512bw", "avx512bw", true }, { "avx512cd", "avx512cd", true },
    { "avx512dq", "avx512dq", true }, { "avx512er", "avx512er", true },
    { "avx512f", "avx512f", true }, { "avx512fp16", "avx512_fp16", true },
    { "avx512ifma", "avx512ifma", true }, { "avx512vbmi", "avx512vbmi", true },
    { "avx512vbmi2", "avx512_vbmi2", true }, { "avx512vl", "avx512vl", true },
    { "avx512vnni", "avx512_vnni", true }, { "avx512vpopcntdq", "avx512_vpopcntdq", true },
    { "avxvnni", "avx_vnni", true }, { "bmi", "bmi1", true }, { "bmi2", "bmi2", true },
    { "cx16 gcchavesynccompareandswap16", "cx16", true }, { "f16c", "f16c", true },
    { "fma", "fma", true }, { "fma4", "fma4", true }, { "gfni", "gfni", true },
    { "sahf lahfsahf", "lahf_lm", true }, { "abm lzcnt", "abm", true }, { "movbe", "movbe", true },
    { "pclmul", "pclmulqdq", true }, { "popcnt", "popcnt", true },
    { "prfchw", "3dnowprefetch", true }, { "sha", "sha_ni", true }, { "sse3", "pni", true },
    { "sse41", "sse4_1", true }, { "sse4 sse42 crc32", "sse4_2", true }, { "sse4a", "sse4a", true },
    { "ssse3", "ssse3", true }, { "tbm", "tbm", true }, { "vaes", "vaes", true },
    { "vpclmulqdq", "vpclmulqdq", true }, { "xop", "xop", true }, { "xsave", "xsave", true },

    { "amxbf16", "amx_bf16" }, { "amxint8", "amx_int8" }, { "amxtile", "amx_tile" },
    { "avx5124fmaps", "avx512_4fmaps" }, { "avx5124vnniw", "avx512_4vnniw" },
    { "avx512pf", "avx512pf" }, { "avx512vp2intersect", "avx512_vp2intersect" },
    { "cldemote", "cldemote" }, { "clflushopt", "clflushopt" }, { "clwb", "clwb" },
    { "clzero", "clzero" }, { "enqcmd", "enqcmd" }, { "fsgsbase", "fsgsbase" }, { "hle", "hle" },
    { "invpcid", "invpcid" }, { "lwp", "lwp" }, { "movdir64b", "movdir64b" },
    { "movdiri", "movdiri" }, { "mwait", "monitor" }, { "mwaitx", "mwaitx" },
    { "pconfig", "pconfig" }, { "pku", "pku" }, { "rdpid", "rdpid" }, { "rdpru", "rdpru" },
    { "rdrnd", "rdrand" }, { "rdseed", "rdseed" }, { "rtm", "rtm" }, { "serialize", "serialize" },
    { "sgx", "sgx" }, { "shstk", "user_shstk" }, { "sse2avx", "avx" }, { "tsxldtrk", "tsxldtrk" },
    { "waitpkg", "waitpkg" }, { "wbnoinvd", "wbnoinvd" }, { "xsavec", "xsavec" },
    { "xsaveopt", "xsaveopt" }, { "xsaves", "xsaves" },

    { "avxifma avxneconvert avxvnniint8 avxvnniint16 avx512bmm avx102 avx102512", NULL, true },
    { "apxf ccmp cf egpr ndd nf ppx push2pop2 zu", NULL, true },
    { "amxavx512 amxcomplex amxfp16 amxfp8 amxmovrs amxtf32 amxtranspose cmpccxadd hreset kl "
      "widekl movrs prefetchi prefetchwt1 ptwrite raoint sha512 sm3 sm4 uintr usermsr", NULL },

    /* The base ISA; and names for sets of the AVX-512 features above. */
    { "mmx sse sse2 fxsr x87 80387 avx101 avx101256 avx101512 evex256 evex512", "" },
    {},
};

/* The macros in needs.c cover those that are automatic, and not marked so here. */
static const Feature arm_features[] = {
    { "rcpc", "lrcpc", true, 3 }, { "rcpc2 rcpcimmo", "ilrcpc", true, 4 },
    { "lse2", "uscat", true, 4 }, { "flagm", "flagm", true, 4 }, { "mops", "mops", true, 8 },
    { "hbc", "hbc", true, 8 }, { "cssc", "cssc", true, 9 }, { "faminmax", "faminmax", true, 10 },
    { "cmpbr", "cmpbr", true, 11 }, { "fprcvt", "fprcvt", true }, { "lsfe", "lsfe", true },
    { "lse128", "lse128", true }, { "rcpc3", "lrcpc3", true }, { "sve2p1", "sve2p1", true },
    { "sve2p2", "sve2p2", true }, { "sve2sha3 svesha3", "svesha3", true },
    { "sveb16b16", "sveb16b16", true }, { "svebfscale", "svebfscale", true },
    { "sme2p1", "sme2p1", true }, { "sme2p2", "sme2p2", true },

    { "aes", "aes" }, { "bf16", "bf16" }, { "crc", "crc32" }, { "dotprod", "asimddp" },
    { "fcma complxnum", "fcma" }, { "fp16 fullfp16", "fphp" }, { "fp16fml", "asimdfhm" },
    { "i8mm", "i8mm" }, { "jscvt jsconv", "jscvt" }, { "frintts fptoint", "frint" },
    { "flagm2 altnzcv", "flagm2" }, { "lse", "atomics" }, { "rdm rdma", "asimdrdm" },
    { "sha2", "sha2" }, { "sha3", "sha3" }, { "sm4", "sm4" }, { "sme", "sme" }, { "sme2", "sme2" },
    { "sve", "sve" }, { "sve2", "sve2" }, { "sve2bitperm svebitperm", "svebitperm" },
    { "sve2aes sveaes", "sveaes" }, { "sveaes2", "sveaes2" }, { "sve2sm4 svesm4", "svesm4" },
    { "f32mm", "svef32mm" }, { "f64mm", "svef64mm" }, { "rng rand", "rng" },
    { "memtag mte", "mte" }, { "sb", "sb" }, { "pauth", "paca" }, { "ls64", "ls64" },
    { "gcs", "gcs" }, { "lut", "lut" }, { "wfxt", "wfxt" }, { "ccpp", "dcpop" },
    { "ccdp", "dcpodp" }, { "fp8", "f8cvt" }, { "fp8fma", "f8fma" }, { "fp8dot2", "f8dp2" },
    { "fp8dot4", "f8dp4" }, { "smeb16b16", "smeb16b16" }, { "smef16f16", "smef16f16" },
    { "smef64f64", "smef64f64" }, { "smei16i64", "smei16i64" }, { "smefa64", "smefa64" },

    { "cpa d128 lsui tme", NULL },

    /* The base ISA; a name for several rows above; hints; and features of the system. */
    { "fp fparmv8 simd neon crypto bti chk clrbhb dit ssbs predres predres2 specres2 specrestrict "
      "am amvs brbe ccidx ecv ete fgt fpac hcx lor mec mpam nv occmo pan panrwv perfmon pmuv3 "
      "profile ras rasv2 rme sel2 spe speeef tlbrmi tracev84 trbe uaops vh xs", "" },

    /* Clang passes its level, and options that are no part of the ISA, as target features too. */
    { "v8* v9* callsavedx* executeonly fixcortex* fmv hardensls* outlineatomics reserve* "
      "strictalign taggedglobals tpidr* zcm zcz*", "" },
    {},
};

/* Those of GCC 16 and Clang 22 that take no value, for both architectures. */
static const char other_options[] =
    "64 128bitlongdouble 8bitidiv accumulateoutgoingargs aligndouble alignstringops "
    "autovecpreference avx256splitunaligned* brancheswithin32bboundaries callms2sysvxlogues "
    "cetswitch cld constructoraliases directexternaccess dispatchscheduler earlyldpfusion "
    "executeonly fancymath387 fentry fixcortex* fmv forcedrap forceindirectcall fpretin387 gather "
    "generalregsonly glibc globalmerge hardfloat ieeefp implicitfloat indirectbranch* "
    "inlineallstringops inlinestringopsdynamically lateldpfusion littleendian llvm longdouble80 "
    "lowprecision* lvicfi lvihardening manualendbr markbtiproperty maxvectorization musl needed "
    "nopmcount noreturnnocalleesavedregisters omitleafframepointer outline outlineatomics "
    "partialvectorfpmath pc80 pcrelativeliteralloads preferavx128 pushargs recip recordmcount "
    "recordreturn redzone relax relaxall relaxcmpxchgloop retpoline* scatter seses skipraxsetup "
    "speculativeloadhardening stackargprobe stackrealign strictalign stv tlsdirectsegrefs "
    "trackspeculation uclibc unalignedaccess unrollonlysmallloops vzeroupper";
/* clang-format on */

static char *
normalise_name(const char *name)
{
    GString *normalised = g_string_new(NULL);
    for (const char *at = name; *at; at++)
        if (g_ascii_isalnum(*at))
            g_string_append_c(normalised, g_ascii_tolower(*at));
    return g_string_free(normalised, false);
}

static bool
match_spelling(const char *spellings, const char *normalised)
{
    for (const char *at = spellings; *at; at += strspn(at, " ")) {
        size_t length = strcspn(at, " *");
        bool is_prefix = at[length] == '*';
        if (strncmp(at, normalised, length) == 0 && (is_prefix || normalised[length] == '\0'))
            return true;
        at += length + is_prefix;
    }
    return false;
}

const Feature *
feature_get_table(Arch arch)
{
    return arch == ARCH_X86_64 ? x86_features : arm_features;
}

const Feature *
feature_find(Arch arch, const char *name)
{
    g_autofree char *normalised = normalise_name(name);
    for (const Feature *feature = feature_get_table(arch); feature->spellings; feature++)
        if (match_spelling(feature->spellings, normalised))
            return feature;
    return NULL;
}

bool
feature_is_other_option(const char *name)
{
    g_autofree char *normalised = normalise_name(name);
    return match_spelling(other_options, normalised);
}
