/*
 * pg_config_spin.h - spinlock settings, written by pg_spintune.
 *
 * Profile 27ad712c300d584a, for x86_64.  "pg_spintune apply" hooks it into a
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

#define PG_SPINTUNE_PROFILE_ID "27ad712c300d584a"
extern __attribute__((visibility("default"))) const char pg_spintune_profile[];

/* The stock lock stays: nothing is overridden. */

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

#endif /* PG_SPINTUNE_IN_S_LOCK_C */
