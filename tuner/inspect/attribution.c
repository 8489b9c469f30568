#include "tuner/inspect/attribution.h"

#include <string.h>

#include "tuner/inspect/binaries.h"
#include "tuner/inspect/live_maps.h"

/* A process is a rival if it has this share of the busiest one's samples on locks. */
constexpr double RIVAL_SHARE = 0.05;

/* What a sample at one address means. */
typedef struct {
    LockSite *site; /* of its function */
    bool on_lock, waits, is_helper;
    LockKind kind;
} Location;

typedef struct {
    InstructionCounts *instruction_counts; /* NULL for a file that is passed over */
    const char *library;
    GHashTable *locations; /* offset in the file to Location */
} Binary;

/* A process's samples on locks. */
typedef struct {
    guint64 count, first_ns, last_ns;
} Span;

typedef struct {
    Attribution *result;
    const Recording *recording;
    const Target *target;
    GHashTable *tasks;    /* of the server */
    GHashTable *binaries; /* path to Binary */
    GHashTable *sites;    /* "library function" to LockSite */
    GHashTable *offsets;  /* path to the set of its sampled offsets */
    GHashTable *spans;    /* Task to Span */
    bool has_live_maps;   /* of the postmaster, so the recording is of now */
} Reading;

static void
binary_free(void *data)
{
    g_clear_pointer(&((Binary *) data)->instruction_counts, instruction_counts_free);
    g_hash_table_unref(((Binary *) data)->locations);
    g_free(data);
}

/* Without the server's own program there is no result.  Without a library there is a note. */
static Binary *
open_binary(Reading *reading, const Mapping *mapping, GError **error)
{
    Binary *binary = g_hash_table_lookup(reading->binaries, mapping->path);
    if (binary)
        return binary;
    g_autoptr(GError) cause = NULL;
    g_autofree char *name = g_path_get_basename(mapping->path);
    name[strcspn(name, " ")] = '\0'; /* " (deleted)" */
    binary = g_new(Binary, 1);
    *binary = (Binary){ binary_open(reading->recording, mapping, reading->target,
                                    g_hash_table_lookup(reading->offsets, mapping->path), &cause),
                        mapping->path == reading->result->program ? NULL : string_intern(name),
                        g_hash_table_new_full(NULL, NULL, NULL, g_free) };
    g_hash_table_insert(reading->binaries, (void *) mapping->path, binary);
    if (cause && binary->library == NULL) {
        g_propagate_error(error, g_steal_pointer(&cause));
        return NULL;
    }
    if (cause)
        strv_addf(&reading->result->notes, "%.*s, so any locks in it are not counted",
                  (int) strcspn(cause->message, "\n"), cause->message);
    return binary;
}

static LockSite *
site_of(const Reading *reading, const char *function, const char *library)
{
    g_autofree char *key = g_strconcat(library ? library : "", " ", function, NULL);
    LockSite *site = g_hash_table_lookup(reading->sites, key);
    if (site == NULL) {
        site = g_new(LockSite, 1);
        *site = (LockSite){ string_intern(function), library, known_site_find(function, library) };
        g_hash_table_insert(reading->sites, g_steal_pointer(&key), site);
        g_ptr_array_add(reading->result->sites, site);
    }
    return site;
}

/* A stripped file keeps no static function's name, so such code is folded into a known neighbour's
 * site. */
static LockSite *
find_unnamed_site(const Reading *reading, const Binary *binary, const Symbol *before)
{
    const GArray *functions = binary->instruction_counts->elf->functions;
    const Symbol *all = (const Symbol *) functions->data, *after = before ? before + 1 : all;
    const KnownSite *known =
        binary->library ? NULL
                        : known_site_find_between(
                              before ? before->name : "",
                              functions->len && after < all + functions->len ? after->name : "");
    g_autofree char *name = known ? g_strdup_printf("(static code near %.*s)",
                                                    (int) strcspn(known->names, " "), known->names)
                                  : symbol_name_gap(before);
    LockSite *site = site_of(reading, name, binary->library);
    site->known = known ? known : site->known;
    return site;
}

static void
describe_location(const Reading *reading, const Binary *binary, guint64 offset, Location *location)
{
    const Elf *elf = binary->instruction_counts->elf;
    guint64 address = elf_code_address(elf, offset);
    const Symbol *before = elf_function_before(elf, address);
    const Mark *mark = marks_find(binary->instruction_counts->marks, address);
    bool is_named = before && address < before->end;
    location->is_helper = mark && mark->is_helper;
    location->site =
        is_named || location->is_helper
            ? site_of(reading, is_named ? before->name : "(an outline atomic)", binary->library)
            : find_unnamed_site(reading, binary, before);

    /* Only the atomics of unnamed code count, as it may be no part of a lock. */
    const KnownSite *known = location->site->known;
    const KnownSite *near = known || before == NULL ? known : known_site_find(before->name, NULL);
    Role role = known && is_named ? known->role : ROLE_USES;
    location->on_lock = mark || role != ROLE_USES;
    location->waits = role == ROLE_WAITS || (mark && mark->is_delay);
    location->kind = role == ROLE_USES && mark &&
                             (mark->takes_slock ||
                              (mark->is_delay && !(near && near->kind == LOCK_LWLOCK && !is_named)))
                         ? LOCK_SPINLOCK
                     : near && !location->is_helper && near->kind != LOCK_SPINLOCK ? near->kind
                     : role == ROLE_WAITS ? LOCK_SPINLOCK
                                          : LOCK_OTHER_ATOMIC;
}

/* *place is NULL for an address outside the server and its modules. */
static bool
find_location(Reading *reading, const Task *task, guint64 address, const Location **location,
              GError **error)
{
    const Mapping *mapping = task_find_mapping(task, address);
    const Binary *binary = mapping ? open_binary(reading, mapping, error) : NULL;
    *location = NULL;
    if (binary == NULL || binary->instruction_counts == NULL)
        return mapping == NULL || binary != NULL;
    guint64 offset = address - mapping->start + mapping->offset;
    *location = g_hash_table_lookup(binary->locations, GSIZE_TO_POINTER(offset));
    if (*location == NULL) {
        Location *fresh = g_new0(Location, 1);
        describe_location(reading, binary, offset, fresh);
        g_hash_table_insert(binary->locations, GSIZE_TO_POINTER(offset), fresh);
        *location = fresh;
    }
    return true;
}

static void
count_on_lock(const Reading *reading, const Hit *hit, Location location)
{
    Attribution *result = reading->result;
    result->n_on_locks++;
    result->by_kind[location.kind]++;
    result->n_waiting += location.waits;
    location.site->n_samples++;
    location.site->by_kind[location.kind]++;
    location.site->n_waiting += location.waits;

    Span *span = g_hash_table_lookup(reading->spans, hit->task);
    if (span == NULL) {
        g_hash_table_insert(reading->spans, hit->task, span = g_new0(Span, 1));
        span->first_ns = hit->time_ns;
    }
    *span = (Span){ span->count + 1, MIN(span->first_ns, hit->time_ns),
                    MAX(span->last_ns, hit->time_ns) };
}

static bool
collect_offset(const Hit *hit, void *data, GError **)
{
    const Reading *reading = data;
    if (hit->in_kernel || !g_hash_table_contains(reading->tasks, hit->task))
        return true;

    /* A backend may have loaded a module before the recording began. */
    if (reading->has_live_maps && !hit->task->has_live_maps &&
        !task_find_mapping(hit->task, hit->address)) {
        g_autofree char *maps = live_maps_read(hit->task->pid);
        live_maps_add(hit->task, maps);
    }
    const Mapping *mapping = task_find_mapping(hit->task, hit->address);
    if (mapping == NULL)
        return true;
    if (!g_hash_table_contains(reading->offsets, mapping->path))
        g_hash_table_insert(reading->offsets, (void *) mapping->path, g_hash_table_new(NULL, NULL));
    g_hash_table_add(g_hash_table_lookup(reading->offsets, mapping->path),
                     GSIZE_TO_POINTER(hit->address - mapping->start + mapping->offset));
    return true;
}

static bool
take_hit(const Hit *hit, void *data, GError **error)
{
    Reading *reading = data;
    if (!g_hash_table_contains(reading->tasks, hit->task))
        return true;
    reading->result->n_samples++;
    reading->result->cpu_s += hit->cpu_s;
    const Location *callee = NULL, *caller = NULL;
    if (!hit->in_kernel && !find_location(reading, hit->task, hit->address, &callee, error))
        return false;
    if (callee == NULL || !callee->on_lock)
        return true;

    /* The link register is just past the call, which may be its function's last instruction. */
    Location location = *callee;
    if (callee->is_helper && hit->caller &&
        !find_location(reading, hit->task, hit->caller - 1, &caller, error))
        return false;
    if (caller) {
        location.site = caller->site;
        location.waits = caller->waits;
        location.kind = callee->kind == LOCK_SPINLOCK ? LOCK_SPINLOCK : caller->kind;
    }
    count_on_lock(reading, hit, location);
    return true;
}

static int
by_number(const void *a, const void *b)
{
    return (*(const guint64 *) a > *(const guint64 *) b) -
           (*(const guint64 *) a < *(const guint64 *) b);
}

/* The most spans that overlap.  Their ends are sorted as times, with the lowest bit set on a last
 * one. */
static int
count_rivals(GHashTable *spans)
{
    g_autoptr(GList) all = g_hash_table_get_values(spans);
    g_autoptr(GArray) ends = g_array_new(false, false, sizeof(guint64));
    guint64 busiest = 0;
    for (const GList *item = all; item; item = item->next)
        busiest = MAX(busiest, ((Span *) item->data)->count);
    for (const GList *item = all; item; item = item->next) {
        const Span *span = item->data;
        if ((double) span->count >= RIVAL_SHARE * (double) busiest)
            g_array_append_vals(ends, ((guint64[]){ span->first_ns & ~1ULL, span->last_ns | 1 }),
                                2);
    }
    g_array_sort(ends, by_number);
    int max = 0;
    for (guint i = 0, open = 0; i < ends->len; i++) {
        open = g_array_index(ends, guint64, i) & 1 ? open - 1 : open + 1;
        max = MAX(max, (int) open);
    }
    return max;
}

static int
by_samples(const void *a, const void *b)
{
    const LockSite *left = *(LockSite *const *) a, *right = *(LockSite *const *) b;
    return left->n_samples != right->n_samples ? by_number(&right->n_samples, &left->n_samples)
                                               : strcmp(left->function, right->function);
}

static bool
read_hits(Reading *reading, Recording *recording, GError **error)
{
    Attribution *result = reading->result;
    g_autoptr(GList) tasks = g_hash_table_get_keys(reading->tasks);
    const Mapping *program = binary_of_server(tasks->data);
    result->program = program->path;
    Binary *server = recording_each_hit(recording, collect_offset, reading, error)
                         ? open_binary(reading, program, error)
                         : NULL;
    if (server == NULL || !recording_each_hit(recording, take_hit, reading, error))
        return false;
    result->instruction_counts = g_steal_pointer(&server->instruction_counts);
    result->n_rivals = count_rivals(reading->spans);
    g_ptr_array_sort(result->sites, by_samples);
    guint n_hit = 0;
    while (n_hit < result->sites->len && ((LockSite *) result->sites->pdata[n_hit])->n_samples)
        n_hit++;
    g_ptr_array_set_size(result->sites, (int) n_hit);
    return true;
}

Attribution *
attribution_new(Recording *recording, const Target *target, GError **error)
{
    guint n_servers;
    g_autoptr(GHashTable) tasks = binary_choose_server(recording, target, &n_servers);
    if (tasks == NULL)
        return fail_null(error, "the recording %s no process of %s server",
                         recording->is_cut ? "is cut short, and has" : "has",
                         target ? "that" : "a PostgreSQL");
    g_autoptr(Attribution) result = g_new0(Attribution, 1);
    result->sites = g_ptr_array_new_with_free_func(g_free);
    if (target == NULL && n_servers > 1)
        strv_addf(&result->notes, "the recording has %u servers, and this is the busiest",
                  n_servers);
    g_autoptr(GHashTable) binaries = g_hash_table_new_full(NULL, NULL, NULL, binary_free);
    g_autoptr(GHashTable) sites = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GHashTable) spans = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    g_autoptr(GHashTable) offsets =
        g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify) g_hash_table_unref);
    const Task *postmaster =
        target ? g_hash_table_lookup(recording->tasks, GINT_TO_POINTER(target->pid)) : NULL;
    Reading reading = { result,  recording, target,
                        tasks,   binaries,  sites,
                        offsets, spans,     postmaster && postmaster->has_live_maps };
    return read_hits(&reading, recording, error) ? g_steal_pointer(&result) : NULL;
}

void
attribution_free(Attribution *attribution)
{
    g_ptr_array_unref(attribution->sites);
    g_clear_pointer(&attribution->instruction_counts, instruction_counts_free);
    g_strfreev(attribution->notes);
    g_free(attribution);
}
