/*
 * ratio.h - paired ratios and their Student-t bounds.
 *
 * Ratios are averaged as logarithms, untrimmed: launches fall into modes, and
 * trimming would hide the rarer one.
 */
#pragma once

#include <glib.h>

/* Of per-round log ratios. */
typedef struct {
    double mean, sd;
    int n;
} LogRatio;

typedef struct {
    double estimate; /* geometric mean; 1.0 is no change */
    double low, high;
} Ratio;

LogRatio log_ratio_of(const GArray *logs);

LogRatio log_ratio_invert(LogRatio ratio);

/* Each bound is wrong with probability alpha.  Under two rounds they are 0 and infinity. */
Ratio ratio_bounds(LogRatio ratio, double alpha);

/* The two-sided 95% interval, which is what reports show. */
Ratio ratio_interval(LogRatio ratio);
