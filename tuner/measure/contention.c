#include "tuner/measure/contention.h"

#include <math.h>

/*
 * Below this headroom a cell is quiet.  Any shared lock loses a few percent to
 * passing its cache line, which no way of waiting wins back.  The published gains
 * all come from cells with several times more.
 */
constexpr double MIN_HEADROOM = 1.2;

bool
contention_is_in(const CellComparison *headroom)
{
    return exp(headroom->speed.mean) > MIN_HEADROOM;
}

bool
contention_sweep(Contention *contention, Race *race, GArray *cells, GError **error)
{
    g_autoptr(GPtrArray) candidates = g_ptr_array_new();
    g_ptr_array_add(candidates, (void *) UNCONTENDED);
    if (!race_time(race, PHASE_SWEEP, candidates, MIN_ROUNDS, "looking for contention", error))
        return false;
    if (benchmark_get_rejection_reason(race->benchmark, UNCONTENDED))
        return fail(error, "a lock that nobody else wants failed: %s",
                    benchmark_get_rejection_reason(race->benchmark, UNCONTENDED));
    g_autoptr(GArray) samples = samples_of_phase(race->samples, PHASE_SWEEP);
    *contention = (Contention){ .comparisons = comparisons_from(samples),
                                .contended = g_array_new(false, false, sizeof(Cell)) };
    contention->headroom = contention->comparisons->pdata[0];
    contention->busy = contention->headroom->disturbed_share > MAX_DISTURBED_SHARE;

    for (guint i = 0; i < cells->len; i++) {
        Cell *cell = &g_array_index(cells, Cell, i);
        const CellComparison *swept = comparison_find_cell(contention->headroom, *cell);
        if (swept == NULL || !contention_is_in(swept))
            cell->is_regression_check = true;
        else if (cell->is_regression_check)
            g_array_append_vals(contention->contended, cell, 1);
        else
            g_array_insert_vals(contention->contended, contention->n_counted++, cell, 1);
    }
    return true;
}

void
contention_clear(Contention *contention)
{
    g_clear_pointer(&contention->comparisons, g_ptr_array_unref);
    g_clear_pointer(&contention->contended, g_array_unref);
}
