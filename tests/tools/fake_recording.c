/*
 * fake_recording.c - write what "perf record" would, with samples at chosen addresses.
 *
 *   fake_recording PROGRAM OUTPUT
 *
 * Each line of input is "COUNT PROCESSES ADDRESS CALLER", the last two in hex.  It
 * gives that many samples, shared among that many backends, each of which is
 * sampled a thousand times a second.  EVENT_TYPE and EVENT_CONFIG give another event than the
 * clock.
 */
#include <linux/perf_event.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

constexpr unsigned long BASE = 0x550000000000;
constexpr int POSTMASTER = 100;
constexpr int MAX_BACKENDS = 1024;
constexpr int PERIOD_NS = 1000000;
constexpr int LINK_REGISTER = 30;

static FILE *out;

static void
write_record(uint32_t type, const uint64_t *fields, size_t bytes)
{
    struct perf_event_header header = { type, PERF_RECORD_MISC_USER,
                                        (uint16_t) (sizeof header + bytes) };
    fwrite(&header, sizeof header, 1, out);
    fwrite(fields, bytes, 1, out);
}

static void
write_processes(const char *program, const struct stat *status)
{
    enum { PATH_FIELD = 8, FIELDS = 520 };
    uint64_t mapping[FIELDS] = {
        POSTMASTER, BASE, (uint64_t) status->st_size, 0, 0, status->st_ino
    };
    snprintf((char *) &mapping[PATH_FIELD], (FIELDS - PATH_FIELD) * sizeof *mapping, "%s", program);
    write_record(PERF_RECORD_MMAP2, mapping, sizeof mapping);
    for (uint64_t pid = POSTMASTER + 1; pid <= POSTMASTER + MAX_BACKENDS; pid++)
        write_record(PERF_RECORD_FORK, (uint64_t[]){ pid | (uint64_t) POSTMASTER << 32, 0, 0 },
                     3 * sizeof pid);
}

static void
write_samples(void)
{
    static uint64_t times_ns[MAX_BACKENDS];
    uint64_t turn = 0;
    for (char line[256], *at; (at = fgets(line, sizeof line, stdin));) {
        uint64_t count = strtoull(at, &at, 10), n_backends = strtoull(at, &at, 10);
        uint64_t address = strtoull(at, &at, 16), caller = strtoull(at, &at, 16);
        for (; count > 0 && n_backends > 0 && n_backends <= MAX_BACKENDS; count--) {
            uint64_t backend = turn++ % n_backends;
            uint64_t sample[] = {
                BASE + address, POSTMASTER + 1 + backend, times_ns[backend] += PERIOD_NS,
                PERIOD_NS,      PERF_SAMPLE_REGS_ABI_64,  caller ? BASE + caller : 0
            };
            write_record(PERF_RECORD_SAMPLE, sample, sizeof sample);
        }
    }
}

int
main(int argc, char **argv)
{
    struct stat status;
    if (argc != 3 || stat(argv[1], &status) != 0 || !(out = fopen(argv[2], "w")))
        return 1;
    struct {
        char magic[8];
        uint64_t size, event_size, events[2], data[2], unused[2], features[4];
        struct perf_event_attr event;
        uint64_t ids[2];
    } head = { .event = { PERF_TYPE_SOFTWARE, sizeof head.event, PERF_COUNT_SW_CPU_CLOCK,
                          .sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME |
                                         PERF_SAMPLE_PERIOD | PERF_SAMPLE_REGS_USER,
                          .sample_regs_user = 1 << LINK_REGISTER } };
    const char *type = getenv("EVENT_TYPE"), *config = getenv("EVENT_CONFIG");
    if (type && config) {
        head.event.type = (uint32_t) strtoul(type, NULL, 0);
        head.event.config = strtoul(config, NULL, 0);
    }
    memcpy(head.magic, "PERFILE2", sizeof head.magic);
    head.size = head.events[0] = offsetof(typeof(head), event);
    head.event_size = head.events[1] = sizeof head - head.size;
    head.data[0] = sizeof head;
    fseek(out, sizeof head, SEEK_SET);
    write_processes(argv[1], &status);
    write_samples();
    head.data[1] = (uint64_t) ftell(out) - sizeof head;
    if (fseek(out, 0, SEEK_SET) != 0)
        return 1;
    fwrite(&head, sizeof head, 1, out);
    return fclose(out) != 0;
}
