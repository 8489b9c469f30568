#include "tuner/measure/samples.h"

GArray *
cells_select_gains(const GArray *cells)
{
    GArray *counted = g_array_new(false, false, sizeof(Cell));
    for (guint i = 0; i < cells->len; i++)
        if (!g_array_index(cells, Cell, i).is_regression_check)
            g_array_append_val(counted, g_array_index(cells, Cell, i));
    return counted;
}

GArray *
samples_new(void)
{
    return g_array_new(false, false, sizeof(Sample));
}

GArray *
samples_of_phase(const GArray *samples, const char *phase)
{
    GArray *chosen = samples_new();
    for (guint i = 0; i < samples->len; i++)
        if (g_array_index(samples, Sample, i).phase == phase)
            g_array_append_val(chosen, g_array_index(samples, Sample, i));
    return chosen;
}

GArray *
samples_of_pair(const GArray *samples, const char *baseline, const char *other)
{
    GArray *chosen = samples_new();
    for (guint i = 0; i < samples->len; i++) {
        Sample sample = g_array_index(samples, Sample, i);
        if (sample.candidate != baseline && sample.candidate != other)
            continue;
        sample.candidate = sample.candidate == baseline ? STOCK : other;
        g_array_append_val(chosen, sample);
    }
    return chosen;
}
