#include "probes/code/marks.h"

#include <stdlib.h>
#include <string.h>

constexpr int ARM_INSTRUCTION_BYTES = 4;

/* An LL/SC loop has at most this many instructions, and ends two after its store. */
constexpr int LONGEST_LOOP = 12;
constexpr int AFTER_STORE = 2;

/* "xchg %al,(%rdi)", or after a lock prefix "cmpxchg %r8b,(%rdi)". */
static bool
has_byte_register(const char *operands)
{
    const char *comma = strchr(operands, ',');
    return comma && comma > operands && (comma[-1] == 'l' || comma[-1] == 'b');
}

/* On Arm a slock_t is a word, as many counters are.  Only a swap tells it from those. */
static bool
takes_slock(Arch arch, const Instruction *instruction)
{
    return arch == ARCH_X86_64 ? (instruction->is_swap || instruction->is_cas) &&
                                     has_byte_register(instruction->operands)
                               : instruction->is_swap && *instruction->operands == 'w';
}

static void
follow_loop(Marker *marker, Mark *loop, const Instruction *instruction)
{
    if (!g_str_has_prefix(instruction->mnemonic, "stx") &&
        !g_str_has_prefix(instruction->mnemonic, "stlx"))
        return;

    /* A loop that computes nothing between its load and its store is a swap. */
    loop->takes_slock = instruction->address == loop->first + ARM_INSTRUCTION_BYTES &&
                        strstr(instruction->operands, ", w");
    marker->in_loop = false;
    marker->n_to_cover = AFTER_STORE;
}

void
marker_feed(Marker *marker, const Instruction *instruction)
{
    GArray *marks = marker->marks;
    Mark *last = marks->len ? &g_array_index(marks, Mark, marks->len - 1) : NULL;
    guint64 first = instruction->helper ? *instruction->helper : instruction->address;
    if (last && instruction->helper && last->first == first) {
        last->last = instruction->address;
    } else if (instruction->is_atomic || instruction->is_delay) {
        Mark mark = { first, instruction->address, instruction->is_delay,
                      takes_slock(marker->arch, instruction), instruction->helper != NULL };
        g_array_append_val(marks, mark);
        marker->in_loop = instruction->opens_loop;
        marker->n_to_cover = mark.is_helper ? 0 : marker->in_loop ? LONGEST_LOOP : 1;
    } else if (last && marker->n_to_cover > 0) {
        last->last = instruction->address;
        marker->n_to_cover--;
        if (marker->in_loop)
            follow_loop(marker, last, instruction);
    }
}

static int
compare_with_mark(const void *address, const void *mark)
{
    return (*(const guint64 *) address > ((const Mark *) mark)->last) -
           (*(const guint64 *) address < ((const Mark *) mark)->first);
}

const Mark *
marks_find(const GArray *marks, guint64 address)
{
    return marks->len ? bsearch(&address, marks->data, marks->len, sizeof(Mark), compare_with_mark)
                      : NULL;
}
