/*
 * pg_config_spin.h - spinlock settings, written by pg_spintune.
 *
 * Profile 796b2cc104a38014, for aarch64.  "pg_spintune apply" hooks it into a
 * PostgreSQL tree.  The lock's size, its values and S_UNLOCK are untouched, so
 * extensions built against stock headers share these locks safely.
 *
 * This file is under the PostgreSQL Licence.
 */
#ifndef PG_CONFIG_SPIN_H
#define PG_CONFIG_SPIN_H

#define PG_SPINTUNE_PROFILE_ID "796b2cc104a38014"
extern __attribute__((visibility("default"))) const char pg_spintune_profile[];

/* Any other architecture keeps its stock lock. */
#if defined(__aarch64__) && defined(__GNUC__)
#define PG_SPINTUNE_TUNED 1

#undef TAS
#define TAS(lock) (__sync_val_compare_and_swap((lock), 0, 1) != 0)

#undef TAS_SPIN
#define TAS_SPIN(lock) TAS(lock)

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
#define MAX_SPINS_PER_DELAY 384
#undef MIN_DELAY_USEC
#define MIN_DELAY_USEC 50L

/* Enough sleeps that a lock is called stuck no sooner than stock would. */
#if NUM_DELAYS < 1428
#undef NUM_DELAYS
#define NUM_DELAYS 1428
#endif

/* What happens between two tries for the lock. */
#define PG_SPINTUNE_WAIT(status) pg_spintune_wait((status)->spins)

/*
 * Rest, so that the holder runs undisturbed, then try in a burst, so that it
 * cannot keep the lock.  Each process learns its rest: longer when the lock is
 * still held after one, shorter with each new wait.  Under light contention it
 * stays at a single delay.
 */
static int	pg_spintune_rest = 1;

static inline void
pg_spintune_wait(int spins)
{
	int			delays = 0;

	if (spins == 0)
		pg_spintune_rest = (pg_spintune_rest + 1) / 2;
	if (spins % 64 == 0)
		delays = pg_spintune_rest;
	else if (spins % 64 == 1)
		pg_spintune_rest = pg_spintune_rest * 4 < 128 ? pg_spintune_rest * 4 : 128;

	while (delays-- > 0)
		SPIN_DELAY();
}
#endif /* PG_SPINTUNE_TUNED */

#endif /* PG_SPINTUNE_IN_S_LOCK_C */
