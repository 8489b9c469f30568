#include "probes/cpu/cpu_time.h"

#include <string.h>
#include <unistd.h>

#include "probes/cpu/cpu.h"
#include "probes/os/files.h"
#include "probes/os/text.h"

GArray *
cpu_times_read(void)
{
    enum { USER, NICE, SYSTEM, IDLE, IOWAIT, IRQ, SOFTIRQ, N_FIELDS };
    GArray *times = g_array_set_size(g_array_new(false, true, sizeof(CpuTime)), CPU_MAX_PROCESSORS);
    g_autofree char *text = file_read_value("/proc", "stat");
    for (char *rest = text, *line; (line = text_next_line(&rest));) {
        if (!g_str_has_prefix(line, "cpu") || !g_ascii_isdigit(line[strlen("cpu")]))
            continue;
        guint64 cpu = g_ascii_strtoull(line + strlen("cpu"), &line, 10);
        double seconds[N_FIELDS];
        for (int field = USER; field < N_FIELDS; field++)
            seconds[field] = g_ascii_strtod(line, &line) / (double) sysconf(_SC_CLK_TCK);
        if (cpu < times->len)
            g_array_index(times, CpuTime, cpu) =
                (CpuTime){ seconds[IDLE] + seconds[IOWAIT], seconds[IRQ] + seconds[SOFTIRQ] };
    }
    return times;
}
