#include "probes/os/children.h"

#include <string.h>
#include <time.h>
#include <unistd.h>

#include "probes/os/files.h"
#include "probes/os/strv.h"

/* Of cutime in /proc/PID/stat, among the fields after the name.  cstime follows it. */
constexpr guint WAITED_TIME_INDEX = 13;

static double
read_waited_time_s(const char *directory)
{
    g_autofree char *status = file_read_value(directory, "stat");
    g_auto(GStrv) fields = status ? strv_split(strrchr(status, ')') + 1) : NULL;
    if (fields == NULL || strv_count(fields) <= WAITED_TIME_INDEX + 1)
        return 0;
    return (g_ascii_strtod(fields[WAITED_TIME_INDEX], NULL) +
            g_ascii_strtod(fields[WAITED_TIME_INDEX + 1], NULL)) /
           (double) sysconf(_SC_CLK_TCK);
}

char **
children_list(GPid parent)
{
    g_autofree char *directory = g_strdup_printf("/proc/%d/task/%d", parent, parent);
    g_autofree char *list = file_read_value(directory, "children");
    return strv_split(list);
}

double
children_read_cpu_s(GPid parent)
{
    g_auto(GStrv) children = children_list(parent);
    if (children == NULL)
        return 0;
    g_autofree char *directory = g_strdup_printf("/proc/%d", parent);
    double total_s = read_waited_time_s(directory);
    strv_foreach (child, children) {
        clockid_t clock;
        struct timespec used;
        if (clock_getcpuclockid((pid_t) g_ascii_strtoll(*child, NULL, 10), &clock) == 0 &&
            clock_gettime(clock, &used) == 0)
            total_s += (double) used.tv_sec + (double) used.tv_nsec / 1e9;
    }
    return total_s;
}
