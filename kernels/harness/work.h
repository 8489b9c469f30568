/*
 * work.h - set up the busy work that scenario.h declares.
 */
#pragma once

#include <stdint.h>

void work_set_rate(double loops_per_us);
void work_seed(uint64_t seed);
void work_calibrate(void);
