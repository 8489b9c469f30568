/*
 * cache_line.h - what it costs to pass a cache line between CPUs.
 */
#pragma once

double cache_line_measure_latency_ns(void);
double cache_line_measure_try_ns(void);
