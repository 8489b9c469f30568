#include "tuner/measure/ratio.h"

#include <gsl/gsl_cdf.h>
#include <gsl/gsl_statistics_double.h>
#include <math.h>

LogRatio
log_ratio_of(const GArray *logs)
{
    const double *values = (const double *) logs->data;
    return (LogRatio){ .mean = logs->len ? gsl_stats_mean(values, 1, logs->len) : NAN,
                       .sd = logs->len > 1 ? gsl_stats_sd(values, 1, logs->len) : NAN,
                       .n = (int) logs->len };
}

LogRatio
log_ratio_invert(LogRatio ratio)
{
    return (LogRatio){ -ratio.mean, ratio.sd, ratio.n };
}

Ratio
ratio_bounds(LogRatio ratio, double alpha)
{
    double margin =
        ratio.n > 1 ? gsl_cdf_tdist_Qinv(alpha, ratio.n - 1) * ratio.sd / sqrt(ratio.n) : INFINITY;
    return (Ratio){ exp(ratio.mean), exp(ratio.mean - margin), exp(ratio.mean + margin) };
}

Ratio
ratio_interval(LogRatio ratio)
{
    return ratio_bounds(ratio, 0.025);
}
