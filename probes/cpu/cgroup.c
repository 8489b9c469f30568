#include "probes/cpu/cgroup.h"

#include <math.h>
#include <string.h>

#include "probes/os/files.h"
#include "probes/os/strv.h"
#include "probes/os/text.h"

typedef struct {
    const char *name;
    double (*read_limit)(const char *directory, bool v2);
} Controller;

static bool
lists_controller(const char *controllers, const Controller *controller)
{
    g_auto(GStrv) names = g_strsplit(controllers, ",", -1);
    return strv_contains(names, controller->name);
}

/* "max" and -1, which mean no limit, both fail the test for a positive number. */
static double
read_cpu_quota(const char *directory, bool v2)
{
    g_autofree char *quota = file_read_value(directory, v2 ? "cpu.max" : "cpu.cfs_quota_us");
    g_autofree char *period = v2 ? NULL : file_read_value(directory, "cpu.cfs_period_us");
    if (quota == NULL)
        return INFINITY;
    char *rest;
    double quota_us = g_ascii_strtod(quota, &rest);
    double period_us = g_ascii_strtod(period ? period : rest, NULL);
    return quota_us > 0 && period_us > 0 ? quota_us / period_us : INFINITY;
}

static double
read_memory_limit(const char *directory, bool v2)
{
    g_autofree char *text = file_read_value(directory, v2 ? "memory.max" : "memory.limit_in_bytes");
    double bytes = text ? g_ascii_strtod(text, NULL) : 0;
    return bytes > 0 ? bytes : INFINITY;
}

/* Our group's path, from lines of "id:controllers:path". */
static char *
find_own_group(const char *root, const Controller *controller, bool v2)
{
    g_autofree char *text = file_read_value(root, "proc/self/cgroup");
    for (char *rest = text, *line; (line = text_next_line(&rest));) {
        g_auto(GStrv) fields = g_strsplit(line, ":", 3);
        if (strv_count(fields) == 3 &&
            (v2 ? *fields[1] == '\0' : lists_controller(fields[1], controller)))
            return g_strdup(fields[2]);
    }
    return NULL;
}

static double
read_mount_limit(const char *root, const Controller *controller, const char *mount_root,
                 const char *mount_point, bool v2)
{
    g_autofree char *group = find_own_group(root, controller, v2);
    if (group == NULL)
        return INFINITY;

    /* In a container the mount may show only the subtree that we are in. */
    char *below =
        group + (g_str_has_prefix(group, mount_root) ? strlen(mount_root) : strlen(group));
    double limit = INFINITY;
    for (bool top = false; !top;) {
        top = *below == '\0';
        g_autofree char *directory = g_build_filename(root, mount_point, below, NULL);
        limit = fmin(limit, controller->read_limit(directory, v2));
        char *slash = strrchr(below, '/');
        *(slash ? slash : below) = '\0';
    }
    return limit;
}

static double
read_tightest_limit(const char *root, const Controller *controller)
{
    g_autofree char *mounts = file_read_value(root, "proc/self/mountinfo");
    double limit = INFINITY;
    for (char *rest = mounts, *line; (line = text_next_line(&rest));) {
        const char *separator = strstr(line, " - cgroup");
        if (separator == NULL || g_str_has_suffix(line, "\\"))
            continue;
        g_auto(GStrv) mount = strv_split(line);
        g_auto(GStrv) system = strv_split(separator); /* "-", type, source, options */
        if (strv_count(mount) < 10 || strv_count(system) < 4)
            continue;
        bool v2 = g_str_equal(system[1], "cgroup2");
        g_autofree char *mount_root = g_strcompress(mount[3]);
        g_autofree char *mount_point = g_strcompress(mount[4]);
        if (v2 || lists_controller(system[3], controller))
            limit = fmin(limit, read_mount_limit(root, controller, mount_root, mount_point, v2));
    }
    return limit;
}

double
cgroup_quota_cpus(const char *root)
{
    return read_tightest_limit(root, &(Controller){ "cpu", read_cpu_quota });
}

double
cgroup_get_memory_limit_bytes(const char *root)
{
    return read_tightest_limit(root, &(Controller){ "memory", read_memory_limit });
}
