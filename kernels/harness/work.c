/*
 * work.c - busy work of known length, and the services that s_lock.c expects.
 */
#include <stdio.h>
#include <stdlib.h>

#include "clock.h"
#include "entries.h"
#include "postgres.h"
#include "work.h"

#define RATE_BITS 16
#define CALIBRATION_TRIES 15

static uint64_t loops_per_ns_scaled = 1 << RATE_BITS;
static uint64_t random_state = 1;

void
work_seed(uint64_t seed)
{
    random_state = seed;
    srandom((unsigned) seed);
}

static uint32_t
next_random(void)
{
    random_state = random_state * 6364136223846793005ULL + 1442695040888963407ULL;
    return (uint32_t) (random_state >> 32);
}

/*
 * A chain of multiplications takes the same time wherever the linker puts the
 * loop.  Each call continues the last one's chain, or an out-of-order core
 * would overlap short calls and finish them in a fraction of their time.
 */
static __attribute__((noinline)) void
burn_after(unsigned loops, uint64_t input)
{
    static uint64_t chain;
    uint64_t value = chain + input;
    for (; loops > 0; loops--) {
        value *= value;
        __asm__ __volatile__("" : "+r"(value));
    }
    chain = value;
}

static void
burn_cycles(unsigned loops)
{
    burn_after(loops, 0);
}

void
work_set_rate(double loops_per_us)
{
    loops_per_ns_scaled = (uint64_t) (loops_per_us / 1000 * (1 << RATE_BITS));
}

void
work_hold(unsigned ns, uint64_t input)
{
    burn_after((unsigned) (ns * loops_per_ns_scaled >> RATE_BITS), input);
}

void
work_think(unsigned mean_ns)
{
    work_hold(mean_ns / 2 + (unsigned) ((uint64_t) mean_ns * next_random() >> 32), 0);
}

void
work_serialize(void)
{
#ifdef __aarch64__
    __asm__ __volatile__("isb" : : : "memory");
#else
    __asm__ __volatile__("lfence" : : : "memory");
#endif
}

/* Interference only ever adds time, so the fastest try is the truest. */
static double
cost_ns(void (*repeat)(unsigned), unsigned times)
{
    uint64_t best_ns = UINT64_MAX;
    for (int i = 0; i < CALIBRATION_TRIES; i++) {
        uint64_t before_ns = clock_ns();
        repeat(times);
        uint64_t took_ns = clock_ns() - before_ns;
        best_ns = took_ns < best_ns ? took_ns : best_ns;
    }
    return (double) (best_ns + 1) / times;
}

void
work_calibrate(void)
{
    cost_ns(burn_cycles, 1000000); /* lets the clock speed settle */
    printf("loops_per_us %.3f\n", 1000 / cost_ns(burn_cycles, 200000));
    for (const DelayEntry *delay = delay_entries; delay->name; delay++)
        printf("delay %s %.3f\n", delay->name, cost_ns(delay->repeat, 10000));
}

double
shim_random_fraction(void)
{
    return next_random() / 4294967296.0;
}

void
shim_panic(const char *message)
{
    fprintf(stderr, "error: %s\n", message);
    _Exit(1);
}
