/*
 * memory_check.h - whether the shared memory that the user's settings ask for fits on this host.
 */
#pragma once

#include "tuner/server/settings.h"

typedef struct {
    double total_bytes, free_huge_page_bytes;
} HostMemory;

/* Within the cgroup's limit.  The huge pages are those of the size that the settings select. */
HostMemory memory_read_host(const Settings *settings);

/* The shared memory that the settings ask of one server. */
double memory_estimate_bytes(const Settings *settings);

bool memory_fits(HostMemory host, double bytes);

/* For `server_count` servers that run at once.  With every cure applied, they fit. */
void memory_check_settings(const Settings *settings, HostMemory host, guint server_count,
                           Problems *problems);
