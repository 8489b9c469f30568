/*
 * axis.h - a chart's axis, and round values for its ticks.
 */
#pragma once

#include "tuner/render/json.h"

typedef struct {
    double low, high;
    bool is_logarithmic; /* for ratios, so that 0.5 and 2 are equally far from 1 */
    double start, end;   /* the coordinates of `low` and `high` */
} Axis;

/* A stored figure of any size is clamped, so that it cannot give endless ticks. */
void axis_include(Axis *axis, double value);

double axis_get_position(const Axis *axis, double value);

/* Widens a linear axis to its last tick.  Each element is {position, label, is_one}. */
json_t *axis_list_ticks(Axis *axis);
