/*
 * exit_status.h - how the timing program tells the tuner why it stopped.
 */
#pragma once

#define EXIT_HARNESS_FAILED 2 /* no lock is to blame */
#define EXIT_WORKER_DIED 3    /* in the slice after the last one that was answered */
#define EXIT_HUNG 4           /* likewise */
