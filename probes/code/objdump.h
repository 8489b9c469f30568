/*
 * objdump.h - feed classifiers from the target's objdump, on every CPU.
 */
#pragma once

#include "probes/code/classify.h"

/* A file, or a part of one. */
typedef struct {
    const char *path;
    const Elf *elf;
    guint64 start, stop; /* 0: from the beginning, to the end */
    Classifier *classifier;
} Range;

/* Below this much code, starting objdump costs more than it saves. */
constexpr int OBJDUMP_MIN_BYTES = 131072;

/* Small files that follow each other share one process. */
[[nodiscard]] bool objdump_feed(const Range *ranges, guint n_ranges, guint n_cpus, GError **error);
