#include "fatal.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "exit_status.h"

void
exit_with_errno(const char *action)
{
    fprintf(stderr, "error: %s: %s\n", action, strerror(errno));
    _Exit(EXIT_HARNESS_FAILED);
}
