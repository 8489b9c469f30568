/*
 * entries.h - the generated table of what can be timed.
 */
#pragma once

#include "scenario.h"

typedef struct {
    const char *name;
    void (*repeat)(unsigned times);
} DelayEntry;

/* Every scenario of every candidate, and the delay instructions. */
extern Statement *const entries[];
extern const unsigned n_entries;
extern const DelayEntry delay_entries[];
