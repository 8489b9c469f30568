/*
 * sleep.h - the ways that a worker waits without a CPU.
 */
#pragma once

#include <setjmp.h>
#include <stdint.h>

/*
 * A sleep that would outlast the slice ends with it, and jumps to `give_up`.
 * So a lock whose sleeps have grown to a second costs no more time than another.
 */
typedef struct {
    jmp_buf give_up;
    uint64_t until_ns, slept_ns;
} Sleeps;

extern Sleeps sleeps;
void sleep_until(uint64_t ns);
