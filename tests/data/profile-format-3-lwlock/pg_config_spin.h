/*
 * pg_config_spin.h - lock settings, written by pg_spintune.
 *
 * Profile b2a14ac629551fde, for aarch64.  "pg_spintune apply" hooks it into a
 * PostgreSQL tree.  The lock's size, its values and S_UNLOCK are untouched, so
 * extensions built against stock headers share these locks safely.
 *
 * These settings were picked by name and are unproven: nothing has shown that
 * they are faster than stock.
 *
 * This file is under the PostgreSQL Licence.
 */
#ifndef PG_CONFIG_SPIN_H
#define PG_CONFIG_SPIN_H

#define PG_SPINTUNE_PROFILE_ID "b2a14ac629551fde"
extern __attribute__((visibility("default"))) const char pg_spintune_profile[];

/* Any other architecture keeps its stock lock. */
#if defined(__aarch64__) && defined(__GNUC__)
#define PG_SPINTUNE_TUNED 1

#undef TAS
#define TAS(lock) __sync_lock_test_and_set((lock), 1)

#undef TAS_SPIN
#define TAS_SPIN(lock) (*(lock) ? 1 : TAS(lock))

#undef SPIN_DELAY
#define SPIN_DELAY() __asm__ __volatile__("") /* none */

#undef DEFAULT_SPINS_PER_DELAY
#define DEFAULT_SPINS_PER_DELAY 100
#endif

#endif /* PG_CONFIG_SPIN_H */

/* The rest is for s_lock.c, which includes this file again after its own constants. */
#if defined(PG_SPINTUNE_IN_S_LOCK_C) && !defined(PG_SPINTUNE_S_LOCK_C_DONE)
#define PG_SPINTUNE_S_LOCK_C_DONE

const char pg_spintune_profile[] = "pg_spintune profile " PG_SPINTUNE_PROFILE_ID;

/* A linker keeps every constructor, and so keeps what one refers to. */
static __attribute__((constructor)) void
pg_spintune_keep_profile(void)
{
	__asm__ __volatile__("" : : "r"(pg_spintune_profile));
}

#ifdef PG_SPINTUNE_TUNED
#undef MIN_SPINS_PER_DELAY
#define MIN_SPINS_PER_DELAY 10
#undef MAX_SPINS_PER_DELAY
#define MAX_SPINS_PER_DELAY 1000
#undef MIN_DELAY_USEC
#define MIN_DELAY_USEC 1000L

/* Enough sleeps that a lock is called stuck no sooner than stock would. */
#if NUM_DELAYS < 1000
#undef NUM_DELAYS
#define NUM_DELAYS 1000
#endif

/* What happens between two tries for the lock. */
#define PG_SPINTUNE_WAIT(status) pg_spintune_wait((status)->spins)

static inline void
pg_spintune_wait(int spins)
{
	int			delays = 1;

	(void) spins;
	while (delays-- > 0)
		SPIN_DELAY();
}
#endif /* PG_SPINTUNE_TUNED */

#endif /* PG_SPINTUNE_IN_S_LOCK_C */

/*
 * A backend that finds an LWLock held reads its state up to SPIN_COUNT times
 * before it queues and sleeps, and attempts the lock whenever it looks free.
 * DELAY_COUNT delay instructions come before each read.  With BACKOFF there is
 * one at first, and their number doubles up to that count.
 */
#if defined(__aarch64__) && defined(__GNUC__)
#ifndef PG_SPINTUNE_LWLOCK_SPIN_COUNT
#define PG_SPINTUNE_LWLOCK_SPIN_COUNT 11
#define PG_SPINTUNE_LWLOCK_DELAY_COUNT 181
#define PG_SPINTUNE_LWLOCK_BACKOFF 1
#define PG_SPINTUNE_LWLOCK_DELAY(count) \
	do { \
		int			pg_spintune_left = (count); \
		while (pg_spintune_left-- > 0) \
			__asm__ __volatile__("isb"); \
	} while (0)
#endif

/* must_wait is true beforehand, and false afterwards if an attempt got the lock. */
#define PG_SPINTUNE_LWLOCK_SPIN(is_held, attempt_fails, must_wait) \
	do { \
		int			pg_spintune_reads = PG_SPINTUNE_LWLOCK_SPIN_COUNT; \
		int			pg_spintune_max_delays = PG_SPINTUNE_LWLOCK_DELAY_COUNT; \
		int			pg_spintune_delays = PG_SPINTUNE_LWLOCK_BACKOFF ? 1 : pg_spintune_max_delays; \
		while ((must_wait) && pg_spintune_reads-- > 0) \
		{ \
			PG_SPINTUNE_LWLOCK_DELAY(pg_spintune_delays); \
			(must_wait) = (is_held) || (attempt_fails); \
			pg_spintune_delays = Min(2 * pg_spintune_delays, pg_spintune_max_delays); \
		} \
	} while (0)

/* LWLockAcquire() includes this file again in its loop, before it queues. */
#ifdef PG_SPINTUNE_AT_LWLockQueueSelf
#undef PG_SPINTUNE_AT_LWLockQueueSelf
		PG_SPINTUNE_LWLOCK_SPIN(pg_atomic_read_u32(&lock->state) &
								(mode == LW_EXCLUSIVE ? LW_LOCK_MASK : LW_VAL_EXCLUSIVE),
								LWLockAttemptLock(lock, mode), mustwait);
		if (!mustwait)
		{
			result = false;		/* not at once, so a WAL inserter tries another lock next */
			break;
		}
#endif

/* So does BufferLockAcquire(), which has the locks of pages from release 19. */
#ifdef PG_SPINTUNE_AT_BufferLockQueueSelf
#undef PG_SPINTUNE_AT_BufferLockQueueSelf
		PG_SPINTUNE_LWLOCK_SPIN(pg_atomic_read_u64(&buf_hdr->state) &
								(mode == BUFFER_LOCK_EXCLUSIVE ? BM_LOCK_MASK :
								 mode == BUFFER_LOCK_SHARE ? BM_LOCK_VAL_EXCLUSIVE :
								 BM_LOCK_VAL_EXCLUSIVE | BM_LOCK_VAL_SHARE_EXCLUSIVE),
								BufferLockAttempt(buf_hdr, mode), mustwait);
		if (!mustwait)
			break;
#endif
#endif
