/*
 * cgroup.h - the CPU quota and the memory limit of this process.
 */
#pragma once

/*
 * The tightest quota, in CPUs, of our cgroup and its parents, under v1 and v2;
 * INFINITY if there is none.  `root` is "/" outside tests.
 */
double cgroup_quota_cpus(const char *root);

/* The same for memory. */
double cgroup_get_memory_limit_bytes(const char *root);
