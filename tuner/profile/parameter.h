/*
 * parameter.h - constants of PostgreSQL's source, outside the spinlock, that a header can set.
 *
 * To add one, add a row to the table and a snippet to templates/parameters.h.in.
 */
#pragma once

constexpr int MAX_PARAMETERS = 16;
constexpr int MAX_GRID_VALUES = 8;

/* Reads of a held LWLock's state before a backend queues for it. */
#define LWLOCK_SPIN_COUNT "lwlock_spin_count"

/* Delay instructions before each of those reads. */
#define LWLOCK_DELAY_COUNT "lwlock_delay_count"

/* If 1, the delay starts at one instruction and doubles with each read, up to that count. */
#define LWLOCK_BACKOFF "lwlock_backoff"

typedef struct {
    const char *name;
    int stock_value, min_value, max_value;

    /*
     * It belongs to the spin before an LWLock sleep.  One running server can switch between the
     * values of these, which share their hooks and are searched together, by duration.
     */
    bool is_live;

    /* The rest is for the others.  Each is a macro, whose definition the header follows. */
    const char *macro, *path;
    const char *released_line; /* that definition, as every release has it */
    int grid[MAX_GRID_VALUES]; /* the values that a search tries, ascending; 0 ends them */

    /* It is searched only in cells that keep this many CPUs busy, and insert WAL if so marked. */
    int min_cpu_count;
    bool needs_wal;
} Parameter;

/* Ends with a row that has no name. */
extern const Parameter parameters[];

/* The index in parameters[], or -1. */
int parameter_find_index(const char *name);

/* The names, separated by commas. */
char *parameter_list_names(void);
