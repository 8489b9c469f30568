#include "probes/cpu/arch.h"

#include <glib.h>

const char *const arch_names[] = { "aarch64", "x86_64", NULL };
const char *const atomics_names[] = { "llsc", "outline", "lse", "lock", NULL };

int
name_index(const char *const *names, const char *name)
{
    for (int i = 0; names[i]; i++)
        if (g_strcmp0(names[i], name) == 0)
            return i;
    return -1;
}
