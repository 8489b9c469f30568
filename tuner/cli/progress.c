/*
 * progress.c - what a long command is doing, on stderr.
 */
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "probes/os/clock.h"
#include "probes/os/process.h"
#include "probes/os/progress.h"
#include "tuner/cli/cli.h"

/* In a log, a stage that goes on gets another line this often. */
constexpr int LOG_INTERVAL_S = 30;

/* Estimates longer than this are too rough to give in seconds. */
constexpr int MAX_SECONDS_SHOWN = 120;

/* The time left never rises, unless the run will end this much later than the last line said. */
constexpr double REVISION_SHARE = 0.25;
constexpr double MIN_REVISION_S = 10;

static char last_stage[200];
static double last_line_s;
static double shown_left_s = INFINITY;

/* A line that wraps could not be written over. */
static void
show_on_terminal(const char *stage, const char *time)
{
    struct winsize size = {};
    ioctl(STDERR_FILENO, TIOCGWINSZ, &size);
    int room = (size.ws_col ? size.ws_col : 80) - 1 - (int) strlen(time);
    fprintf(stderr, "\r%.*s%s\033[K", MAX(room, 0), stage, room >= 0 ? time : "");
}

static void
show_in_log(const char *stage, const char *time, bool is_revised)
{
    if (strncmp(stage, last_stage, sizeof last_stage - 1) == 0 &&
        clock_now_s() - last_line_s < LOG_INTERVAL_S && !is_revised)
        return;
    fprintf(stderr, "pg_spintune: %s%s\n", stage, time);
    last_line_s = clock_now_s();
}

static char *
format_time_left(double left_s, bool is_revised)
{
    const char *suffix = is_revised ? ", more than estimated" : "";
    return left_s > MAX_SECONDS_SHOWN ? g_strdup_printf(" (%.0f min left%s)", left_s / 60, suffix)
           : left_s >= 0              ? g_strdup_printf(" (%.0f s left%s)", left_s, suffix)
                                      : g_strdup("");
}

void
cli_progress(const char *stage, double stage_left_s)
{
    double left_s = progress_estimate_left_s(stage_left_s);
    bool is_revised = left_s > shown_left_s + fmax(REVISION_SHARE * shown_left_s, MIN_REVISION_S);
    if (left_s >= 0)
        left_s = shown_left_s = is_revised ? left_s : fmin(left_s, shown_left_s);
    g_autofree char *time = format_time_left(left_s, is_revised);
    if (isatty(STDERR_FILENO))
        show_on_terminal(stage, time);
    else
        show_in_log(stage, time, is_revised);
    g_strlcpy(last_stage, stage, sizeof last_stage);
}

void
cli_progress_end(void)
{
    if (*last_stage && isatty(STDERR_FILENO))
        fputs("\r\033[K", stderr);
    *last_stage = '\0';
}
