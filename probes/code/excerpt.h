/*
 * excerpt.h - disassemble only the parts of a binary that a profile needs.
 *
 * A whole server takes objdump seconds of CPU time, which a busy host must not lose.
 */
#pragma once

#include "probes/code/instruction_counts.h"

/*
 * Its marks are right at `offsets`, a set of offsets in the file that may be NULL.  Its totals show
 * which kinds of atomics the file has, but not how many.
 */
InstructionCounts *excerpt_read(const Elf *elf, GHashTable *offsets, GError **error);
