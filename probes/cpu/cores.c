#include "probes/cpu/cores.h"

#include <math.h>

#include "probes/os/strv.h"

/* clang-format off */
#define INTEL(model) { X86_PART(6, model) }
#define AMD(family, first, last) { X86_PART(family, first), X86_PART(family, last) }

static const Core cores[] = {
    { "neoverse-n1",   0x41, { { 0xd0c } }, .like = "cortex-a76 cortex-a72" },
    { "neoverse-n2",   0x41, { { 0xd49 } }, .like = "neoverse-n1" },
    { "neoverse-n2",   0x6d, { { 0xd49 } }, .like = "neoverse-n1" },
    { "neoverse-n3",   0x41, { { 0xd8e } }, .like = "neoverse-n2 neoverse-n1" },
    { "neoverse-v1",   0x41, { { 0xd40 } }, .like = "neoverse-n1" },
    { "neoverse-v2",   0x41, { { 0xd4f } }, .like = "neoverse-v1 neoverse-n1" },
    { "neoverse-v3",   0x41, { { 0xd84 } }, .like = "neoverse-v2 neoverse-v1 neoverse-n1" },
    { "neoverse-v3ae", 0x41, { { 0xd83 } }, .like = "neoverse-v3 neoverse-v2 neoverse-v1" },
    { "cortex-a35",    0x41, { { 0xd04 } }, .size = -2 },
    { "neoverse-e1",   0x41, { { 0xd4a } }, .like = "cortex-a65 cortex-a55", .size = -1 },
    { "cortex-a34",    0x41, { { 0xd02 } }, .like = "cortex-a35", .size = -2 },
    { "cortex-a320",   0x41, { { 0xd8f } }, .like = "cortex-a520 cortex-a55", .size = -2 },
    { "cortex-a53",    0x41, { { 0xd03 } }, .size = -1 },
    { "cortex-a55",    0x41, { { 0xd05 } }, .size = -1 },
    { "cortex-a510",   0x41, { { 0xd46 } }, .like = "cortex-a55", .size = -1 },
    { "cortex-a520",   0x41, { { 0xd80 } }, .like = "cortex-a510 cortex-a55", .size = -1 },
    { "cortex-a520ae", 0x41, { { 0xd88 } }, .like = "cortex-a520 cortex-a55", .size = -1 },
    { "cortex-a65",    0x41, { { 0xd06 } }, .like = "cortex-a55", .size = -1 },
    { "cortex-a65ae",  0x41, { { 0xd43 } }, .like = "cortex-a65 cortex-a55", .size = -1 },
    { "cortex-a57",    0x41, { { 0xd07 } }, .like = "" },
    { "cortex-a72",    0x41, { { 0xd08 } }, .like = "" },
    { "cortex-a73",    0x41, { { 0xd09 } }, .like = "" },
    { "cortex-a75",    0x41, { { 0xd0a } }, .like = "" },
    { "cortex-a76",    0x41, { { 0xd0b } }, .like = "cortex-a72" },
    { "cortex-a76ae",  0x41, { { 0xd0e } }, .like = "cortex-a76" },
    { "cortex-a77",    0x41, { { 0xd0d } }, .like = "cortex-a76" },
    { "cortex-a78",    0x41, { { 0xd41 } }, .like = "cortex-a76" },
    { "cortex-a78ae",  0x41, { { 0xd42 } }, .like = "cortex-a78 cortex-a76" },
    { "cortex-a78c",   0x41, { { 0xd4b } }, .like = "cortex-a78 cortex-a76" },
    { "cortex-a710",   0x41, { { 0xd47 } }, .like = "cortex-a78 cortex-a76" },
    { "cortex-a715",   0x41, { { 0xd4d } }, .like = "cortex-a710 cortex-a76" },
    { "cortex-a720",   0x41, { { 0xd81 } }, .like = "cortex-a710 cortex-a76" },
    { "cortex-a720ae", 0x41, { { 0xd89 } }, .like = "cortex-a720 cortex-a710 cortex-a76" },
    { "cortex-a725",   0x41, { { 0xd87 } }, .like = "cortex-a720 cortex-a710 cortex-a76" },
    { "cortex-x1",     0x41, { { 0xd44 } }, .like = "cortex-a76", .size = 1 },
    { "cortex-x1c",    0x41, { { 0xd4c } }, .like = "cortex-x1 cortex-a76", .size = 1 },
    { "cortex-x2",     0x41, { { 0xd48 } }, .like = "cortex-x1 cortex-a76", .size = 1 },
    { "cortex-x3",     0x41, { { 0xd4e } }, .like = "cortex-x2 cortex-x1", .size = 1 },
    { "cortex-x4",     0x41, { { 0xd82 } }, .like = "cortex-x3 cortex-x2", .size = 1 },
    { "cortex-x925",   0x41, { { 0xd85 } }, .like = "cortex-x4 cortex-x2", .size = 1 },
    { "c1-nano",       0x41, { { 0xd8a } }, .like = "cortex-a520 cortex-a55", .size = -1 },
    { "c1-pro",        0x41, { { 0xd8b } }, .like = "cortex-a725 cortex-a710 cortex-a76" },
    { "c1-premium",    0x41, { { 0xd90 } }, .like = "cortex-x925 cortex-x2", .size = 1 },
    { "c1-ultra",      0x41, { { 0xd8c } }, .like = "cortex-x925 cortex-x2", .size = 1 },
    { "ampere1",       0xc0, { { 0xac3 } }, .like = "" },
    { "ampere1a",      0xc0, { { 0xac4 } }, .like = "ampere1" },
    { "ampere1b",      0xc0, { { 0xac5 } }, .like = "ampere1a ampere1" },
    { "ampere1c",      0xc0, { { 0xac7 } }, .like = "ampere1b ampere1a ampere1" },
    { "emag",          0x50, { { 0x000 } }, .like = "" },
    { "tsv110",        0x48, { { 0xd01 } }, .like = "" },
    { "hip09",         0x48, { { 0xd02 } }, .like = "tsv110" },
    { "hip12",         0x48, { { 0xd06 } }, .like = "" },
    { "octeontx2",     0x43, { { 0x0b1, 0x0b6 } }, .like = "" },
    { "brahma-b53",    0x42, { { 0x100 } }, .like = "cortex-a53", .size = -1 },
    { "thunderx",      0x43, { { 0x0a0, 0x0a3 } }, .like = "" },
    { "thunderx2t99",  0x43, { { 0x0af } }, .like = "" },
    { "thunderx2t99",  0x42, { { 0x516 } }, .like = "" },
    { "thunderx3t110", 0x43, { { 0x0b8 } }, .like = "thunderx2t99" },
    { "a64fx",         0x46, { { 0x001 } }, .like = "" },
    { "fujitsu-monaka", 0x46, { { 0x003 } }, .like = "" },
    { "denver2",       0x4e, { { 0x003 } }, .like = "" },
    { "olympus",       0x4e, { { 0x010 } }, .like = "" },
    { "rigel",         0x4e, { { 0x011 } }, .like = "" },
    { "carmel",        0x4e, { { 0x004 } }, .like = "" },
    { "oryon-1",       0x51, { { 0x001 } }, .like = "" },
    { "falkor",        0x51, { { 0xc00 } }, .like = "" },
    { "kryo",          0x51, { { 0x200, 0x201 }, { 0x205 }, { 0x211 } }, .like = "cortex-a57" },
    /* These are built on Cortex cores.  An early Falkor also has part 0x800. */
    { "kryo-2xx-gold",   0x51, { { 0x800 } }, .like = "cortex-a73" },
    { "kryo-2xx-silver", 0x51, { { 0x801 } }, .like = "cortex-a53", .size = -1 },
    { "kryo-3xx-gold",   0x51, { { 0x802 } }, .like = "cortex-a75" },
    { "kryo-3xx-silver", 0x51, { { 0x803 } }, .like = "cortex-a55", .size = -1 },
    { "kryo-4xx-gold",   0x51, { { 0x804 } }, .like = "cortex-a76" },
    { "kryo-4xx-silver", 0x51, { { 0x805 } }, .like = "cortex-a55", .size = -1 },
    /* Phytium */
    { "ftc310",        0x70, { { 0x303 } }, .size = -1 },
    { "ftc660",        0x70, { { 0x660 } }, .like = "" },
    { "ftc661",        0x70, { { 0x661 } }, .like = "" },
    { "ftc662",        0x70, { { 0x662 } }, .like = "" },
    { "ftc663",        0x70, { { 0x663 } }, .like = "" },
    { "ftc664",        0x70, { { 0x664 } }, .like = "" },
    { "ftc862",        0x70, { { 0x862 } }, .like = "" },
    /* Vendor kernels report the little cores' Armv8.2 features for this Armv8.0 core. */
    { "exynos-m3",     0x53, { { 0x002 } }, .like = "exynos-m1",
      .lacks = "atomics fphp asimdhp asimdrdm lrcpc dcpop asimddp" },
    /* Apple's even parts are the efficiency cores.  A guest sees part 0, which is "unknown". */
    { "apple-m1",      0x61, { { 0x022 }, { 0x024 }, { 0x028 } }, .size = -1 },
    { "apple-m1",      0x61, { { 0x023 }, { 0x025 }, { 0x029 } }, .like = "" },
    { "apple-m2",      0x61, { { 0x032 }, { 0x034 }, { 0x038 } }, .like = "apple-m1", .size = -1 },
    { "apple-m2",      0x61, { { 0x033 }, { 0x035 }, { 0x039 } }, .like = "apple-m1" },

    { "znver1", VENDOR_AMD, { AMD(23, 0x00, 0x2f) }, .like = "" },
    { "znver2", VENDOR_AMD, { AMD(23, 0x30, 0xff) }, .like = "znver1" },
    { "znver4", VENDOR_AMD, { AMD(25, 0x10, 0x1f), AMD(25, 0x60, 0xaf) }, .like = "znver3 znver2" },
    { "znver3", VENDOR_AMD, { AMD(25, 0x00, 0x5f) }, .like = "znver2" },
    { "znver5", VENDOR_AMD, { AMD(26, 0x00, 0x4f), AMD(26, 0x60, 0x7f), AMD(26, 0xd0, 0xd7) }, .like = "znver4 znver3 znver2" },
    { "znver6", VENDOR_AMD, { AMD(26, 0x50, 0x5f), AMD(26, 0x80, 0xaf), AMD(26, 0xc0, 0xcf), AMD(26, 0xd8, 0xef) }, .like = "znver5 znver4 znver3 znver2" },
    { "hygon", VENDOR_HYGON, { AMD(24, 0x00, 0xff) }, .like = "znver1" }, /* derived from Zen */
    { "nehalem",        VENDOR_INTEL, { INTEL(26), INTEL(30), INTEL(31), INTEL(46) }, .like = "" },
    { "westmere",       VENDOR_INTEL, { INTEL(37), INTEL(44), INTEL(47) }, .like = "" },
    { "sandybridge",    VENDOR_INTEL, { INTEL(42), INTEL(45) }, .like = "" },
    { "ivybridge",      VENDOR_INTEL, { INTEL(58), INTEL(62) }, .like = "" },
    { "haswell",        VENDOR_INTEL, { INTEL(60), INTEL(63), INTEL(69), INTEL(70) }, .like = "" },
    { "broadwell",      VENDOR_INTEL, { INTEL(61), INTEL(71), INTEL(79), INTEL(86) }, .like = "" },
    { "skylake",        VENDOR_INTEL, { INTEL(78), INTEL(94), INTEL(142), INTEL(158), INTEL(165), INTEL(166) }, .like = "" },
    { "cooperlake",     VENDOR_INTEL, { INTEL(85) }, .like = "skylake-avx512", .marker = "avx512_bf16" },
    { "cascadelake",    VENDOR_INTEL, { INTEL(85) }, .like = "skylake-avx512", .marker = "avx512_vnni" },
    { "skylake-avx512", VENDOR_INTEL, { INTEL(85) }, .like = "" },
    { "icelake-client", VENDOR_INTEL, { INTEL(125), INTEL(126) }, .like = "skylake-avx512" },
    { "icelake-server", VENDOR_INTEL, { INTEL(106), INTEL(108) }, .like = "skylake-avx512" },
    { "tigerlake",      VENDOR_INTEL, { INTEL(140), INTEL(141) }, .like = "icelake-client" },
    { "rocketlake",     VENDOR_INTEL, { INTEL(167) }, .like = "icelake-client" },
    { "alderlake",      VENDOR_INTEL, { INTEL(151), INTEL(154) }, .like = "skylake" },
    { "raptorlake",     VENDOR_INTEL, { INTEL(183), INTEL(186), INTEL(191), INTEL(215) }, .like = "alderlake skylake" },
    { "meteorlake",     VENDOR_INTEL, { INTEL(170), INTEL(172) }, .like = "alderlake skylake" },
    { "sapphirerapids", VENDOR_INTEL, { INTEL(143) }, .like = "icelake-server" },
    { "emeraldrapids",  VENDOR_INTEL, { INTEL(207) }, .like = "sapphirerapids icelake-server" },
    { "graniterapids",  VENDOR_INTEL, { INTEL(173), INTEL(174) }, .like = "sapphirerapids icelake-server" },
    { "sierraforest",   VENDOR_INTEL, { INTEL(175) }, .like = "alderlake" },
    { "grandridge",     VENDOR_INTEL, { INTEL(182) }, .like = "sierraforest alderlake" },
    { "gracemont",      VENDOR_INTEL, { INTEL(190) }, .like = "alderlake" },
    { "clearwaterforest", VENDOR_INTEL, { INTEL(221) }, .like = "sierraforest alderlake" },
    { "arrowlake",      VENDOR_INTEL, { INTEL(181), INTEL(197) }, .like = "meteorlake alderlake" },
    { "arrowlake-s",    VENDOR_INTEL, { INTEL(198) }, .like = "arrowlake meteorlake alderlake" },
    { "lunarlake",      VENDOR_INTEL, { INTEL(189) }, .like = "arrowlake-s alderlake" },
    { "pantherlake",    VENDOR_INTEL, { INTEL(204) }, .like = "arrowlake-s alderlake" },
    { "wildcatlake",    VENDOR_INTEL, { INTEL(213) }, .like = "pantherlake arrowlake-s alderlake" },
    { "novalake",       VENDOR_INTEL, { { X86_PART(18, 1) }, { X86_PART(18, 3) } }, .like = "pantherlake arrowlake-s alderlake" },
    { "diamondrapids",  VENDOR_INTEL, { { X86_PART(19, 1) } }, .like = "graniterapids sapphirerapids icelake-server" },
};

typedef struct {
    const char *name;
    const char *core;
    guint vendor;           /* with the core, proof by itself */
    const char *dmi_vendor; /* likewise */
    double bogomips;        /* these three are marks seen in a cpuinfo file or two */
    const char *has, *lacks;
} Product;

static const Product products[] = {
    { "AWS Graviton1",      "cortex-a72",  .dmi_vendor = "Amazon EC2", .bogomips = 166.66 },
    { "AWS Graviton2",      "neoverse-n1", .dmi_vendor = "Amazon EC2", .bogomips = 243.75 },
    { "AWS Graviton3",      "neoverse-v1", .dmi_vendor = "Amazon EC2", .bogomips = 2100 },
    { "AWS Graviton4",      "neoverse-v2", .dmi_vendor = "Amazon EC2", .bogomips = 2000, .has = "rng", .lacks = "sm4" },
    { "AWS Graviton5",      "neoverse-v3", .dmi_vendor = "Amazon EC2" },
    { "Alibaba Yitian 710", "neoverse-n2", .dmi_vendor = "Alibaba Cloud", .bogomips = 100 },
    { "Azure Cobalt 100",   "neoverse-n2", .dmi_vendor = "Microsoft Corporation", .bogomips = 2000, .vendor = 0x6d },
    { "Google Axion",       "neoverse-v2", .dmi_vendor = "Google", .bogomips = 2000, .has = "rng sm4" },
    { "NVIDIA Grace",       "neoverse-v2", .dmi_vendor = "NVIDIA", .bogomips = 2000, .has = "sm4", .lacks = "rng" },
    { "Ampere Altra",       "neoverse-n1", .bogomips = 50 },
    { "AmpereOne",             "ampere1",      .vendor = 0xc0 },
    { "AmpereOne",             "ampere1a",     .vendor = 0xc0 },
    { "AmpereOne",             "ampere1b",     .vendor = 0xc0 },
    { "AmpereOne",             "ampere1c",     .vendor = 0xc0 },
    { "HiSilicon Kunpeng 920", "tsv110",       .vendor = 0x48 },
    { "Cavium ThunderX2",      "thunderx2t99", .vendor = 0x43 },
    { "Cavium ThunderX2",      "thunderx2t99", .vendor = 0x42 },
    { "Fujitsu A64FX",         "a64fx",        .vendor = 0x46 },
    { "Apple M1",              "apple-m1",     .vendor = 0x61 },
    { "Apple M2",              "apple-m2",     .vendor = 0x61 },
    { "Apple silicon",         "unknown",      .vendor = 0x61 },
    { "Apple silicon",         "unknown",      .bogomips = 48, .has = "flagm2 frint", .lacks = "sve" },
};
/* clang-format on */

static bool
has_part(const Core *core, guint part)
{
    for (size_t i = 0; i < G_N_ELEMENTS(core->parts) && (i == 0 || core->parts[i][0]); i++)
        if (part >= core->parts[i][0] && part <= MAX(core->parts[i][0], core->parts[i][1]))
            return true;
    return false;
}

const Core *
core_find(guint vendor, guint part, char *const *features)
{
    static const Core unknown = { .name = "unknown" };
    for (const Core *core = cores; core < cores + G_N_ELEMENTS(cores); core++)
        if (core->vendor == vendor && has_part(core, part) && set_has_all(features, core->marker))
            return core;
    return &unknown;
}

const Core *
core_named(const char *name)
{
    for (const Core *core = cores; core < cores + G_N_ELEMENTS(cores); core++)
        if (g_str_equal(core->name, name))
            return core;
    return NULL;
}

static bool
is_proven(const Product *product, const ProductClues *clues)
{
    return (product->vendor && product->vendor == clues->vendor) ||
           (product->dmi_vendor && g_strcmp0(product->dmi_vendor, clues->dmi_vendor) == 0);
}

static bool
is_likely(const Product *product, const ProductClues *clues)
{
    return product->bogomips > 0 && fabs(product->bogomips - clues->bogomips) < 0.1 &&
           set_has_all(clues->features, product->has) &&
           !strv_contains(clues->features, product->lacks);
}

char *
product_guess(const ProductClues *clues)
{
    const Product *likely = NULL;
    for (const Product *product = products; product < products + G_N_ELEMENTS(products);
         product++) {
        if (!g_str_equal(product->core, clues->core->name))
            continue;
        if (is_proven(product, clues))
            return g_strdup(product->name);
        if (is_likely(product, clues))
            likely = product;
    }
    return likely ? g_strconcat("probably ", likely->name, NULL) : NULL;
}
