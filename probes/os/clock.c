#include "probes/os/clock.h"

#include <glib.h>

double
clock_now_s(void)
{
    return (double) g_get_monotonic_time() / G_USEC_PER_SEC;
}
