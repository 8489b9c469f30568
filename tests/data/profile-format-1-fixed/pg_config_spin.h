/*
 * pg_config_spin.h - spinlock settings, written by pg_spintune.
 *
 * Profile 4556abb338864cc3, for aarch64.  "pg_spintune apply" hooks it into a
 * PostgreSQL tree.  The lock's size, its values and S_UNLOCK are untouched, so
 * extensions built against stock headers share these locks safely.
 *
 * This file is under the PostgreSQL Licence.
 */
#ifndef PG_CONFIG_SPIN_H
#define PG_CONFIG_SPIN_H

#define PG_SPINTUNE_PROFILE_ID "4556abb338864cc3"
extern __attribute__((visibility("default"))) const char pg_spintune_profile[];

/* Any other architecture keeps its stock lock. */
#if defined(__aarch64__) && defined(__GNUC__)
#define PG_SPINTUNE_TUNED 1

#undef TAS
#define TAS(lock) __sync_lock_test_and_set((lock), 1)

#undef TAS_SPIN
#define TAS_SPIN(lock) (*(lock) ? 1 : TAS(lock))

#undef SPIN_DELAY
#define SPIN_DELAY() __asm__ __volatile__(".inst 0xd50330ff") /* sb */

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
