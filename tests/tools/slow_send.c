/*
 * slow_send.c - preloaded into a server, it makes every reply wait a ninth of the time since the
 * last, and so takes a tenth of its throughput.
 */
#include <sys/socket.h>
#include <time.h>

/* A backend has the CPU for over half of a round trip, so a longer gap means a paused client. */
#define MAX_TIME_PER_CPU_TIME 2

static long
read_ns(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return now.tv_sec * 1000000000L + now.tv_nsec;
}

ssize_t
send(int socket, const void *data, size_t length, int flags)
{
    static long last_ns, last_cpu_ns;
    long now_ns = read_ns(CLOCK_MONOTONIC), cpu_ns = read_ns(CLOCK_THREAD_CPUTIME_ID);
    long gap_ns = last_ns ? now_ns - last_ns : 0;
    long max_ns = MAX_TIME_PER_CPU_TIME * (cpu_ns - last_cpu_ns);
    long until_ns = now_ns + (gap_ns < max_ns ? gap_ns : max_ns) / 9;
    while ((last_ns = read_ns(CLOCK_MONOTONIC)) < until_ns)
        continue;
    last_cpu_ns = cpu_ns + last_ns - now_ns;
    return sendto(socket, data, length, flags, NULL, 0);
}
