/*
 * process.h - the one way to run another program.
 *
 * A child gets an argv (never a shell), a deadline and a process group of its
 * own.  The group is gone when the Process is freed, and the child is
 * signalled by the kernel if we are killed first.
 */
#pragma once

#include <pwd.h>

#include "probes/os/strv.h"

typedef struct {
    char *const *argv;
    double timeout_s;
    const char *directory;     /* NULL: ours */
    char *const *environment;  /* NULL: ours; LC_ALL is always C */
    const struct passwd *user; /* NULL: ourselves */
    char *const *sandbox; /* if set, a bubblewrap command with --as-pid-1 that `argv` follows; it
                             changes to `user` itself */
    int stop_signal;      /* asks it to stop; 0 is SIGTERM */
    int other_success;    /* an exit status that is as good as 0 */
    const char *log_path; /* if set, both outputs are appended here and not captured */
    void (*on_line)(char *line, void *data); /* if set, takes stdout line by line */
    void (*on_wait)(void *data); /* if set, called several times a second while waiting */

    /* If set, takes stdout as it comes, and removes what it has used.  False ends the wait. */
    bool (*on_output)(GString *output, void *data, GError **error);
    bool is_fed; /* by process_feed(); it then needs a log, as nothing reads its output meanwhile */
    void *data;
} ProcessSpec;

typedef struct {
    ProcessSpec spec;
    char *name;
    GPid pid;         /* of our child */
    GPid program_pid; /* of argv[0], which leads a process group; in a sandbox it is not `pid` */
    int pipes[2], input;
    GString *output, *diagnostics;
    size_t log_start; /* where its part of the log begins */
    bool overflowed;  /* it printed more than can be kept */
    int exit_status;  /* set by process_wait(); -1 until it has exited, and if a signal ended it */
} Process;

Process *process_start(const ProcessSpec *spec, GError **error);
bool process_is_running(const Process *process);

/* Signals argv[0] alone.  In a sandbox only SIGKILL and SIGSTOP act without a handler. */
void process_signal(const Process *process, int signal_number);

/* Writes to its stdin, which process_wait() closes.  False once it has stopped reading. */
bool process_feed(const Process *process, const char *bytes, size_t length);

/*
 * True on exit status 0.  Otherwise the error's detail quotes what the program said.  More than
 * 64 MB of captured output is an error too.
 */
[[nodiscard]] bool process_wait(Process *process, GError **error);
void process_free(Process *process);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Process, process_free)

[[nodiscard]] bool process_run(const ProcessSpec *spec, GError **error);
char *process_capture(const ProcessSpec *spec, GError **error);

/*
 * After this, SIGINT, SIGTERM and SIGHUP make process_wait() fail, so that the
 * caller unwinds and cleans up.  process_interruption() gives the signal, or 0.
 */
void process_catch_interruptions(void);
int process_interruption(void);
[[nodiscard]] bool process_check_interruption(GError **error);
