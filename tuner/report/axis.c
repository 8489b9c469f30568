#include "tuner/report/axis.h"

#include <math.h>

/* This many labels fit side by side on a phone. */
constexpr int MAX_INTERVALS = 6;

/* Over a wider range of ratios, equal steps would crowd at the high end, so the ticks double. */
constexpr double MAX_EVEN_RANGE = 4;

constexpr double MIN_VALUE = 1e-9;
constexpr double MAX_VALUE = 1e12;

void
axis_include(Axis *axis, double value)
{
    if (value <= 0)
        return;
    axis->low = fmin(axis->low, CLAMP(value, MIN_VALUE, MAX_VALUE));
    axis->high = fmax(axis->high, CLAMP(value, MIN_VALUE, MAX_VALUE));
}

double
axis_get_position(const Axis *axis, double value)
{
    value = CLAMP(value, axis->low, axis->high);
    double share = axis->is_logarithmic ? log(value / axis->low) / log(axis->high / axis->low)
                                        : (value - axis->low) / (axis->high - axis->low);
    return axis->start + share * (axis->end - axis->start);
}

/* 1, 2 or 5 times a power of ten. */
static double
choose_step(double range)
{
    double min_step = range / MAX_INTERVALS, power = pow(10, floor(log10(min_step)));
    return power * (min_step <= power       ? 1
                    : min_step <= 2 * power ? 2
                    : min_step <= 5 * power ? 5
                                            : 10);
}

static void
add_tick(json_t *ticks, const Axis *axis, double value)
{
    json_array_append_new(ticks, json_pack("{sf so sb}", "position", axis_get_position(axis, value),
                                           "label", json_textf("%.10g", value), "is_one",
                                           axis->is_logarithmic && fabs(value - 1) < MIN_VALUE));
}

json_t *
axis_list_ticks(Axis *axis)
{
    json_t *ticks = json_array();
    if (axis->is_logarithmic && axis->high / axis->low > MAX_EVEN_RANGE) {
        int stride = (int) ceil(log2(axis->high / axis->low) / MAX_INTERVALS);
        for (int i = (int) ceil(log2(axis->low) / stride); exp2(i * stride) <= axis->high; i++)
            add_tick(ticks, axis, exp2(i * stride));
        return ticks;
    }
    double step = choose_step(axis->high - axis->low);
    int last = (int) (axis->is_logarithmic ? floor : ceil)(axis->high / step);
    axis->high = fmax(axis->high, last * step);
    for (int i = (int) ceil(axis->low / step); i <= last; i++)
        add_tick(ticks, axis, i * step);
    return ticks;
}
