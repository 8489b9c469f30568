#include "probes/os/progress.h"

#include <math.h>

#include "probes/os/clock.h"

static double current_end_s, later_work_s;

void
progress_add_work(double seconds)
{
    later_work_s += seconds;
}

void
progress_begin_work(double seconds)
{
    later_work_s = fmax(later_work_s - seconds, 0);
    progress_revise_work(seconds);
}

void
progress_revise_work(double seconds_left)
{
    current_end_s = clock_now_s() + seconds_left;
}

double
progress_estimate_left_s(double stage_left_s)
{
    double current_s = fmax(current_end_s - clock_now_s(), stage_left_s);
    return later_work_s > 0 ? later_work_s + fmax(current_s, 0) : current_s;
}
