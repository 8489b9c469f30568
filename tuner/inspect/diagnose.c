#include "tuner/inspect/diagnose.h"

#include <gsl/gsl_statistics_ulong.h>
#include <math.h>
#include <sched.h>
#include <signal.h>

#include "probes/os/clock.h"
#include "probes/os/temp_directory.h"
#include "tuner/inspect/live_maps.h"
#include "tuner/inspect/sampler.h"

constexpr int LOOK_EVERY_US = 200000;

/*
 * A look costs the server more with each session, and also tells more.  So beyond this many active
 * sessions the looks are further apart in proportion, while at least that many fit in the run.
 */
constexpr double SESSIONS_PER_LOOK = 100;
constexpr int MIN_LOOK_COUNT = 10;

constexpr int PERF_POLL_US = 20000;

/* Below this much of one CPU, or this many active sessions, only background work is going on. */
constexpr double IDLE_LOAD = 0.05;
constexpr int MIN_SAMPLES =
    50; /* where a recording does not say how much time a sample stands for */

/*
 * Waiting proves a rival, and is only the tip: a lock that has collapsed shows 1 to
 * 13% there, and one client none.  It matters only if locks take a share worth having.
 */
constexpr double MIN_WAITING_SHARE = 0.003;
constexpr int MIN_WAITING_SAMPLES = 5;
constexpr double MIN_LOCK_SHARE = 0.05;

/*
 * Atomics can fight over a cache line with nobody waiting, as pins of a hot buffer do.
 * With no rival, a query that does nothing but take a lock spends about 30% on it.
 */
constexpr double FIGHTING_LOCK_SHARE = 0.4;

/* Of the active sessions, those that sleep on a lock. */
constexpr double MIN_SLEEPING_SHARE = 0.1;

/* A site with less of the largest one's samples is not to blame. */
constexpr double DOMINANT_SITE_SHARE = 0.1;

static bool
read_recording(Diagnosis *diagnosis, const char *path, const char *postmaster_maps, GError **error)
{
    g_autoptr(Recording) recording = recording_open(path, error);
    Task *postmaster =
        recording && postmaster_maps
            ? g_hash_table_lookup(recording->tasks, GINT_TO_POINTER(diagnosis->target->pid))
            : NULL;
    if (postmaster)
        live_maps_add(postmaster, postmaster_maps);
    diagnosis->attribution =
        recording ? attribution_new(recording, diagnosis->target, error) : NULL;
    if (diagnosis->attribution == NULL)
        return false;
    strv_extend(&diagnosis->notes, diagnosis->attribution->notes);
    if (recording->is_cut)
        strv_add(&diagnosis->notes, "the recording is cut short, and was read as far as it goes");
    if (diagnosis->seconds == 0 && recording->last_ns > recording->first_ns)
        diagnosis->seconds = (double) (recording->last_ns - recording->first_ns) / 1e9;
    diagnosis->has_kernel = recording->has_kernel;
    return !recording->is_cut || diagnosis->attribution->n_samples >= MIN_SAMPLES ||
           fail(error, "the recording is cut short, before it has enough samples of the server");
}

static double
choose_look_interval_s(const Waits *waits, double run_s)
{
    return waits->max_active <= SESSIONS_PER_LOOK
               ? 0
               : fmin(waits->max_active / SESSIONS_PER_LOOK * LOOK_EVERY_US / G_USEC_PER_SEC,
                      run_s / MIN_LOOK_COUNT);
}

static bool
watch_server(Diagnosis *diagnosis, const DiagnoseOptions *options, const Process *perf,
             GError **error)
{
    double started_s = clock_now_s(), next_look_s = 0;
    diagnosis->seconds = options->seconds;
    for (;;) {
        double spent_s = clock_now_s() - started_s;
        if (perf ? !process_is_running(perf) || spent_s >= perf->spec.timeout_s
                 : spent_s >= options->seconds)
            break;
        options->progress("sampling", fmax(options->seconds - spent_s, 0));
        if (spent_s >= next_look_s && spent_s < options->seconds) {
            waits_look(diagnosis->waits);
            next_look_s += choose_look_interval_s(diagnosis->waits, options->seconds);
        }
        if (!target_is_running(diagnosis->target)) {
            diagnosis->seconds = CLAMP(spent_s, LOOK_EVERY_US / 1e6, options->seconds);
            strv_addf(&diagnosis->notes, "the server stopped after about %.1f s", spent_s);
            if (perf)
                kill(perf->pid, SIGINT);
            break;
        }
        if (!process_check_interruption(error))
            return false;
        g_usleep(spent_s < options->seconds ? LOOK_EVERY_US : PERF_POLL_US);
    }
    return true;
}

static bool
sample_server(Diagnosis *diagnosis, const DiagnoseOptions *options, GError **error)
{
    /* On an overloaded host we would wait for a CPU for many seconds.  Only root may do this. */
    sched_setscheduler(0, SCHED_RR, &(struct sched_param){ sched_get_priority_min(SCHED_RR) });
    Waits *waits = diagnosis->waits =
        waits_open(diagnosis->target, options->connection_string, error);
    if (waits == NULL)
        return false;
    g_autoptr(TempDirectory) temp_directory = temp_directory_new(NULL, error);
    if (temp_directory == NULL)
        return false;
    g_autofree char *path = temp_directory_join(temp_directory, "perf.data");
    g_autofree char *maps = live_maps_read(diagnosis->target->pid); /* the server may stop */
    g_autoptr(Process) perf =
        sampler_start(diagnosis->target, options->seconds, path, &diagnosis->unsampled);
    if (!watch_server(diagnosis, options, perf, error))
        return false;

    /* A perf that we stopped finishes its file, and then ends by the signal. */
    bool was_stopped = diagnosis->seconds < options->seconds;
    if (perf && (process_wait(perf, was_stopped ? NULL : &diagnosis->unsampled) || was_stopped))
        return read_recording(diagnosis, path, maps, error);
    if (waits_are_examined(waits) && !process_interruption())
        return true;
    g_propagate_error(error, g_steal_pointer(&diagnosis->unsampled));
    return false;
}

/* Slow paths say that a lock is contended, and not which, so a site that takes one is better. */
static const KnownSite *
find_dominant_site(const Diagnosis *diagnosis)
{
    const GPtrArray *sites = diagnosis->attribution->sites;
    for (guint i = 0; i < sites->len; i++) {
        const LockSite *site = sites->pdata[i];
        if ((double) site->n_samples <
            DOMINANT_SITE_SHARE * (double) ((LockSite *) sites->pdata[0])->n_samples)
            break;
        const guint64 *by_kind = diagnosis->attribution->by_kind;
        if (2 * by_kind[LOCK_SPINLOCK] > diagnosis->attribution->n_on_locks &&
            site->by_kind[LOCK_SPINLOCK] == 0)
            continue; /* most of the time is in spinlocks, and this site takes none */
        if (site->known == NULL || site->known->role != ROLE_WAITS || site->known->scenario)
            return site->known;
    }
    return NULL;
}

static LoadState
decide_from_samples(Diagnosis *diagnosis)
{
    const Attribution *seen = diagnosis->attribution;
    double n_samples = (double) MAX(seen->n_samples, 1);
    diagnosis->lock_share = (double) seen->n_on_locks / n_samples;
    diagnosis->waiting_share = (double) seen->n_waiting / n_samples;
    bool is_timed = diagnosis->seconds > 0 && (seen->cpu_s > 0 || seen->n_samples == 0);
    diagnosis->busy_cpus = is_timed ? seen->cpu_s / diagnosis->seconds : NAN;
    diagnosis->concurrency =
        MAX(seen->n_rivals, is_timed ? (int) lround(fmin(diagnosis->busy_cpus, G_MAXINT16)) : 0);

    g_autofree char *release =
        elf_find_mark(seen->instruction_counts->elf, "postgres (PostgreSQL) ", 2);
    diagnosis->release = release ? (int) g_ascii_strtoll(release, NULL, 10) : 0;
    if (seen->n_samples < MIN_SAMPLES || diagnosis->busy_cpus < IDLE_LOAD)
        return LOAD_IDLE;
    bool waits = diagnosis->waiting_share >= MIN_WAITING_SHARE &&
                 seen->n_waiting >= MIN_WAITING_SAMPLES && diagnosis->lock_share >= MIN_LOCK_SHARE;
    bool fights = diagnosis->concurrency > 1 && diagnosis->lock_share >= FIGHTING_LOCK_SHARE;
    return waits || fights ? LOAD_CONTENDED : LOAD_CLEAR;
}

static const char *
describe_unknown_site(const Attribution *attribution)
{
    for (guint i = 0; i < attribution->sites->len; i++) {
        const LockSite *site = attribution->sites->pdata[i];
        g_autofree char *text =
            g_strconcat(site->function, site->library ? " of " : NULL, site->library, NULL);
        if (site->known == NULL)
            return string_intern(text);
    }
    return NULL;
}

/*
 * The sessions that run spend a share of their time on locks.  Where they mostly sleep on an
 * LWLock, the CPU time of LWLocks belongs to those waits, which have the better name.
 */
static void
add_cause_from_samples(Diagnosis *diagnosis, bool sleeps)
{
    const Attribution *seen = diagnosis->attribution;
    LockKind kind = (LockKind) gsl_stats_ulong_max_index(seen->by_kind, 1, N_LOCK_KINDS);
    if (sleeps && kind != LOCK_SPINLOCK)
        return;
    double running_share = 1;
    for (guint i = 0; i < diagnosis->causes->len; i++)
        running_share -= g_array_index(diagnosis->causes, Cause, i).share;
    const KnownSite *site = find_dominant_site(diagnosis);
    Cause *cause =
        causes_get(diagnosis->causes, cause_kind_get(kind == LOCK_LWLOCK          ? "lwlock"
                                                     : kind == LOCK_BUFFER_HEADER ? "hot-page"
                                                                                  : "spinlock"));
    cause->share += running_share * diagnosis->lock_share;
    cause->site = site;
    cause->location = site ? NULL : describe_unknown_site(seen);
    cause->workload = site ? site->workload : NULL;
    causes_sort(diagnosis->causes);
}

static void
choose_verdict(Diagnosis *diagnosis)
{
    const Waits *waits = diagnosis->waits;
    diagnosis->state = diagnosis->attribution ? decide_from_samples(diagnosis) : LOAD_UNKNOWN;
    double mean_active = waits ? waits->active_count / MAX(waits->look_count, 1) : 0;
    diagnosis->causes = causes_from_waits(mean_active >= IDLE_LOAD ? waits : NULL);
    double sleeping_share = causes_sum_lock_shares(diagnosis->causes);
    bool sleeps = waits && sleeping_share >= MIN_SLEEPING_SHARE &&
                  sleeping_share * mean_active >= IDLE_LOAD &&
                  sleeping_share * waits->active_count >= MIN_WAITING_SAMPLES;
    if (diagnosis->state == LOAD_CONTENDED && diagnosis->attribution)
        add_cause_from_samples(diagnosis, sleeps);
    if (waits) {
        diagnosis->concurrency = MAX(diagnosis->concurrency, waits->max_active);
        diagnosis->release = waits->release ? waits->release : diagnosis->release;
        strv_extend(&diagnosis->notes, waits->notes);
        if (waits->details.failure)
            strv_addf(&diagnosis->notes, "relations and blocking sessions could not be read: %s",
                      waits->details.failure);
    }

    bool is_examined = waits && waits_are_examined(waits);
    if (sleeps)
        diagnosis->state = LOAD_CONTENDED;
    else if (diagnosis->state != LOAD_CONTENDED && !is_examined)
        diagnosis->state = LOAD_UNKNOWN;
    else if (diagnosis->state == LOAD_UNKNOWN && mean_active < IDLE_LOAD)
        diagnosis->state = LOAD_IDLE;
    else if (diagnosis->state == LOAD_IDLE && diagnosis->causes->len > 0)
        diagnosis->state = LOAD_CLEAR; /* its sessions wait, but for no lock */
}

bool
diagnosis_run(Diagnosis *diagnosis, const DiagnoseOptions *options, GError **error)
{
    *diagnosis = (Diagnosis){ .busy_cpus = NAN, .lock_share = NAN, .waiting_share = NAN };
    bool needs_target = options->recording == NULL || options->data_directory || options->pid;
    if (needs_target &&
        !(diagnosis->target = target_find(options->data_directory, options->pid, error)))
        return false;
    if (!(options->recording ? read_recording(diagnosis, options->recording, NULL, error)
                             : sample_server(diagnosis, options, error)))
        return false;
    choose_verdict(diagnosis);
    return true;
}

void
diagnosis_clear(Diagnosis *diagnosis)
{
    g_clear_pointer(&diagnosis->target, target_free);
    g_clear_pointer(&diagnosis->attribution, attribution_free);
    g_clear_pointer(&diagnosis->waits, waits_free);
    g_clear_pointer(&diagnosis->causes, g_array_unref);
    g_clear_error(&diagnosis->unsampled);
    g_strfreev(diagnosis->notes);
}
