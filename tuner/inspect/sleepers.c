#include "tuner/inspect/sleepers.h"

#include <string.h>
#include <sys/syscall.h>

#include "probes/os/children.h"
#include "probes/os/files.h"

/* Each costs three small reads, so this keeps a look under a millisecond or two. */
constexpr guint MAX_SAMPLED_PROCESSES = 32;

/* "postgres: [CLUSTER: ]USER DATABASE HOST ACTIVITY", which only a client's backend has. */
#define TITLE_PATTERN " (\\S+) (?:\\[local\\]|\\S+\\(\\d+\\))(?: +(.*?))? *$"

/* The database and the activity, after the whole match; or NULL. */
static char **
read_title(const char *directory)
{
    static GRegex *regex;
    regex = regex ? regex : g_regex_new(TITLE_PATTERN, G_REGEX_RAW, 0, NULL);
    g_autofree char *path = g_build_filename(directory, "cmdline", NULL), *title = NULL;
    g_autoptr(GMatchInfo) match = NULL;
    return g_file_get_contents(path, &title, NULL, NULL) && g_regex_match(regex, title, 0, &match)
               ? g_match_info_fetch_all(match)
               : NULL;
}

/* A semaphore is a futex or of System V.  pg_usleep() is select() before release 16. */
static SleepKind
classify_system_call(const char *text)
{
    if (text == NULL)
        return SLEEP_UNKNOWN;
    if (!g_ascii_isdigit(*text))
        return SLEEP_NONE;
    switch (g_ascii_strtoll(text, NULL, 10)) {
    case SYS_futex:
    case SYS_semop:
    case SYS_semtimedop:
        return SLEEP_ON_LWLOCK;
#ifdef SYS_select
    case SYS_select:
#endif
    case SYS_pselect6:
    case SYS_nanosleep:
    case SYS_clock_nanosleep:
        return SLEEP_ON_SPINLOCK;
    default:
        return SLEEP_ON_LATCH;
    }
}

/* SLEEP_KIND_COUNT for a process that is no active session. */
static SleepKind
classify_process(const char *pid)
{
    g_autofree char *directory = g_build_filename("/proc", pid, NULL);
    g_auto(GStrv) title = read_title(directory);
    const char *activity = title ? title[2] : NULL;
    if (title == NULL || (activity && g_str_has_prefix(activity, "idle")))
        return SLEEP_KIND_COUNT;
    if (activity && g_str_has_suffix(activity, " waiting"))
        return SLEEP_ON_LOCK;
    g_autofree char *status = file_read_value(directory, "stat");
    const char *state = status ? strrchr(status, ')') : NULL;
    if (state == NULL || !g_str_has_prefix(state, ") S"))
        return state && g_str_has_prefix(state, ") D") ? SLEEP_ON_IO : SLEEP_NONE;
    g_autofree char *system_call = file_read_value(directory, "syscall");
    SleepKind kind = classify_system_call(system_call);
    if (kind == SLEEP_ON_SPINLOCK && activity && strv_contains(STRV("VACUUM", "ANALYZE"), activity))
        return SLEEP_ON_LATCH; /* their cost-based delay sleeps in the same way */
    return kind == SLEEP_ON_LATCH && !(activity && *activity) ? SLEEP_UNKNOWN : kind;
}

void
sleepers_count(const Target *target, double counts[SLEEP_KIND_COUNT])
{
    g_auto(GStrv) pids = children_list(target->pid);
    guint total = strv_count(pids), sampled = MIN(total, MAX_SAMPLED_PROCESSES);
    memset(counts, 0, SLEEP_KIND_COUNT * sizeof *counts);
    counts[SLEEP_UNKNOWN] = pids == NULL;
    for (guint i = 0; pids && i < sampled; i++) {
        int chosen = g_random_int_range((int) i, (int) total);
        char *pid = pids[chosen];
        pids[chosen] = pids[i];
        pids[i] = pid;
        SleepKind kind = classify_process(pid);
        if (kind != SLEEP_KIND_COUNT)
            counts[kind] += (double) total / sampled;
    }
}

char **
sleepers_list_databases(const Target *target)
{
    g_auto(GStrv) pids = children_list(target->pid);
    char **databases = NULL;
    strv_foreach (pid, pids) {
        g_autofree char *directory = g_build_filename("/proc", *pid, NULL);
        g_auto(GStrv) title = read_title(directory);
        if (title)
            set_add(&databases, title[1]);
    }
    return databases;
}
