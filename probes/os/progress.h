/*
 * progress.h - how long work tells the command layer what it is doing, and how long is left.
 *
 * A run has one estimate.  Each part of the run is added as soon as its length can be guessed,
 * and begun when its turn comes.  So no part needs to know what follows it.
 */
#pragma once

/* stage_left_s is for this stage alone, and negative where it is not known. */
typedef void Progress(const char *stage, double stage_left_s);

void progress_add_work(double seconds);

/* Ends the current part, and makes this much of the added work the current part. */
void progress_begin_work(double seconds);

/* Replaces the estimate for the current part. */
void progress_revise_work(double seconds_left);

/* For the whole run.  Negative if neither the stage nor the run has an estimate. */
double progress_estimate_left_s(double stage_left_s);
