#include "probes/os/prompts.h"

#include <string.h>

#include "probes/os/strv.h"

/* The arrows with which popular shell themes begin a prompt, in UTF-8. */
#define ANGLE_ARROW "\xe2\x9d\xaf"
#define ROUND_ARROW "\xe2\x9e\x9c"

bool
line_is_prompt(const char *line)
{
    line += strspn(line, " \t");
    strv_foreach (start, STRV("```", "~~~", ANGLE_ARROW, ROUND_ARROW))
        if (g_str_has_prefix(line, *start))
            return true;
    for (const char *at = line; (at = strpbrk(at, "$#%>")); at++)
        if (at[1] == ' ' || at[1] == '\0')
            return true;
    return false;
}
