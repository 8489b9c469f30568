/*
 * recording.h - read the file that "perf record" writes.
 *
 * It is read a block at a time: first for the processes and their mappings, and
 * then for the samples.  Records of different CPUs are not in the order of time,
 * so a mapping is taken to last for its process's whole life.
 */
#pragma once

#include <stdio.h>

#include "probes/os/strv.h"

/* Executable memory that a file backs. */
typedef struct {
    guint64 start, end, offset;
    guint64 inode;    /* 0 if it was not recorded */
    const char *path; /* interned */
    int pid;
} Mapping;

typedef struct Task Task;
struct Task {
    int pid;
    Task *parent;     /* may be NULL */
    GArray *mappings; /* Mapping; a child has its parent's too */
    guint64 n_samples;
    bool has_live_maps; /* live_maps_add() has been called */
};

typedef struct {
    Task *task;
    guint64 address, caller; /* the second is Arm's link register, or 0 */
    guint64 time_ns;
    double cpu_s; /* that it stands for; 0 where the recording does not say */
    bool in_kernel;
} Hit;

typedef struct {
    char *path;
    FILE *file;
    GHashTable *tasks;     /* pid to Task */
    GHashTable *build_ids; /* path to GBytes */
    guint64 first_ns, last_ns;
    bool is_cut;     /* it ends early, and is read as far as it goes */
    bool has_kernel; /* time in the kernel was sampled too */

    guint64 data_start, data_end;
    guint64 sample_type, register_mask, frequency;
    bool is_clock;
} Recording;

Recording *recording_open(const char *path, GError **error);

typedef bool HitFunction(const Hit *hit, void *data, GError **error);
[[nodiscard]] bool recording_each_hit(Recording *recording, HitFunction *take, void *data,
                                      GError **error);

/* NULL for an address in no file. */
const Mapping *task_find_mapping(const Task *task, guint64 address);

/* Pids are used again, so parents may form a circle.  No server's children go deeper than this. */
constexpr int TASK_MAX_ANCESTORS = 8;

void recording_free(Recording *recording);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Recording, recording_free)
