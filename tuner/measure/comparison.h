/*
 * comparison.h - each candidate against stock, paired within rounds.
 *
 * Hosts drift, so a sample is only ever divided by stock's in the same round
 * and cell.
 */
#pragma once

#include "tuner/measure/ratio.h"
#include "tuner/measure/samples.h"

typedef struct {
    Cell cell;
    LogRatio speed, tail;                   /* tail.n is 0 where tails were not recorded */
    double stock_throughput, stock_tail_ns; /* geometric means */
    double fairness, stock_fairness;
    LogRatio evenness;                       /* of the fairness; its n may be 0 too */
    LogRatio cpu;                            /* of the CPU time for a transaction; likewise */
    LogRatio latency;                        /* of a server's mean; its n is 0 otherwise */
    double failed_share, stock_failed_share; /* of a server's transactions */
    LogRatio success;                        /* of the shares that succeeded */
} CellComparison;

typedef struct {
    const char *candidate;
    GArray *cells;   /* CellComparison: scenarios as first met, workers rising */
    LogRatio speed;  /* the mean over the cells that count, in the rounds that have them all */
    guint n_counted; /* cells.  Where none does, the mean is over all, and is no gain. */
    double disturbed_share;
} Comparison;

/*
 * Fails, naming a line, unless stock is there and every candidate has exactly
 * one sample for each of stock's cells in each of stock's rounds.
 */
[[nodiscard]] bool comparison_check_paired(const GArray *samples, GError **error);

/* One Comparison for each candidate but stock.  Samples with no partner are passed over. */
GPtrArray *comparisons_from(const GArray *samples);
const Comparison *comparisons_find(const GPtrArray *comparisons, const char *candidate);

/* NULL if it was not timed there. */
const CellComparison *comparison_find_cell(const Comparison *comparison, Cell cell);

#define comparison_cell(comparison, i) (&g_array_index((comparison)->cells, CellComparison, i))
