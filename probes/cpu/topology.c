#include "probes/cpu/topology.h"

#include <errno.h>
#include <hwloc.h>
#include <math.h>

#include "probes/cpu/cgroup.h"
#include "probes/cpu/cpu_time.h"
#include "probes/os/files.h"

/* Ten of the kernel's ticks: enough to tell an idle CPU from a busy one. */
constexpr int WATCH_US = 100000;
constexpr double MIN_IDLE_SHARE = 0.75;

typedef struct hwloc_topology Machine;
typedef struct hwloc_bitmap_s CpuSet;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Machine, hwloc_topology_destroy)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CpuSet, hwloc_bitmap_free)

static Topology *
count_processors(const Cpu *cpu)
{
    Topology *topology = g_new0(Topology, 1);
    topology->usable_cpus = (int) cpu->processors->len;
    topology->quota_cpus = INFINITY;
    topology->timed_cpus = g_array_new(false, false, sizeof(int));
    return topology;
}

/* A lone prime core cannot contend with itself, so the next size down is timed in its place. */
static const Core *
timed_core(const Cpu *cpu)
{
    const Processor *processors = (const Processor *) cpu->processors->data;
    const Core *best = NULL;
    for (guint i = 1; i < cpu->processors->len; i++)
        if (processors[i].core == processors[i - 1].core &&
            (best == NULL || processors[i].core->size >= best->size))
            best = processors[i].core;
    return best ? best : processors[0].core;
}

static void
keep_big_cores(CpuSet *set, const Cpu *cpu)
{
    const Core *core = timed_core(cpu);
    for (guint i = 0; i < cpu->processors->len; i++) {
        const Processor *processor = &g_array_index(cpu->processors, Processor, i);
        if (processor->core != core)
            hwloc_bitmap_clr(set, processor->number);
    }

    /* Intel's two kinds of core share one model number. */
    g_autofree char *list = file_read_value("/sys/devices/cpu_core", "cpus");
    g_autoptr(CpuSet) big = hwloc_bitmap_alloc();
    if (list && hwloc_bitmap_list_sscanf(big, list) == 0 && hwloc_bitmap_intersects(set, big))
        hwloc_bitmap_and(set, set, big);
}

typedef struct {
    hwloc_obj_t cpu;
    bool is_busy;
} CpuSlot;

/*
 * As the scheduler spreads a server's backends: idle CPUs first, whole cores
 * before their second threads, and in turn over the packages, nodes and caches.
 * That is the order of the ranks among siblings, read from the thread upwards.
 */
static int
compare_cpu_slots(const void *a, const void *b)
{
    const CpuSlot *left = a, *right = b;
    if (left->is_busy != right->is_busy)
        return left->is_busy - right->is_busy;
    int by_number = (int) left->cpu->os_index - (int) right->cpu->os_index;
    for (hwloc_obj_t one = left->cpu, other = right->cpu; one && other;
         one = one->parent, other = other->parent)
        if (one->sibling_rank != other->sibling_rank)
            return (int) one->sibling_rank - (int) other->sibling_rank;
    return by_number;
}

/* A pod with a quota shares its CPUs with other pods, and would meet them all on the first few. */
static void
find_busy_cpus(GArray *slots)
{
    g_autoptr(GArray) before = cpu_times_read();
    g_usleep(WATCH_US);
    g_autoptr(GArray) after = cpu_times_read();
    for (guint i = 0; i < slots->len; i++) {
        CpuSlot *slot = &g_array_index(slots, CpuSlot, i);
        guint cpu = MIN(slot->cpu->os_index, after->len - 1);
        slot->is_busy =
            g_array_index(after, CpuTime, cpu).idle_s - g_array_index(before, CpuTime, cpu).idle_s <
            MIN_IDLE_SHARE * WATCH_US / G_USEC_PER_SEC;
    }
}

static void
order_cpus(Topology *topology, Machine *machine, const CpuSet *allowed, bool prefers_idle_cpus)
{
    g_autoptr(GArray) slots = g_array_new(false, false, sizeof(CpuSlot));
    for (hwloc_obj_t cpu = NULL; (cpu = hwloc_get_next_obj_by_type(machine, HWLOC_OBJ_PU, cpu));)
        if (hwloc_bitmap_isset(allowed, cpu->os_index))
            g_array_append_vals(slots, &(CpuSlot){ cpu }, 1);
    if (prefers_idle_cpus && slots->len > (guint) topology->usable_cpus)
        find_busy_cpus(slots);
    g_array_sort(slots, compare_cpu_slots);
    for (guint i = 0; i < MIN(slots->len, (guint) topology->usable_cpus); i++)
        g_array_append_val(topology->timed_cpus, g_array_index(slots, CpuSlot, i).cpu->os_index);
}

Topology *
topology_read(const Cpu *cpu, bool prefers_idle_cpus, GError **error)
{
    if (cpu->from_cpuinfo_file)
        return count_processors(cpu);
    g_autoptr(Machine) machine = NULL;
    g_autoptr(CpuSet) allowed = hwloc_bitmap_alloc();
    if (hwloc_topology_init(&machine) != 0 || hwloc_topology_load(machine) != 0 ||
        hwloc_get_cpubind(machine, allowed, HWLOC_CPUBIND_THREAD) != 0)
        return fail_null(error, "cannot read the CPU topology: %s", g_strerror(errno));
    hwloc_bitmap_and(allowed, allowed, hwloc_topology_get_topology_cpuset(machine));

    Topology *topology = count_processors(cpu);
    topology->quota_cpus = cgroup_quota_cpus("/");
    topology->usable_cpus = (int) fmax(1, fmin(hwloc_bitmap_weight(allowed), topology->quota_cpus));
    topology->cores = hwloc_get_nbobjs_by_type(machine, HWLOC_OBJ_CORE);
    topology->numa_nodes = hwloc_get_nbobjs_by_type(machine, HWLOC_OBJ_NUMANODE);
    topology->packages = hwloc_get_nbobjs_by_type(machine, HWLOC_OBJ_PACKAGE);
    for (hwloc_obj_t core = NULL;
         (core = hwloc_get_next_obj_by_type(machine, HWLOC_OBJ_CORE, core));)
        topology->threads_per_core =
            MAX(topology->threads_per_core, hwloc_bitmap_weight(core->cpuset));

    keep_big_cores(allowed, cpu);
    g_autofree char *policy =
        g_strdup_printf("/sys/devices/system/cpu/cpu%d/cpufreq", hwloc_bitmap_first(allowed));
    topology->governor = file_read_value(policy, "scaling_governor");
    order_cpus(topology, machine, allowed, prefers_idle_cpus);
    return topology;
}

void
topology_free(Topology *topology)
{
    g_array_unref(topology->timed_cpus);
    g_free(topology->governor);
    g_free(topology);
}
