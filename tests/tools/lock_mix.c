/*
 * lock_mix.c - one lock shared by code built from two headers, as a server and an extension share
 * it.
 *
 * This file is compiled once for each side with SIDE naming its function, and once without.
 */
#include "postgres.h"

#include <stdio.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "storage/s_lock.h"

#define TURNS 1000000

typedef struct {
    volatile slock_t lock;
    volatile long count;
    volatile int ready;
} Shared;

void stock_side(Shared *shared);
void tuned_side(Shared *shared);

#ifdef SIDE
void
SIDE(Shared *shared)
{
    for (__sync_fetch_and_add(&shared->ready, 1); shared->ready < 2;)
        usleep(10);
    for (int turn = 0; turn < TURNS; turn++) {
        S_LOCK(&shared->lock);
        long count = shared->count;
        for (volatile int i = 0; i < 10; i++)
            continue;
        shared->count = count + 1;
        S_UNLOCK(&shared->lock);
    }
}
#else
void
pg_usleep(long microseconds)
{
    usleep((useconds_t) microseconds);
}

double
shim_random_fraction(void)
{
    return drand48();
}

void
shim_panic(const char *message)
{
    puts(message);
    abort();
}

int
main(void)
{
    Shared *shared =
        mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (fork() == 0) {
        stock_side(shared);
        _exit(0);
    }
    tuned_side(shared);
    wait(NULL);
    printf("%ld lost\n", 2L * TURNS - shared->count);
    return 0;
}
#endif
