/*
 * s_lock.h - a reference lock that behaves as PostgreSQL 18's spinlock does.
 *
 * It is timed when no source tree is given.  It has PostgreSQL's API and the
 * same anchors, so it is hooked exactly as a real tree is.
 */
#pragma once

#if defined(__x86_64__)
typedef unsigned char slock_t;
#define REFERENCE_DELAY "pause"
#else
typedef int slock_t;
#define REFERENCE_DELAY "isb"
#endif

static inline void
spin_delay(void)
{
    __asm__ __volatile__(REFERENCE_DELAY);
}

#define SPIN_DELAY() spin_delay()
#define TAS(lock) __sync_lock_test_and_set(lock, 1)
#define TAS_SPIN(lock) (*(lock) != 0 ? 1 : TAS(lock))
#define S_LOCK(lock) (TAS(lock) != 0 ? s_lock(lock, __FILE__, __LINE__, __func__) : 0)
#define S_UNLOCK(lock) __atomic_store_n(lock, 0, __ATOMIC_RELEASE)

#define DEFAULT_SPINS_PER_DELAY 100

typedef struct {
    int spins;     /* since the last sleep */
    int delays;    /* sleeps so far */
    int cur_delay; /* the next sleep, in microseconds; 0 before the first */
    const char *file;
    int line;
    const char *func;
} SpinDelayStatus;

#define init_local_spin_delay(status)                                                              \
    (*(status) = (SpinDelayStatus) { 0, 0, 0, __FILE__, __LINE__, __func__ })

int s_lock(volatile slock_t *lock, const char *file, int line, const char *func);
void perform_spin_delay(SpinDelayStatus *status);
void finish_spin_delay(SpinDelayStatus *status);
