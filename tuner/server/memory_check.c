#include "tuner/server/memory_check.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "probes/cpu/cgroup.h"
#include "probes/os/files.h"
#include "probes/os/text.h"

constexpr double KILOBYTE = 1024;
constexpr double BLOCK_BYTES = 8192;

/* From shared_memory_size on release 18: what a connection adds, and each lock that it may hold. */
constexpr double CONNECTION_BYTES = 25000;
constexpr double LOCK_BYTES = 370;
constexpr int DEFAULT_CONNECTIONS = 100;

/* The same with the default settings. */
constexpr double DEFAULT_SHARED_BYTES = 150.0 * MEGABYTE;

/* Backends' private memory and the page cache need the rest. */
constexpr double MAX_SHARED_SHARE = 0.9;

/* Of one server's memory, for the shared_buffers that a cure proposes. */
constexpr double CURE_SHARE = 0.5;

typedef struct {
    const Setting *setting;
    double bytes;
} Allocation;

/* 0 if the user did not set it.  `unit_bytes` applies to a number that has no unit. */
static double
parse_bytes(const Setting *setting, double unit_bytes)
{
    if (setting == NULL)
        return 0;
    char *unit, **units = STRV("B", "kB", "MB", "GB", "TB");
    double number = fmax(g_ascii_strtod(setting->value, &unit), 0);
    for (int power = 0; units[power]; power++)
        if (g_str_has_prefix(unit + strspn(unit, " "), units[power]))
            return number * pow(KILOBYTE, power);
    return number * unit_bytes;
}

HostMemory
memory_read_host(const Settings *settings)
{
    g_autofree char *meminfo = file_read_value("/proc", "meminfo");
    double page_kb = parse_bytes(settings_find(settings, "huge_page_size"), KILOBYTE) / KILOBYTE;
    if (page_kb == 0 && meminfo)
        page_kb = text_find_number(meminfo, "Hugepagesize: *");
    g_autofree char *pool = g_strdup_printf("/sys/kernel/mm/hugepages/hugepages-%.0fkB", page_kb);
    g_autofree char *free_pages = file_read_value(pool, "free_hugepages");
    return (HostMemory){ fmin((double) sysconf(_SC_PHYS_PAGES) * (double) sysconf(_SC_PAGESIZE),
                              cgroup_get_memory_limit_bytes("/")),
                         free_pages ? g_ascii_strtod(free_pages, NULL) * page_kb * KILOBYTE : 0 };
}

static int
compare_largest_first(const void *a, const void *b)
{
    const Allocation *left = a, *right = b;
    return (left->bytes < right->bytes) - (left->bytes > right->bytes);
}

static GArray *
list_allocations(const Settings *settings)
{
    double connection_count =
        fmax(parse_bytes(settings_find(settings, "max_connections"), 1), DEFAULT_CONNECTIONS);
    const struct {
        const char *name;
        double unit_bytes;
    } rows[] = { { "shared_buffers", BLOCK_BYTES },
                 { "wal_buffers", BLOCK_BYTES },
                 { "min_dynamic_shared_memory", MEGABYTE },
                 { "max_connections", CONNECTION_BYTES },
                 { "max_locks_per_transaction", connection_count * LOCK_BYTES } };
    GArray *allocations = g_array_new(false, false, sizeof(Allocation));
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        const Setting *setting = settings_find(settings, rows[i].name);
        Allocation allocation = { setting, parse_bytes(setting, rows[i].unit_bytes) };
        g_array_append_vals(allocations, &allocation, setting != NULL);
    }
    g_array_sort(allocations, compare_largest_first);
    return allocations;
}

double
memory_estimate_bytes(const Settings *settings)
{
    g_autoptr(GArray) allocations = list_allocations(settings);
    double total_bytes = 0;
    for (guint i = 0; i < allocations->len; i++)
        total_bytes += g_array_index(allocations, Allocation, i).bytes;
    return total_bytes;
}

bool
memory_fits(HostMemory host, double bytes)
{
    return bytes <= MAX_SHARED_SHARE * host.total_bytes;
}

static char *
describe_shortage(double bytes, guint server_count, double available_bytes, const char *kind)
{
    g_autofree char *needed =
        g_format_size_full((guint64) fmin(bytes, (double) G_MAXINT64), G_FORMAT_SIZE_IEC_UNITS);
    g_autofree char *available =
        g_format_size_full((guint64) available_bytes, G_FORMAT_SIZE_IEC_UNITS);
    return g_strdup_printf(
        "it takes %s in each server, %u run%s at once, and this host has %s of %s", needed,
        server_count, server_count > 1 ? "" : "s", available, kind);
}

/* Reduces the largest allocations until the rest fit, and returns one server's total then. */
static double
check_total(const Settings *settings, HostMemory host, guint server_count, Problems *problems)
{
    g_autoptr(GArray) allocations = list_allocations(settings);
    double allowed_bytes = MAX_SHARED_SHARE * host.total_bytes / server_count;
    double total_bytes = memory_estimate_bytes(settings);
    for (guint i = 0; total_bytes > allowed_bytes && i < allocations->len; i++) {
        Allocation allocation = g_array_index(allocations, Allocation, i);
        double cure_mb = g_str_equal(allocation.setting->name, "shared_buffers")
                             ? exp2(floor(log2(fmax(CURE_SHARE * allowed_bytes / MEGABYTE, 1))))
                             : 0;
        if (cure_mb * MEGABYTE >= allocation.bytes)
            continue;
        g_autofree char *cure = cure_mb ? g_strdup_printf("%.0fMB", cure_mb) : NULL;
        g_autofree char *description =
            describe_shortage(allocation.bytes, server_count, host.total_bytes, "memory");
        setting_add_problem(allocation.setting, problems, description,
                            cure ? cure : SETTING_DEFAULT, false);
        total_bytes -= allocation.bytes - cure_mb * MEGABYTE;
    }
    return total_bytes;
}

void
memory_check_settings(const Settings *settings, HostMemory host, guint server_count,
                      Problems *problems)
{
    double bytes = DEFAULT_SHARED_BYTES + check_total(settings, host, server_count, problems);
    const Setting *huge_pages = settings_find(settings, "huge_pages");
    if (huge_pages == NULL || bytes * server_count <= host.free_huge_page_bytes ||
        !g_regex_match_simple("^(on|true|yes|1)$", huge_pages->value,
                              G_REGEX_RAW | G_REGEX_CASELESS, 0))
        return;

    /* Under "try" the first server would get what there is, and seem the faster. */
    g_autofree char *description =
        describe_shortage(bytes, server_count, host.free_huge_page_bytes, "free huge pages");
    setting_add_problem(huge_pages, problems, description, "off", false);
}
