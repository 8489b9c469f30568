/*
 * lscpu.c - the parser of lscpu's output.
 *
 * It has one block for each type of core, which ends in "Flags".  Before util-linux
 * 2.37 there is only one block, whatever the cores.  Arm cores have names, not numbers.
 */
#include <string.h>

#include "probes/cpu/identify.h"
#include "probes/cpu/lscpu.h"

/* Several times today's longest. */
constexpr int MAX_LIST_BYTES = 8192;

/* This many full lines of one width show that a terminal cut them, and not a wrap at words. */
constexpr int LINES_TO_PROVE_WIDTH = 3;

/* The fields of the block being read, and of the host. */
typedef struct {
    const char *vendor, *model_name, *family, *model;
    const char *n_cpus, *online;
    bool block_is_open;
} Fields;

/* The names that are not GCC's, as glob patterns in lower case. */
static const struct {
    const char *pattern;
    guint vendor, part;
} arm_names[] = {
    { "ampere-1", 0xc0, 0xac3 },
    { "ampere-1a", 0xc0, 0xac4 },
    { "azure-cobalt-100", 0x6d, 0xd49 },
    { "kunpeng-920", 0x48, 0xd01 },
    { "taishan-v110", 0x48, 0xd01 },
    { "taishan-v120", 0x48, 0xd02 },
    { "thunderx2*", 0x43, 0x0af },
    { "thunderx?8?xx", 0x43, 0x0a1 },
    { "x-gene", 0x50, 0x000 },
    { "monaka", 0x46, 0x003 },
    { "oryon", 0x51, 0x001 },
    { "denver?2", 0x4e, 0x003 },
    { "icestorm-m1*", 0x61, 0x022 },
    { "firestorm-m1*", 0x61, 0x023 },
    { "blizzard-m2*", 0x61, 0x032 },
    { "avalanche-m2*", 0x61, 0x033 },
};

static bool
fail_lacking(const char *field, GError **error)
{
    return fail(error, "this output of lscpu has no \"%s\" line" GIVE_A_CPUINFO_FILE, field);
}

/* A core that lscpu or we cannot name stays unknown, and gets no -mtune. */
static Processor
arm_processor(const Fields *fields)
{
    g_autofree char *name = g_ascii_strdown(fields->model_name ? fields->model_name : "", -1);
    for (size_t i = 0; i < G_N_ELEMENTS(arm_names); i++)
        if (g_pattern_match_simple(arm_names[i].pattern, name))
            return (Processor){ .vendor = arm_names[i].vendor, .part = arm_names[i].part };
    const Core *core = core_named(name);
    if (core && core->vendor < VENDOR_INTEL)
        return (Processor){ .vendor = core->vendor, .part = core->parts[0][0] };
    return (Processor){};
}

static bool
read_x86_processor(const Fields *fields, Cpu *cpu, Processor *processor, GError **error)
{
    guint family, model;
    if (fields->family == NULL || fields->model == NULL)
        return fail_lacking(fields->family ? "Model" : "CPU family", error);
    if (!cpuinfo_parse_number(fields->family, 0xfff, &family, error) ||
        !cpuinfo_parse_number(fields->model, 0xff, &model, error))
        return false;
    *processor = (Processor){ .vendor = cpuinfo_parse_x86_vendor(fields->vendor),
                              .part = X86_PART(family, model) };
    return cpuinfo_set_name(&cpu->product, fields->model_name ? fields->model_name : "", error);
}

static bool
is_arm_feature(const char *name)
{
    g_autofree char *padded = g_strconcat(" ", name, " ", NULL);
    return strstr(" " HWCAP_NAMES HWCAP2_NAMES, padded);
}

/* Whether lines were cut at one width.  A copy loses the space at the end of a line. */
static bool
cut_at_one_width(const CpuinfoLine *first, const CpuinfoLine *last, guint *width)
{
    *width = 0;
    for (const CpuinfoLine *line = first; line <= last; line++)
        *width = MAX(*width, line->end);
    for (const CpuinfoLine *line = first; line < last; line++)
        if (line->end + 1 < *width)
            return false;
    return true;
}

/* On a terminal lscpu wraps the list under its first word, and may do so inside a name. */
static char *
join_flags(const CpuinfoLine *first, const CpuinfoLine *last, GError **error)
{
    guint width;
    bool cut = cut_at_one_width(first, last, &width);
    g_autoptr(GString) list = g_string_new(first->value);
    for (const CpuinfoLine *line = first + 1; line <= last; line++) {
        if (list->len > MAX_LIST_BYTES)
            return fail_null(error, "the list of flags is longer than %d bytes", MAX_LIST_BYTES);
        const char *space = strrchr(list->str, ' ');
        const char *left = space ? space + 1 : list->str;
        g_autofree char *right = g_strndup(line->value, strcspn(line->value, " "));
        g_autofree char *whole = g_strconcat(left, right, NULL);

        bool aligned = line->column == first->column || line->column == first->column + 1;
        bool apart = !cut || line->column > first->column || line[-1].end < width ||
                     (is_arm_feature(left) && is_arm_feature(right) && !is_arm_feature(whole));
        if (!aligned || !(apart || is_arm_feature(whole) || last - first >= LINES_TO_PROVE_WIDTH))
            return fail_null(error,
                             "the list of flags is wrapped" DETAIL
                             "\"%.40s\" and \"%.40s\" may be one name or two." GIVE_A_CPUINFO_FILE,
                             left, right);
        g_string_append_printf(list, "%s%s", apart ? " " : "", line->value);
    }
    return g_string_free(g_steal_pointer(&list), false);
}

static bool
close_block(Fields *fields, const char *flags, Cpu *cpu, GError **error)
{
    bool first = cpu->processors->len == 0;
    if (!cpuinfo_add_features(cpu, flags, first, error))
        return false;
    if (first)
        cpu->arch = strv_contains(cpu->features, "fpu") || strv_contains(cpu->features, "sse2")
                        ? ARCH_X86_64
                        : ARCH_AARCH64;
    if (fields->vendor == NULL)
        return fail_lacking("Vendor ID", error);
    Processor processor = {};
    if (cpu->arch == ARCH_AARCH64)
        processor = arm_processor(fields);
    else if (!read_x86_processor(fields, cpu, &processor, error))
        return false;
    g_array_append_val(cpu->processors, processor);
    fields->model_name = NULL;
    fields->block_is_open = false;
    return true;
}

static bool
read_field(Fields *fields, const CpuinfoLine *line, Cpu *cpu, GError **error)
{
    if (cpuinfo_line_has_key(line, "Model name")) {
        if (fields->block_is_open)
            return fail_lacking("Flags", error);
        fields->model_name = line->value;
        fields->block_is_open = true;
    } else if (cpuinfo_line_has_key(line, "CPU(s)")) {
        if (cpu->processors->len)
            return fail(error, "a second output of lscpu begins" HINT "Give one host's.");
        fields->n_cpus = line->value;
    } else if (cpuinfo_line_has_key(line, "On-line CPU(s) list")) {
        fields->online = line->value;
    } else if (cpuinfo_line_has_key(line, "Vendor ID")) {
        fields->vendor = line->value;
    } else if (cpuinfo_line_has_key(line, "CPU family")) {
        fields->family = line->value;
    } else if (cpuinfo_line_has_key(line, "Model")) {
        fields->model = line->value;
    } else if (cpuinfo_line_has_key(line, "BogoMIPS")) {
        cpu->bogomips = g_ascii_strtod(line->value, NULL);
    }
    return true;
}

/* "CPU(s)" counts offline ones too, which /proc/cpuinfo leaves out. */
static bool
count_cpus(const Fields *fields, guint *count, GError **error)
{
    if (fields->n_cpus == NULL)
        return fail_lacking("CPU(s)", error);
    if (!cpuinfo_parse_number(fields->n_cpus, CPU_MAX_PROCESSORS, count, error))
        return fail_within(error, "\"CPU(s)\": ");
    if (fields->online == NULL)
        return true;

    g_auto(GStrv) ranges = g_strsplit(fields->online, ",", -1);
    *count = 0;
    strv_foreach (range, ranges) {
        g_auto(GStrv) ends = g_strsplit(*range, "-", 2);
        guint low, high;
        if (!cpuinfo_parse_number(ends[0] ? ends[0] : "", CPU_MAX_PROCESSORS - 1, &low, error) ||
            !cpuinfo_parse_number(ends[ends[1] != NULL], CPU_MAX_PROCESSORS - 1, &high, error))
            return fail_within(error, "\"On-line CPU(s) list\": ");
        *count += high >= low ? high - low + 1 : 0;
    }
    return true;
}

/* Only the types of core and the total matter for a cpuinfo file, so the last type fills the count.
 */
static bool
fill_processors(const Fields *fields, Cpu *cpu, GError **error)
{
    guint count;
    if (!count_cpus(fields, &count, error))
        return false;
    GArray *processors = cpu->processors;
    if (count < processors->len || count > CPU_MAX_PROCESSORS)
        return fail(error, "it has %u CPUs for %u types of core", count, processors->len);
    Processor last = g_array_index(processors, Processor, processors->len - 1);
    while (processors->len < count)
        g_array_append_val(processors, last);
    for (guint i = 0; i < count; i++)
        g_array_index(processors, Processor, i).number = i;
    return true;
}

/* Text before the output may name fields too, so it begins at the last heading before a list. */
static const CpuinfoLine *
find_start(CpuinfoLines lines)
{
    const CpuinfoLine *start = lines.begin;
    for (const CpuinfoLine *line = lines.begin;
         line < lines.end && !cpuinfo_line_lists_features(line, "Flags"); line++)
        if (cpuinfo_line_has_key(line, "Architecture"))
            start = line;
    return start;
}

bool
lscpu_read(CpuinfoLines lines, Cpu *cpu, GError **error)
{
    Fields fields = {};
    for (const CpuinfoLine *line = find_start(lines); line < lines.end; line++) {
        if (!cpuinfo_line_lists_features(line, "Flags")) {
            if (!read_field(&fields, line, cpu, error))
                return fail_within(error, "line %d: ", line->number);
            continue;
        }
        const CpuinfoLine *first = line;
        while (line + 1 < lines.end && cpuinfo_line_is_names(line + 1) &&
               (line[1].number == line->number + 1 || line[1].column >= first->column))
            line++;
        g_autofree char *flags = join_flags(first, line, error);
        if (flags == NULL || !close_block(&fields, flags, cpu, error))
            return fail_within(error, "line %d: ", first->number);
    }
    if (cpu->processors->len == 0 || fields.block_is_open)
        return fail_lacking("Flags", error);
    return fill_processors(&fields, cpu, error);
}
