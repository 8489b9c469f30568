/*
 * children.h - another process's children, and the CPU time that they have used.
 */
#pragma once

#include <glib.h>

/* Their pids, as text.  NULL where the kernel does not list them. */
char **children_list(GPid parent);

/* Of those that run and those that it has waited for.  0 where the kernel does not list them. */
double children_read_cpu_s(GPid parent);
