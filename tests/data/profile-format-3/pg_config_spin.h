/*
 * pg_config_spin.h - lock settings, written by pg_spintune.
 *
 * Profile 17a13fb54ccd199a, for aarch64.  "pg_spintune apply" hooks it into a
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

#define PG_SPINTUNE_PROFILE_ID "17a13fb54ccd199a"
extern __attribute__((visibility("default"))) const char pg_spintune_profile[];

/* Any other architecture keeps its stock lock. */
#if defined(__aarch64__) && defined(__GNUC__)
#define PG_SPINTUNE_TUNED 1

#undef TAS
#define TAS(lock) __sync_lock_test_and_set((lock), 1)

#undef TAS_SPIN
#define TAS_SPIN(lock) (*(lock) ? 1 : TAS(lock))

#undef SPIN_DELAY
#define SPIN_DELAY() __asm__ __volatile__("isb") /* isb */

#undef DEFAULT_SPINS_PER_DELAY
#define DEFAULT_SPINS_PER_DELAY 10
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
#define MAX_SPINS_PER_DELAY 10
#undef MIN_DELAY_USEC
#define MIN_DELAY_USEC 100L

/* Enough sleeps that a lock is called stuck no sooner than stock would. */
#if NUM_DELAYS < 1336
#undef NUM_DELAYS
#define NUM_DELAYS 1336
#endif

/* What happens between two tries for the lock. */
#define PG_SPINTUNE_WAIT(status) pg_spintune_wait((status)->spins)

/* The delay doubles with each failed try, up to a cap. */
static inline void
pg_spintune_wait(int spins)
{
	int			delays = spins < 30 && (1 << spins) < 64 ? 1 << spins : 64;

	while (delays-- > 0)
		SPIN_DELAY();
}
#endif /* PG_SPINTUNE_TUNED */

#endif /* PG_SPINTUNE_IN_S_LOCK_C */

/* For xlog.c, which includes this file again after its own value. */
#if defined(PG_SPINTUNE_AT_NUM_XLOGINSERT_LOCKS) && defined(__aarch64__)
#undef NUM_XLOGINSERT_LOCKS
#define NUM_XLOGINSERT_LOCKS 32
#endif
