/*
 * estimate.h - how long a step of a build has left, from what it has logged so far.
 */
#pragma once

#include <stddef.h>

typedef struct {
    double done, total; /* Ninja's own counts, or the compilations that make has started */
    bool counted_by_ninja;
    double expected_s; /* for the whole step, from estimate_compilation_s() */
    double started_s, advanced_s, updated_s;
    size_t log_offset;
} Estimate;

/* On a two-core virtual machine with GCC 16, like the figure below. */
constexpr double CONFIGURE_S = 12;

/* Before it has begun: the time to compile this share of a tree, and to link and install it. */
double estimate_compilation_s(double share, int jobs);

/* `expected_objects` is for make; 0 where it is not known. */
void estimate_start(Estimate *estimate, const char *log_path, double expected_objects);

/* False if there is nothing new to say yet.  *seconds_left is negative where it is not known. */
bool estimate_update(Estimate *estimate, const char *log_path, double *seconds_left);

/* About how many objects a whole build of this tree compiles. */
double estimate_count_objects(const char *tree);
