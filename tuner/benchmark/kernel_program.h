/*
 * kernel_program.h - the program that kernel.h builds and launch.h runs.
 */
#pragma once

#include "probes/host.h"
#include "probes/os/temp_directory.h"
#include "tuner/benchmark/candidate_build.h"
#include "tuner/measure/benchmark.h"

typedef struct {
    Benchmark benchmark;
    const Host *host;
    TempDirectory *temp_directory;
    char **functions; /* of the scenarios, in the order of their entries */
    char **renamed;   /* the symbols that each candidate has its own of */
    GArray *builds;   /* CandidateBuild, by slot in the program */
    DelayCosts costs;
    double loops_per_us;
} Kernel;
