/*
 * worker_pool.h - pinned worker processes on shared memory, as backends are.
 */
#pragma once

#include "slice.h"

/* Workers are kept from one slice to the next while their number stays the same. */
void worker_pool_run(const Turn *turn, SliceResult *result);
void worker_pool_stop(void);
void worker_pool_add_cpu(unsigned cpu);
unsigned worker_pool_count_cpus(void);

/* From now on, the program ends with EXIT_HUNG if no worker makes progress for this long. */
void worker_pool_set_timeout(unsigned hang_us);
__attribute__((noreturn)) void worker_pool_exit_hung(void);
