/*
 * cpuinfo.c - the parser of /proc/cpuinfo.
 */
#include <string.h>

#include "probes/cpu/cpuinfo.h"
#include "probes/os/prompts.h"

typedef struct {
    Cpu *cpu;
    Processor next;
    bool has_vendor, is_arm, is_x86;
    guint family;
    guint n_feature_lines;
    const char *last_features; /* spares comparing the same list for every processor */
} Parser;

static bool
add_processor(Parser *parser, guint part, GError **error)
{
    if (!parser->has_vendor)
        return fail(error, "no \"CPU implementer\" or \"vendor_id\" line comes before this one");
    if (parser->cpu->processors->len == CPU_MAX_PROCESSORS)
        return fail(error, "there are more than %d processors", CPU_MAX_PROCESSORS);
    parser->next.part = part;
    g_array_append_val(parser->cpu->processors, parser->next);
    return true;
}

static bool
add_features(Parser *parser, const char *value, GError **error)
{
    bool first = parser->n_feature_lines++ == 0;
    if (g_strcmp0(parser->last_features, value) == 0)
        return true;
    parser->last_features = value;
    return cpuinfo_add_features(parser->cpu, value, first, error);
}

static bool
parse_arm_field(Parser *parser, const char *key, const char *value, GError **error)
{
    guint part;
    if (g_str_equal(key, "Features")) {
        parser->is_arm = true;
        return add_features(parser, value, error);
    }
    if (g_str_equal(key, "CPU implementer")) {
        parser->has_vendor = true;
        return cpuinfo_parse_number(value, 0xff, &parser->next.vendor, error);
    }
    if (g_str_equal(key, "CPU part"))
        return cpuinfo_parse_number(value, 0xfff, &part, error) &&
               add_processor(parser, part, error);
    if (g_str_equal(key, "BogoMIPS"))
        parser->cpu->bogomips = g_ascii_strtod(value, NULL);
    return true;
}

static bool
parse_x86_field(Parser *parser, const char *key, const char *value, GError **error)
{
    guint model;
    if (g_str_equal(key, "flags")) {
        parser->is_x86 = true;
        return add_features(parser, value, error);
    }
    if (g_str_equal(key, "cpu family"))
        return cpuinfo_parse_number(value, 0xfff, &parser->family, error);
    if (g_str_equal(key, "model") && parser->has_vendor)
        return cpuinfo_parse_number(value, 0xff, &model, error) &&
               add_processor(parser, X86_PART(parser->family, model), error);

    if (g_str_equal(key, "vendor_id")) {
        parser->has_vendor = true;
        parser->next.vendor = cpuinfo_parse_x86_vendor(value);
    } else if (g_str_equal(key, "model name") && parser->next.vendor >= VENDOR_INTEL) {
        return cpuinfo_set_name(&parser->cpu->product, value, error);
    } else if (g_str_equal(key, "hypervisor")) {
        return cpuinfo_set_name(&parser->cpu->hypervisor, value, error);
    } else if (g_str_equal(key, "absent flags") && parser->cpu->absent == NULL) {
        parser->cpu->absent = strv_split(value);
    }
    return true;
}

static bool
begins_block(const CpuinfoLine *line)
{
    return cpuinfo_line_has_key(line, "processor") && *line->value &&
           !line->value[strspn(line->value, G_CSET_DIGITS)];
}

static bool
lists_features(const CpuinfoLine *line)
{
    return cpuinfo_line_lists_features(line, "Features") ||
           cpuinfo_line_lists_features(line, "flags");
}

/* Whether a line is surely of the cpuinfo file, and not of the text around it. */
static bool
is_of_dump(const CpuinfoLine *line, const CpuinfoLine *end)
{
    return begins_block(line) || lists_features(line) ||
           (cpuinfo_line_has_key(line, "BogoMIPS") && line + 1 < end && lists_features(line + 1)) ||
           strv_contains(
               STRV("CPU implementer", "CPU part", "vendor_id", "cpu family", "absent flags"),
               line->key);
}

/* A prompt, or a fence of Markdown or Jira. */
static bool
is_interruption(const CpuinfoLine *line)
{
    g_autofree char *text = g_strjoin(":", line->key ? line->key : "", line->value, NULL);
    return line->key ? strchr(line->key, '@') && line_is_prompt(text)
                     : line_is_prompt(line->value) || *line->value == '{';
}

static bool
fail_stray(const CpuinfoLine *line, GError **error)
{
    return fail(error,
                "line %d is not \"name : value\"" DETAIL
                "A long line may have been wrapped when it was copied." GIVE_A_CPUINFO_FILE,
                line->number);
}

static bool
parse_field(Parser *parser, const CpuinfoLine *line, GError **error)
{
    if (begins_block(line))
        parser->next.number = (guint) g_ascii_strtoull(line->value, NULL, 10);
    return (parse_arm_field(parser, line->key, line->value, error) &&
            parse_x86_field(parser, line->key, line->value, error)) ||
           fail_within(error, "line %d: ", line->number);
}

/*
 * Text is passed over before the cpuinfo file, after it, and where a fence or a prompt
 * interrupts it.  Elsewhere, a line that is no field is damage.
 */
static bool
parse_lines(Parser *parser, CpuinfoLines lines, GError **error)
{
    const CpuinfoLine *last = lines.begin;
    for (const CpuinfoLine *line = lines.begin; line < lines.end; line++)
        last = is_of_dump(line, lines.end) ? line : last;

    bool inside = false;
    for (const CpuinfoLine *line = lines.begin; line < lines.end; line++) {
        if (line > lines.begin && lists_features(line - 1) && cpuinfo_line_is_names(line) &&
            line->number == line[-1].number + 1)
            return fail_stray(line, error);
        inside = is_of_dump(line, lines.end) || (inside && line < last && !is_interruption(line));
        if (inside && line->key == NULL)
            return fail_stray(line, error);
        if (inside && line->key && !parse_field(parser, line, error))
            return false;
    }
    return true;
}

static bool
check_complete(const Parser *parser, GError **error)
{
    const Cpu *cpu = parser->cpu;
    if (parser->is_arm && parser->is_x86)
        return fail(error, "it mixes Arm and x86 processors" GIVE_A_CPUINFO_FILE);
    if (!parser->is_arm && !parser->is_x86)
        return fail(error, "it has no \"Features\" or \"flags\" line" GIVE_A_CPUINFO_FILE);
    if (cpu->processors->len == 0)
        return fail(error, "it has no \"%s\" line" GIVE_A_CPUINFO_FILE,
                    parser->is_arm ? "CPU part" : "model");
    if (cpu->processors->len != parser->n_feature_lines)
        return fail(error,
                    "a processor's block is cut short" DETAIL
                    "There are %u lists of features for %u part numbers." GIVE_A_CPUINFO_FILE,
                    parser->n_feature_lines, cpu->processors->len);
    return true;
}

bool
cpuinfo_read(CpuinfoLines lines, Cpu *cpu, GError **error)
{
    Parser parser = { .cpu = cpu };
    if (!parse_lines(&parser, lines, error) || !check_complete(&parser, error))
        return false;
    cpu->arch = parser.is_arm ? ARCH_AARCH64 : ARCH_X86_64;
    return true;
}
