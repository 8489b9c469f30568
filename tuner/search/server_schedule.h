/*
 * server_schedule.h - how a tuning run in servers divides its budget, and what it should take.
 */
#pragma once

#include "tuner/search/tuning_plan.h"

typedef struct {
    double search_s, confirm_s; /* the two parts of the budget */
    double separate_cell_s;     /* for each separately built server, in each cell of a round */
    guint max_server_count;     /* that run at once */

    /* For the progress line.  Builds add their own time, once the cache has said which are needed.
     */
    double expected_libraries_s, expected_confirm_s, expected_fsync_s, expected_total_s;
} ServerSchedule;

ServerSchedule server_schedule_make(const TuningPlan *plan);
