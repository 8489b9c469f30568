/*
 * clock.h - the monotonic clock.
 */
#pragma once

double clock_now_s(void);
