/*
 * cpuinfo_text.h - what the readers of /proc/cpuinfo and of lscpu's output share.  No I/O.
 *
 * cpuinfo files arrive through terminals, chats and tickets, so spacing, quoting and the
 * text around them are forgiven.  Anything that could hide a weaker core is an error.
 */
#pragma once

#include "probes/cpu/cpu.h"

#define GIVE_A_CPUINFO_FILE                                                                        \
    HINT "Give the whole output of \"cat /proc/cpuinfo\" or \"LC_ALL=C lscpu | cat\" on AArch64 "  \
         "or x86-64 Linux."

/* A line that is not blank.  Its text has single spaces, and none at the ends. */
typedef struct {
    int number;
    const char *key;   /* NULL if it has no colon */
    const char *value; /* the whole line, if it has no key */
    guint column, end; /* where the value began and ended, before spaces were squeezed */
} CpuinfoLine;

typedef struct {
    const CpuinfoLine *begin, *end;
} CpuinfoLines;

/* Cuts the text up in place, into CpuinfoLine. */
GArray *cpuinfo_split_lines(char *text, GError **error);

bool cpuinfo_line_has_key(const CpuinfoLine *line, const char *key);

/* Whether it has this key and a CPU's features, unlike "flags: -O2" in the text around a cpuinfo
 * file. */
bool cpuinfo_line_lists_features(const CpuinfoLine *line, const char *key);

/* Whether it is only lower-case names, as the rest of a wrapped list of features is. */
bool cpuinfo_line_is_names(const CpuinfoLine *line);

[[nodiscard]] bool cpuinfo_parse_number(const char *value, guint max, guint *number,
                                        GError **error);
guint cpuinfo_parse_x86_vendor(const char *vendor_id);

/* Sets a field of a Cpu to a name, unless it is set already. */
[[nodiscard]] bool cpuinfo_set_name(char **field, const char *value, GError **error);

/* Narrows the CPU's features to those in this list too; the first list gives them. */
[[nodiscard]] bool cpuinfo_add_features(Cpu *cpu, const char *list, bool first, GError **error);
