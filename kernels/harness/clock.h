/*
 * clock.h - the monotonic clock.
 */
#pragma once

#include <stdint.h>

uint64_t clock_ns(void);
