#include "tuner/inspect/recording.h"

#include <errno.h>
#include <linux/perf_event.h>
#include <stdckdint.h>
#include <string.h>
#include <sys/stat.h>

#include "probes/cpu/arch.h"
#include "probes/os/files.h"
#include "probes/os/process.h"

#define MAGIC "PERFILE2"
constexpr int FEATURE_BUILD_ID = 2;
constexpr int FEATURE_COMPRESSED = 27;
constexpr int BUILD_ID_BYTES = 20;
constexpr int ARM_LINK_REGISTER = 30;
constexpr int MAX_EVENTS = 64;
constexpr int MAX_TASKS = 1000000;
constexpr int MAX_MAPPINGS =
    10000; /* of one process; the kernel allows six times as many of all kinds */

/* A record's length has 16 bits.  The rest keeps fields and strings inside the buffer. */
#define RECORD_BYTES (G_MAXUINT16 + 256)

typedef struct {
    guint64 offset, size;
} Section;

typedef struct {
    char magic[8];
    guint64 size, event_size;
    Section events, data, unused;
    guint64 features[4];
} Header;

typedef struct {
    struct perf_event_header header;
    guint64 fields[RECORD_BYTES / sizeof(guint64)];
} Record;

static bool
read_at(const Recording *recording, guint64 offset, void *to, size_t length)
{
    return offset <= G_MAXINT64 && fseeko(recording->file, (off_t) offset, SEEK_SET) == 0 &&
           fread(to, length, 1, recording->file) == 1;
}

/* False at the end of the section, and at a record that is cut or garbled. */
static bool
next_record(const Recording *recording, guint64 *offset, guint64 end, Record *record)
{
    if (*offset >= end ||
        fread_unlocked(&record->header, sizeof record->header, 1, recording->file) != 1 ||
        record->header.size < sizeof record->header)
        return false;
    size_t length = record->header.size - sizeof record->header;
    memset((char *) record->fields + length, 0, 16 * sizeof(guint64));
    if (fread_unlocked(record->fields, 1, length, recording->file) != length)
        return false;
    *offset += record->header.size;
    return true;
}

/* A recording is of this host, where only the PMU of a type of core lists its "cpus". */
static bool
is_core_pmu(guint32 type)
{
    const char *root = "/sys/bus/event_source/devices";
    g_autoptr(GDir) devices = g_dir_open(root, 0, NULL);
    for (const char *name; devices && (name = g_dir_read_name(devices));) {
        g_autofree char *directory = g_build_filename(root, name, NULL),
                        *number = file_read_value(directory, "type");
        if (number && g_ascii_strtoull(number, NULL, 10) == type)
            return file_exists(directory, "cpus");
    }
    return false;
}

static bool
counts_cycles(const struct perf_event_attr *event)
{
    enum { INTEL_CYCLES = 0x3c, AMD_CYCLES = 0x76, ARM_CYCLES = 0x11 };
    if (event->type == PERF_TYPE_HARDWARE)
        return (guint32) event->config == PERF_COUNT_HW_CPU_CYCLES;
    bool has_code = ARCH_HOST == ARCH_AARCH64
                        ? event->config == ARM_CYCLES
                        : event->config == INTEL_CYCLES || event->config == AMD_CYCLES;
    return has_code && (event->type == PERF_TYPE_RAW || is_core_pmu(event->type));
}

static bool
read_events(Recording *recording, const Header *header, GError **error)
{
    guint64 count =
        header->event_size >= PERF_ATTR_SIZE_VER3 ? header->events.size / header->event_size : 0;
    for (guint64 i = 0; i < MIN(count, MAX_EVENTS); i++) {
        struct perf_event_attr event = {};
        if (!read_at(recording, header->events.offset + i * header->event_size, &event,
                     PERF_ATTR_SIZE_VER3))
            return fail(error, "it is cut short before its first sample");
        bool is_software = event.type == PERF_TYPE_SOFTWARE;
        if (is_software && event.config == PERF_COUNT_SW_DUMMY)
            continue;
        recording->is_clock = is_software && event.config <= PERF_COUNT_SW_TASK_CLOCK;
        if (!(recording->is_clock || counts_cycles(&event)) ||
            (recording->sample_type && recording->sample_type != event.sample_type))
            return fail(error, "it samples something other than time" HINT
                               "Record with \"-e cpu-clock\" alone.");
        recording->sample_type = event.sample_type;
        recording->register_mask = event.sample_regs_user;
        recording->frequency = event.freq ? event.sample_freq : 0;
        recording->has_kernel = !event.exclude_kernel;
    }
    const guint64 needed = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME;
    return (recording->sample_type & needed) == needed ||
           fail(error, "its samples lack an address, a process or a time");
}

/* Each feature has a section, in a table after the data. */
static void
read_build_ids(Recording *recording, const Header *header, Record *record)
{
    enum { ID_AT = 4, PATH_AT = 28 };
    guint64 earlier = header->features[0] & ((1 << FEATURE_BUILD_ID) - 1);
    Section section;
    if (!(header->features[0] >> FEATURE_BUILD_ID & 1) ||
        !read_at(recording,
                 recording->data_end + (guint64) __builtin_popcountll(earlier) * sizeof section,
                 &section, sizeof section) ||
        fseeko(recording->file, (off_t) section.offset, SEEK_SET) != 0)
        return;
    for (guint64 at = section.offset;
         next_record(recording, &at, section.offset + section.size, record);)
        g_hash_table_insert(recording->build_ids,
                            (void *) string_intern((char *) record->fields + PATH_AT),
                            g_bytes_new((char *) record->fields + ID_AT, BUILD_ID_BYTES));
}

static void
task_free(void *task)
{
    g_array_unref(((Task *) task)->mappings);
    g_free(task);
}

static Task *
task_of(const Recording *recording, guint32 pid)
{
    Task *task = g_hash_table_lookup(recording->tasks, GUINT_TO_POINTER(pid));
    if (task == NULL) {
        task = g_new(Task, 1);
        *task = (Task){ (int) pid, .mappings = g_array_new(false, false, sizeof(Mapping)) };
        g_hash_table_insert(recording->tasks, GUINT_TO_POINTER(pid), task);
    }
    return task;
}

static void
add_mapping(const Recording *recording, const Record *record)
{
    enum { PIDS, START, LENGTH, OFFSET, PATH, INODE = PATH + 1, PATH_OF_SECOND_KIND = 8 };
    const guint64 *fields = record->fields;
    bool is_second_kind = record->header.type == PERF_RECORD_MMAP2;
    const char *path = (const char *) &fields[is_second_kind ? PATH_OF_SECOND_KIND : PATH];
    Task *task = task_of(recording, (guint32) fields[PIDS]);
    if (record->header.misc & PERF_RECORD_MISC_MMAP_DATA || path[0] != '/' || path[1] == '/' ||
        task->mappings->len == MAX_MAPPINGS)
        return;

    /* From Linux 5.12, a build id may stand in the inode's place. */
    const guint16 misc_build_id = 1 << 14;
    bool has_id = is_second_kind && record->header.misc & misc_build_id;
    Mapping mapping = { fields[START],       fields[START] + fields[LENGTH],
                        fields[OFFSET],      is_second_kind && !has_id ? fields[INODE] : 0,
                        string_intern(path), task->pid };
    g_array_append_val(task->mappings, mapping);
    if (has_id)
        g_hash_table_insert(
            recording->build_ids, (void *) mapping.path,
            g_bytes_new((const char *) &fields[PATH] + sizeof(guint32), BUILD_ID_BYTES));
}

/* The registers follow fields of any length, which only a call chain is skipped of. */
static guint64
read_link_register(const Recording *recording, const guint64 *field, const guint64 *end)
{
    const guint64 unskipped = PERF_SAMPLE_READ | PERF_SAMPLE_RAW | PERF_SAMPLE_BRANCH_STACK;
    guint64 type = recording->sample_type, mask = recording->register_mask;
    if (!(type & PERF_SAMPLE_REGS_USER) || type & unskipped || !(mask >> ARM_LINK_REGISTER & 1))
        return 0;
    guint64 skipped = type & PERF_SAMPLE_CALLCHAIN ? 1 + MIN(*field, G_MAXUINT16) : 0;
    guint64 index =
        skipped + 1 + (guint64) __builtin_popcountll(mask & ((1ULL << ARM_LINK_REGISTER) - 1));
    return end > field && index < (guint64) (end - field) &&
                   field[skipped] != PERF_SAMPLE_REGS_ABI_NONE
               ? field[index]
               : 0;
}

static Hit
read_hit(const Recording *recording, const Record *record)
{
    const guint64 unused =
        PERF_SAMPLE_ADDR | PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU;
    guint64 type = recording->sample_type;
    const guint64 *field = record->fields + !!(type & PERF_SAMPLE_IDENTIFIER);
    Hit hit = { .address = field[0],
                .task = task_of(recording, (guint32) field[1]),
                .time_ns = field[2],
                .in_kernel = (record->header.misc & PERF_RECORD_MISC_CPUMODE_MASK) !=
                             PERF_RECORD_MISC_USER };
    field += 3 + __builtin_popcountll(type & unused);
    guint64 period = type & PERF_SAMPLE_PERIOD ? *field++ : 0;
    hit.cpu_s = recording->is_clock && period ? (double) period / 1e9
                : recording->frequency        ? 1 / (double) recording->frequency
                                              : 0;
    hit.caller = read_link_register(recording, field,
                                    record->fields + record->header.size / sizeof *field - 1);
    return hit;
}

static void
scan_record(Recording *recording, const Record *record)
{
    if (record->header.type == PERF_RECORD_SAMPLE) {
        Hit hit = read_hit(recording, record);
        hit.task->n_samples++;
        recording->first_ns = MIN(recording->first_ns, hit.time_ns);
        recording->last_ns = MAX(recording->last_ns, hit.time_ns);
    } else if (record->header.type == PERF_RECORD_MMAP ||
               record->header.type == PERF_RECORD_MMAP2) {
        add_mapping(recording, record);
    } else if (record->header.type == PERF_RECORD_FORK) {
        guint32 child = (guint32) record->fields[0], parent = record->fields[0] >> 32;
        if (child != parent) /* or it is a thread */
            task_of(recording, child)->parent = task_of(recording, parent);
    }
}

static bool
read_recording(Recording *recording, GError **error)
{
    Header header = {};
    bool is_whole = read_at(recording, 0, &header, sizeof header);
    if (memcmp(header.magic, MAGIC, sizeof header.magic) != 0)
        return fail(error, "it is not a recording by \"perf record\"");
    if (!is_whole)
        return fail(error, "it is cut short before its first sample");
    if (header.size != sizeof header || header.features[0] >> FEATURE_COMPRESSED & 1)
        return fail(error, "it is compressed, or was written to a pipe" HINT
                           "Record to a file, without -z.");
    if (!read_events(recording, &header, error))
        return false;

    /* A perf that was killed leaves the length at 0. */
    recording->data_start = header.data.offset;
    if (header.data.size == 0 ||
        ckd_add(&recording->data_end, header.data.offset, header.data.size))
        recording->data_end = G_MAXUINT64;
    g_autofree Record *record = g_new(Record, 1);
    read_build_ids(recording, &header, record);
    guint64 at = recording->data_start;
    fseeko(recording->file, (off_t) at, SEEK_SET);
    while (next_record(recording, &at, recording->data_end, record) && !process_interruption()) {
        scan_record(recording, record);
        if (g_hash_table_size(recording->tasks) > MAX_TASKS)
            return fail(error, "it has more than %d processes", MAX_TASKS);
    }
    recording->is_cut = at < recording->data_end;
    return process_check_interruption(error);
}

Recording *
recording_open(const char *path, GError **error)
{
    struct stat status;
    if (stat(path, &status) == 0 && !S_ISREG(status.st_mode))
        return fail_null(error, "cannot read \"%s\": it is not a regular file", path);
    FILE *file = fopen(path, "re");
    if (file == NULL)
        return fail_null(error, "cannot read \"%s\": %s", path, g_strerror(errno));
    g_autoptr(Recording) recording = g_new(Recording, 1);
    *recording =
        (Recording){ g_strdup(path), file, g_hash_table_new_full(NULL, NULL, NULL, task_free),
                     g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify) g_bytes_unref),
                     .first_ns = G_MAXUINT64 };
    if (read_recording(recording, error))
        return g_steal_pointer(&recording);
    g_prefix_error(error, "cannot use \"%s\": ", path);
    return NULL;
}

bool
recording_each_hit(Recording *recording, HitFunction *take, void *data, GError **error)
{
    g_autofree Record *record = g_new(Record, 1);
    guint64 at = recording->data_start;
    fseeko(recording->file, (off_t) at, SEEK_SET);
    while (next_record(recording, &at, recording->data_end, record) && !process_interruption()) {
        if (record->header.type != PERF_RECORD_SAMPLE)
            continue;
        Hit hit = read_hit(recording, record);
        if (!take(&hit, data, error))
            return false;
    }
    return process_check_interruption(error);
}

const Mapping *
task_find_mapping(const Task *task, guint64 address)
{
    for (int depth = 0; task && depth < TASK_MAX_ANCESTORS; task = task->parent, depth++)
        for (guint i = 0; i < task->mappings->len; i++) {
            const Mapping *mapping = &g_array_index(task->mappings, Mapping, i);
            if (address >= mapping->start && address < mapping->end)
                return mapping;
        }
    return NULL;
}

void
recording_free(Recording *recording)
{
    fclose(recording->file);
    g_hash_table_unref(recording->tasks);
    g_hash_table_unref(recording->build_ids);
    g_free(recording->path);
    g_free(recording);
}
