#include "probes/os/process.h"

#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/wait.h>
#include <unistd.h>

#include "probes/os/clock.h"
#include "probes/os/files.h"
#include "probes/os/output.h"
#include "probes/os/sharing.h"
#include "probes/os/temp_directory.h"
#include "probes/os/text.h"

constexpr size_t MAX_CAPTURE_BYTES = 64 * MEGABYTE;
constexpr int POLL_MS = 50;

/* Ninja and the postmaster need a moment to stop children that lead their own groups. */
constexpr double STOP_GRACE_S = 2.0;

/* After this long we end without unwinding, which is as safe as SIGKILL. */
constexpr int UNWIND_TIMEOUT_S = 10;

/* Where bubblewrap reports the program's pid: the first descriptor after the standard three. */
#define SANDBOX_INFO_FD 3

/* Its mounts take a few milliseconds. */
constexpr int SANDBOX_POLL_US = 200;

/* Like a shell, it exits with this plus the signal that ended the program. */
constexpr int SIGNAL_STATUS_BASE = 128;

static volatile sig_atomic_t interruption;

static void
note_interruption(int signal_number)
{
    if (interruption == 0)
        alarm(UNWIND_TIMEOUT_S);
    interruption = signal_number;
}

void
process_catch_interruptions(void)
{
    /* If it is ignored, as a parent may leave it, the kernel discards each child's exit status. */
    signal(SIGCHLD, SIG_DFL);

    const int signals[] = { SIGINT, SIGTERM, SIGHUP };
    for (size_t i = 0; i < G_N_ELEMENTS(signals); i++) {
        struct sigaction before;
        sigaction(signals[i], NULL, &before);
        if (signals[i] != SIGHUP || before.sa_handler != SIG_IGN) /* respect nohup */
            sigaction(signals[i], &(struct sigaction){ .sa_handler = note_interruption }, NULL);
    }
}

int
process_interruption(void)
{
    return interruption;
}

bool
process_check_interruption(GError **error)
{
    return interruption == 0 || fail_as(error, ERROR_INTERRUPTED, "interrupted");
}

static int
stop_signal(const ProcessSpec *spec)
{
    if (spec->sandbox) /* all that it holds goes with its namespaces */
        return SIGKILL;
    return spec->stop_signal ? spec->stop_signal : SIGTERM;
}

static void
prepare_child(void *data)
{
    const ProcessSpec *spec = data;
    setpgid(0, 0);
    if (sharing_covers_path(spec->directory))
        umask(SHARED_UMASK);
    if (spec->log_path) {
        int log = open(spec->log_path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
        if (log < 0 || dup2(log, STDOUT_FILENO) < 0 || dup2(log, STDERR_FILENO) < 0)
            _exit(126);
    }
    if (spec->user && !spec->sandbox &&
        (setgroups(0, NULL) != 0 || setgid(spec->user->pw_gid) != 0 ||
         setuid(spec->user->pw_uid) != 0))
        _exit(126);
    prctl(PR_SET_PDEATHSIG, stop_signal(spec)); /* last, as a change of user clears it */
}

static void
explain_spawn_failure(const char *program, const GError *cause, GError **error)
{
    struct statvfs disk;
    if (g_error_matches(cause, G_SPAWN_ERROR, G_SPAWN_ERROR_NOENT))
        fail(error, "cannot run \"%s\": not found" HINT "Install it, or put it on PATH.", program);
    else
        fail(error, "cannot run \"%s\"" DETAIL "%s", program, cause->message);
    if (g_error_matches(cause, G_SPAWN_ERROR, G_SPAWN_ERROR_FORK))
        error_append(error, FORK_HINT);
    if (g_error_matches(cause, G_SPAWN_ERROR, G_SPAWN_ERROR_ACCES) &&
        statvfs(g_get_tmp_dir(), &disk) == 0 && disk.f_flag & ST_NOEXEC)
        error_append(error, HINT "Set TMPDIR to a directory that is not mounted noexec.");
}

/* Returns the program's pid once it runs, or that of bubblewrap if that has failed. */
static GPid
wait_for_sandbox(const Process *process, int info_pipe)
{
    char info[PIPE_BUF] = {};
    for (size_t length = 0; !strchr(info, '}'); length = strlen(info))
        if (read(info_pipe, info + length, sizeof info - 1 - length) <= 0)
            break;
    double pid = text_find_number(info, "\"child-pid\": *");
    g_autofree char *directory = g_strdup_printf("/proc/%.0f", pid);
    while (pid > 0 && process_is_running(process) && interruption == 0) {
        g_autofree char *name = file_read_value(directory, "comm");
        if (g_strcmp0(name, "bwrap") != 0)
            break;
        g_usleep(SANDBOX_POLL_US);
    }
    return pid > 0 ? (GPid) pid : process->pid;
}

static bool
spawn_child(Process *process, char *const *argv, int info_pipe, GError **error)
{
    const ProcessSpec *spec = &process->spec;
    char **inherited = spec->environment ? g_strdupv((char **) spec->environment) : g_get_environ();
    g_auto(GStrv) environment = g_environ_setenv(inherited, "LC_ALL", "C", true);
    g_autoptr(GError) cause = NULL;
    if (g_spawn_async_with_pipes_and_fds(
            spec->directory, (const char *const *) argv, (const char *const *) environment,
            G_SPAWN_SEARCH_PATH | G_SPAWN_DO_NOT_REAP_CHILD, prepare_child, (void *) spec, -1, -1,
            -1, &info_pipe, &(int){ SANDBOX_INFO_FD }, info_pipe >= 0, &process->pid,
            spec->is_fed ? &process->input : NULL, &process->pipes[0], &process->pipes[1], &cause))
        return true;
    explain_spawn_failure(argv[0], cause, error);
    return false;
}

static bool
spawn_in_sandbox(Process *process, GError **error)
{
    int info[2];
    if (pipe2(info, O_CLOEXEC) != 0)
        return fail(error, "cannot create a pipe: %s", g_strerror(errno));
    char *const *sandbox = process->spec.sandbox;
    g_auto(GStrv) argv =
        strv_concat(STRV(sandbox[0], "--info-fd", G_STRINGIFY(SANDBOX_INFO_FD)), sandbox + 1);
    strv_extend(&argv, process->spec.argv);
    bool started = spawn_child(process, argv, info[1], error);
    close(info[1]);
    process->program_pid = started ? wait_for_sandbox(process, info[0]) : 0;
    close(info[0]);
    return started;
}

Process *
process_start(const ProcessSpec *spec, GError **error)
{
    struct stat log;
    g_autofree Process *process = g_new(Process, 1);
    *process = (Process){ .spec = *spec, .exit_status = -1, .input = -1 };
    if (spec->log_path && stat(spec->log_path, &log) == 0)
        process->log_start = (size_t) log.st_size;
    if (!process_check_interruption(error) ||
        !(spec->sandbox ? spawn_in_sandbox(process, error)
                        : spawn_child(process, spec->argv, -1, error)))
        return NULL;
    if (spec->sandbox == NULL)
        process->program_pid = process->pid;
    process->name = g_path_get_basename(spec->argv[0]);
    process->output = g_string_new(NULL);
    process->diagnostics = g_string_new(NULL);
    return g_steal_pointer(&process);
}

/* Leaves the child unreaped, so that its id still names its group. */
static bool
has_exited(const Process *process, siginfo_t *status)
{
    status->si_pid = 0;
    return waitid(P_PID, (id_t) process->pid, status, WEXITED | WNOHANG | WNOWAIT) != 0 ||
           status->si_pid != 0;
}

bool
process_is_running(const Process *process)
{
    siginfo_t status;
    return !has_exited(process, &status);
}

bool
process_feed(const Process *process, const char *bytes, size_t length)
{
    sighandler_t before = signal(SIGPIPE, SIG_IGN);
    for (ssize_t written;
         length > 0 && interruption == 0 && (written = write(process->input, bytes, length)) > 0;) {
        bytes += written;
        length -= (size_t) written;
    }
    signal(SIGPIPE, before);
    return length == 0;
}

static void
close_input(Process *process)
{
    if (process->input >= 0)
        close(process->input);
    process->input = -1;
}

static void
deliver_lines(Process *process)
{
    char *line = process->output->str;
    char *limit = line + process->output->len;
    for (char *end; (end = memchr(line, '\n', (size_t) (limit - line))); line = end + 1) {
        *end = '\0';
        process->spec.on_line(line, process->spec.data);
    }
    g_string_erase(process->output, 0, line - process->output->str);
}

/* Reads what is ready, and returns whether anything was. */
static bool
drain_pipes(Process *process, int timeout_ms)
{
    struct pollfd watched[] = { { .fd = process->pipes[0], .events = POLLIN },
                                { .fd = process->pipes[1], .events = POLLIN } };
    if (poll(watched, 2, timeout_ms) <= 0)
        return false;

    for (int i = 0; i < 2; i++) {
        if (watched[i].revents == 0)
            continue;
        char block[65536];
        GString *text = i == 0 ? process->output : process->diagnostics;
        ssize_t length = read(watched[i].fd, block, sizeof block);
        if (length > 0 && text->len + (size_t) length > MAX_CAPTURE_BYTES)
            process->overflowed = true;
        else if (length > 0)
            g_string_append_len(text, block, length);
        if (length == 0 || (length < 0 && errno != EINTR)) {
            close(watched[i].fd);
            process->pipes[i] = -1;
        }
    }
    if (process->spec.on_line)
        deliver_lines(process);
    return true;
}

static void
quote_output(const Process *process, GError **error)
{
    g_autofree char *text = process->spec.log_path
                                ? output_read_end(process->spec.log_path, process->log_start)
                                : g_strconcat(process->spec.on_output ? "" : process->output->str,
                                              process->diagnostics->str, NULL);
    output_quote(text, error);
}

bool
process_wait(Process *process, GError **error)
{
    double started_s = clock_now_s();
    siginfo_t status = {};
    close_input(process);
    for (gulong nap_us = 50;;) {
        bool exited = has_exited(process, &status);
        bool open = process->pipes[0] >= 0 || process->pipes[1] >= 0;
        if (!process_check_interruption(error))
            return false;
        if (!(open && drain_pipes(process, exited ? 0 : POLL_MS)) && exited)
            break;
        if (process->overflowed)
            return fail(error, "\"%s\" printed more than the limit of %zu MB", process->name,
                        MAX_CAPTURE_BYTES / MEGABYTE);
        if (process->spec.on_output &&
            !process->spec.on_output(process->output, process->spec.data, error))
            return false;
        if (process->spec.on_wait)
            process->spec.on_wait(process->spec.data);
        if (clock_now_s() - started_s > process->spec.timeout_s)
            return fail_as(error, ERROR_TIMEOUT, "\"%s\" did not finish within %.3g s",
                           process->name, process->spec.timeout_s);
        if (!open) {
            g_usleep(nap_us);
            nap_us = MIN(nap_us + nap_us / 4, POLL_MS * 1000UL);
        }
    }
    if (process->spec.sandbox && status.si_code == CLD_EXITED &&
        status.si_status > SIGNAL_STATUS_BASE && status.si_status < SIGNAL_STATUS_BASE + NSIG) {
        status.si_code = CLD_KILLED;
        status.si_status -= SIGNAL_STATUS_BASE;
    }
    process->exit_status = status.si_code == CLD_EXITED ? status.si_status : -1;
    if (status.si_code == CLD_EXITED &&
        (status.si_status == 0 || status.si_status == process->spec.other_success))
        return true;
    if (status.si_code == CLD_EXITED)
        fail_as(error, ERROR_EXIT_STATUS, "\"%s\" exited with status %d", process->name,
                status.si_status);
    else
        fail_as(error, ERROR_EXIT_STATUS, "\"%s\" was ended by a signal: %s", process->name,
                g_strsignal(status.si_status));
    quote_output(process, error);
    return false;
}

void
process_signal(const Process *process, int signal_number)
{
    if (process_is_running(process)) /* else the pid may be another process's by now */
        kill(process->program_pid, signal_number);
}

void
process_free(Process *process)
{
    if (process_is_running(process))
        kill(-process->program_pid, stop_signal(&process->spec));
    double deadline_s = clock_now_s() + STOP_GRACE_S;
    while (process_is_running(process) && clock_now_s() < deadline_s)
        g_usleep(2000);
    kill(-process->pid, SIGKILL);
    while (waitpid(process->pid, NULL, 0) < 0 && errno == EINTR)
        continue;

    close_input(process);
    for (int i = 0; i < 2; i++)
        if (process->pipes[i] >= 0)
            close(process->pipes[i]);
    g_string_free(process->output, true);
    g_string_free(process->diagnostics, true);
    g_free(process->name);
    g_free(process);
}

char *
process_capture(const ProcessSpec *spec, GError **error)
{
    g_autoptr(Process) process = process_start(spec, error);
    return process && process_wait(process, error) ? g_strdup(process->output->str) : NULL;
}

bool
process_run(const ProcessSpec *spec, GError **error)
{
    g_autofree char *output = process_capture(spec, error);
    return output != NULL;
}
