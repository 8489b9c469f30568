#include "probes/code/classify.h"

#include <stdlib.h>
#include <string.h>

#define KIND(kind) (1U << (kind))
#define HELPER_PREFIX "__aarch64_"

const char *const insn_names[] = { "llsc", "lse", "outline", "locked", "pause", "yield",
                                   "isb",  "sb",  "wfe",     "swap",   "cas",   NULL };

/* Where we are in "[bti]; adrp x16; ldrb w16; cbz w16; LSE; ret; LL/SC loop; ret". */
typedef enum { OUTSIDE, SAW_PAGE, SAW_FLAG, SAW_BRANCH, IN_LSE_PATH, IN_LLSC_PATH } HelperState;

typedef struct {
    guint64 address; /* of a helper's entry, or a call's target */
    guint kinds;     /* what the helper does */
    const char *caller;
} Site;

struct Classifier {
    const Elf *elf;
    GStringChunk *names;
    GHashTable *functions;
    const char *label;
    guint next_symbol;
    const char *function; /* valid below function_end */
    guint64 function_end;
    HelperState state;
    guint64 helper_entry, bti_end;
    GArray *helpers, *calls;
    Marker marker;
};

void
counts_add(Counts *sum, const Counts *more)
{
    for (int kind = 0; kind < N_INSN_KINDS; kind++)
        sum->of[kind] += more->of[kind];
}

static GHashTable *
table_new(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
}

static Counts *
table_row(GHashTable *functions, const char *name)
{
    Counts *counts = g_hash_table_lookup(functions, name);
    if (counts == NULL)
        g_hash_table_insert(functions, g_strdup(name), counts = g_new0(Counts, 1));
    return counts;
}

static void
count(GHashTable *functions, const char *name, guint kinds)
{
    Counts *counts = table_row(functions, name);
    for (int kind = 0; kind < N_INSN_KINDS; kind++)
        counts->of[kind] += kinds >> kind & 1;
}

static bool
has_prefix(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

/* "casal" or "swp4_sync" to the operation. */
static guint
operation_kind(const char *name)
{
    return has_prefix(name, "cas") ? KIND(INSN_CAS) : has_prefix(name, "swp") ? KIND(INSN_SWAP) : 0;
}

static bool
is_lse(const char *name)
{
    static const char *const operations[] = { "add",  "clr",  "eor",  "set",
                                              "smax", "smin", "umax", "umin" };
    if (has_prefix(name, "ld") || has_prefix(name, "st"))
        for (size_t i = 0; i < G_N_ELEMENTS(operations); i++)
            if (has_prefix(name + 2, operations[i]))
                return true;
    return operation_kind(name) != 0;
}

static guint
classify_arm(const char *mnemonic, const char *operands)
{
    if (is_lse(mnemonic))
        return KIND(INSN_LSE) | operation_kind(mnemonic);
    if (has_prefix(mnemonic, "ldx") || has_prefix(mnemonic, "ldax"))
        return KIND(INSN_LLSC);
    if (g_str_equal(mnemonic, ".inst") && has_prefix(operands, "0xd50330ff"))
        return KIND(INSN_SB); /* binutils before 2.32 */
    for (int kind = INSN_YIELD; kind <= INSN_WFE; kind++)
        if (strcmp(mnemonic, insn_names[kind]) == 0)
            return KIND(kind);
    return 0;
}

static guint
classify_x86(const char *mnemonic, const char *operands)
{
    if (strcmp(mnemonic, "lock") == 0)
        return KIND(INSN_LOCKED) | (has_prefix(operands, "xchg") ? KIND(INSN_SWAP) : 0) |
               (has_prefix(operands, "cmpxchg") ? KIND(INSN_CAS) : 0);
    if (has_prefix(mnemonic, "xchg") &&
        strpbrk(operands, "(:")) /* locked whenever it touches memory */
        return KIND(INSN_LOCKED) | KIND(INSN_SWAP);
    return strcmp(mnemonic, "pause") == 0 ? KIND(INSN_PAUSE) : 0;
}

/* objdump labels unnamed code with the symbol before it, so sizes must be consulted. */
static const char *
function_at(Classifier *classifier, guint64 address)
{
    if (!classifier->elf->linked)
        return classifier->label;
    if (address < classifier->function_end)
        return classifier->function;

    const Symbol *symbols = (const Symbol *) classifier->elf->functions->data;
    guint n_symbols = classifier->elf->functions->len, *next = &classifier->next_symbol;
    while (*next < n_symbols && symbols[*next].start <= address)
        ++*next;
    const Symbol *last = *next ? &symbols[*next - 1] : NULL;
    classifier->function_end = *next < n_symbols ? symbols[*next].start : G_MAXUINT64;
    if (last && address < last->end) {
        classifier->function_end = MIN(classifier->function_end, last->end);
        return classifier->function = last->name;
    }
    g_autofree char *name = symbol_name_gap(last);
    return classifier->function = g_string_chunk_insert(classifier->names, name);
}

/* Returns whether the instruction belongs to a helper's body. */
static bool
follow_helper(Classifier *self, guint64 address, const char *mnemonic, const char *operands,
              guint kinds)
{
    if (self->state == IN_LSE_PATH || self->state == IN_LLSC_PATH) {
        if (g_str_equal(mnemonic, "ret"))
            self->state = self->state == IN_LSE_PATH ? IN_LLSC_PATH : OUTSIDE;
        return true;
    }
    if (self->state == SAW_BRANCH && kinds & KIND(INSN_LSE)) {
        Site helper = { self->helper_entry, KIND(INSN_OUTLINE) | operation_kind(mnemonic), NULL };
        g_array_append_val(self->helpers, helper);
        self->state = IN_LSE_PATH;
        return true;
    }
    if (has_prefix(mnemonic, "adr") && has_prefix(operands, "x16,")) {
        self->helper_entry = self->bti_end == address ? address - 4 : address;
        self->state = SAW_PAGE;
    } else if (self->state == SAW_PAGE && g_str_equal(mnemonic, "ldrb") &&
               has_prefix(operands, "w16,")) {
        self->state = SAW_FLAG;
    } else if (self->state == SAW_FLAG && g_str_equal(mnemonic, "cbz") &&
               has_prefix(operands, "w16,")) {
        self->state = SAW_BRANCH;
    } else {
        self->state = OUTSIDE;
    }
    if (strcmp(mnemonic, "bti") == 0 || strcmp(mnemonic, "hint") == 0)
        self->bti_end = address + 4;
    return false;
}

/* In an object the call is not resolved yet, and its relocation names the helper. */
static guint
classify_relocation(const char *symbol)
{
    if (!has_prefix(symbol, HELPER_PREFIX) || !is_lse(symbol + strlen(HELPER_PREFIX)))
        return 0;
    return KIND(INSN_OUTLINE) | operation_kind(symbol + strlen(HELPER_PREFIX));
}

static void
mark(Classifier *self, Instruction instruction, guint kinds)
{
    instruction.is_atomic = kinds & (KIND(INSN_LLSC) | KIND(INSN_LSE) | KIND(INSN_LOCKED));
    instruction.is_delay = kinds && !instruction.is_atomic;
    instruction.is_swap = kinds & KIND(INSN_SWAP);
    instruction.is_cas = kinds & KIND(INSN_CAS);
    instruction.opens_loop = kinds & KIND(INSN_LLSC);
    if (self->elf->linked && (kinds || instruction.helper || self->marker.n_to_cover))
        marker_feed(&self->marker, &instruction);
}

static void
feed_instruction(Classifier *self, guint64 address, const char *mnemonic, const char *operands)
{
    guint kinds;
    if (self->elf->arch == ARCH_X86_64) {
        kinds = classify_x86(mnemonic, operands);
    } else if (has_prefix(mnemonic, "R_AARCH64_")) {
        kinds = self->elf->linked ? 0 : classify_relocation(operands);
    } else {
        kinds = classify_arm(mnemonic, operands);
        if (follow_helper(self, address, mnemonic, operands, kinds)) {
            mark(self, (Instruction){ address, mnemonic, operands, .helper = &self->helper_entry },
                 kinds);
            return;
        }
        if (self->elf->linked && (strcmp(mnemonic, "bl") == 0 || strcmp(mnemonic, "b") == 0)) {
            Site call = { strtoull(operands, NULL, 16), 0, function_at(self, address) };
            g_array_append_val(self->calls, call);
        }
    }
    mark(self, (Instruction){ address, mnemonic, operands }, kinds);
    if (kinds)
        count(self->functions, function_at(self, address), kinds);
}

void
classifier_feed(char *line, void *classifier)
{
    Classifier *self = classifier;
    char *rest;
    guint64 address = strtoull(line, &rest, 16);
    if (rest == line)
        return;
    if (has_prefix(rest, " <") && g_str_has_suffix(rest, ">:") && !self->elf->linked)
        self->label = g_string_chunk_insert_len(self->names, rest + 2, (gssize) strlen(rest) - 4);
    if (*rest++ != ':')
        return;

    char *mnemonic = rest + strspn(rest, " \t");
    char *operands = mnemonic + strcspn(mnemonic, " \t");
    if (*operands)
        *operands++ = '\0';
    feed_instruction(self, address, mnemonic, operands + strspn(operands, " \t"));
}

Classifier *
classifier_new(const Elf *elf)
{
    Classifier *classifier = g_new0(Classifier, 1);
    classifier->elf = elf;
    classifier->names = g_string_chunk_new(4096);
    classifier->functions = table_new();
    classifier->label = "(unnamed)";
    classifier->helpers = g_array_new(false, false, sizeof(Site));
    classifier->calls = g_array_new(false, false, sizeof(Site));
    classifier->marker = (Marker){ elf->arch, g_array_new(false, false, sizeof(Mark)) };
    return classifier;
}

const GArray *
classifier_marks(const Classifier *classifier)
{
    return classifier->marker.marks;
}

void
classifier_free(Classifier *classifier)
{
    g_string_chunk_free(classifier->names);
    g_hash_table_unref(classifier->functions);
    g_array_unref(classifier->helpers);
    g_array_unref(classifier->calls);
    g_array_unref(classifier->marker.marks);
    g_free(classifier);
}

GHashTable *
classifier_finish(Classifier *const *parts, guint n_parts)
{
    GHashTable *functions = table_new();
    g_autoptr(GHashTable) helpers = g_hash_table_new(g_int64_hash, g_int64_equal);
    for (guint part = 0; part < n_parts; part++) {
        GHashTableIter iterator;
        g_hash_table_iter_init(&iterator, parts[part]->functions);
        for (void *name, *counts; g_hash_table_iter_next(&iterator, &name, &counts);)
            counts_add(table_row(functions, name), counts);
        for (guint i = 0; i < parts[part]->helpers->len; i++) {
            Site *helper = &g_array_index(parts[part]->helpers, Site, i);
            g_hash_table_insert(helpers, &helper->address, helper);
        }
    }
    for (guint part = 0; part < n_parts; part++) {
        for (guint i = 0; i < parts[part]->calls->len; i++) {
            const Site *call = &g_array_index(parts[part]->calls, Site, i);
            const Site *helper = g_hash_table_lookup(helpers, &call->address);
            if (helper)
                count(functions, call->caller, helper->kinds);
        }
    }
    return functions;
}
