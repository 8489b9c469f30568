/*
 * The scenarios' own locks, alone in one process.  The harness and s_lock.c are replaced by
 * counters, which also play the other workers.
 */
#include <glib.h>

#include "tests/unit/add_test.h"

#define PG_RELEASE 18
#include "kernels/scenarios/buffer.h"
#include "kernels/scenarios/wal.h"

static Arena arena;
static int n_delays, n_finishes, n_sleeps;

void
perform_spin_delay(SpinDelayStatus *)
{
    if (++n_delays == 3)
        arena.lwlocks->state &= ~LW_LIST_LOCKED;
}

void
finish_spin_delay(SpinDelayStatus *)
{
    n_finishes++;
}

int
s_lock(volatile slock_t *, const char *, int, const char *)
{
    g_assert_not_reached();
}

void
work_hold(unsigned, uint64_t)
{
}

/* Meanwhile, the holder lets go. */
void
work_wait_for_semaphore(sem_t *semaphore)
{
    n_sleeps++;
    g_assert_cmpuint(arena.sections, ==, 0);
    lwlock_release(arena.lwlocks, LW_EXCLUSIVE);
    g_assert_cmpint(sem_trywait(semaphore), ==, 0);
}

static void
test_an_inserter_waits_for_its_lwlock_before_it_reaches_the_spinlock(void)
{
    Worker worker = { &arena };
    sem_init(&worker.wait.semaphore, false, 0);
    arena.lwlocks->state = LW_EXCLUSIVE | LW_LIST_LOCKED;
    wal_insert_record(&worker, 0);
    g_assert_cmpint(n_delays, ==, 3); /* for the wait list */
    g_assert_true(n_sleeps == 1 && arena.sections == 1);
    g_assert_true(arena.lwlocks->state == 0 && arena.lwlocks->first == NULL && worker.lwlock == 1);
}

static void
test_a_release_wakes_all_that_share_or_one_that_does_not(void)
{
    Worker waiters[3] = {};
    const uint32_t wants[] = { LW_SHARED, LW_EXCLUSIVE, LW_SHARED };
    LWLock lock = { LW_EXCLUSIVE | LW_HAS_WAITERS, .first = &waiters[0], .last = &waiters[2] };
    for (int i = 0; i < 3; i++) {
        waiters[i].wait.before = i > 0 ? &waiters[i - 1] : NULL;
        waiters[i].wait.after = i < 2 ? &waiters[i + 1] : NULL;
        waiters[i].wait.wants = wants[i];
        sem_init(&waiters[i].wait.semaphore, false, 0);
    }
    lwlock_release(&lock, LW_EXCLUSIVE);
    for (int i = 0; i < 3; i++)
        g_assert_true((sem_trywait(&waiters[i].wait.semaphore) == 0) == (wants[i] == LW_SHARED));
    g_assert_true(lock.first == &waiters[1] && lock.last == &waiters[1]);
    g_assert_cmphex(lock.state, ==, LW_HAS_WAITERS | LW_WAKING);
}

static void
test_a_cold_header_reaches_the_count_of_spins(void)
{
    Arena cold = {};
    Worker worker = {};
    int before = n_finishes;
    buffer_hold_header(&worker, &cold);
    g_assert_true(n_finishes == before + 1 && cold.lock == 0 && cold.sections == 1);
}

int
main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    ADD_TEST(test_an_inserter_waits_for_its_lwlock_before_it_reaches_the_spinlock);
    ADD_TEST(test_a_release_wakes_all_that_share_or_one_that_does_not);
    ADD_TEST(test_a_cold_header_reaches_the_count_of_spins);
    return g_test_run();
}
