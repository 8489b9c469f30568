/*
 * fuzz.c - libFuzzer's way into each parser that we wrote.  FUZZ_TARGET chooses one.
 *
 * Besides crashes, the editors are held to their promise: what they add comes out again.
 */
#include <stdint.h>
#include <string.h>

#include "probes/code/classify.h"
#include "probes/cpu/cgroup.h"
#include "probes/cpu/cpu_parse.h"
#include "probes/os/files.h"
#include "probes/os/prompts.h"
#include "probes/os/text.h"
#include "tuner/benchmark/launch.h"
#include "tuner/cli/lists.h"
#include "tuner/inspect/binaries.h"
#include "tuner/package/edit.h"
#include "tuner/report/explain.h"
#include "tuner/report/report.h"
#include "tuner/report/samples_file.h"
#include "tuner/search/lock_spec.h"
#include "tuner/search/plan.h"
#include "tuner/server/settings_file.h"
#include "tuner/source/hook.h"
#include "tuner/workload/load.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void
fuzz_cpuinfo(char *text)
{
    g_autoptr(Cpu) cpu = cpu_parse(text, NULL);
    g_assert(cpu == NULL || (cpu->core && cpu->processors->len > 0));
}

/* The input is several files, with "|" between. */
static void
fuzz_cgroup(char *text)
{
    const char *root = g_getenv("FUZZ_DIRECTORY");
    strv_foreach (name, STRV("proc/self/mountinfo", "proc/self/cgroup", "c/a/cpu.max",
                             "c/cpu.cfs_quota_us", "c/cpu.cfs_period_us")) {
        const char *part = strsep(&text, "|");
        if (part && strstr(part, "..")) /* stay inside the directory */
            return;
        g_assert(file_write(root, *name, part ? part : "", NULL));
    }
    g_assert(cgroup_quota_cpus(root) >= 0);
}

static void
fuzz_objdump(char *text)
{
    Symbol symbols[] = { { 0x10, 0x20, "a" }, { 0x100, 0x200, "b" } };
    g_autoptr(GArray) functions =
        g_array_append_vals(g_array_new(false, false, sizeof(Symbol)), symbols, 2);
    Elf elf = { .arch = *text & 1 ? ARCH_X86_64 : ARCH_AARCH64,
                .linked = !(*text & 2),
                .functions = functions };
    Classifier *classifier = classifier_new(&elf);
    for (char *line; (line = text_next_line(&text));)
        classifier_feed(line, classifier);
    g_hash_table_unref(classifier_finish(&classifier, 1));
    classifier_free(classifier);
}

static void
fuzz_kernel(char *text)
{
    Sample sample;
    guint retries;
    g_assert(launch_parse_reply(text, &sample, &retries) != REPLY_SLICE || sample.throughput >= 1);
    Transaction logged;
    g_assert(!load_parse_line(text, &logged) || logged.start_us <= logged.end_us);
}

static void
fuzz_lists(char *text)
{
    g_autoptr(GArray) counts = NULL;
    double number = 1;
    (void) list_parse_counts("--workers", text, PLAN_MAX_WORKERS, &counts, NULL);
    (void) number_parse("--budget", text, "s", 1, 10, &number, NULL);
    g_assert(number >= 1 && number <= 10 && (counts == NULL || counts->len > 0));

    LockSpec lock_spec, renamed;
    g_assert(!lock_spec_parse(text, ARCH_AARCH64, &lock_spec) ||
             lock_spec_parse(lock_spec_get_name(&lock_spec), ARCH_AARCH64, &renamed));

    g_auto(GStrv) strv = NULL, again = NULL;
    if (!strv_parse_shell(text, "--cflags", &strv, NULL))
        return;
    g_autofree char *quoted = strv_quote_shell(strv);
    g_assert(strlen(quoted) > 16384 || strv_parse_shell(quoted, "--cflags", &again, NULL));
    for (guint i = 0; again && i <= strv_count(strv); i++)
        g_assert(g_strcmp0(strv[i], again[i]) == 0);
}

static void
fuzz_prompts(char *text)
{
    g_assert(line_is_prompt(text) || !strstr(text, "$ "));
}

/* What we write for the server must read back as the same. */
static void
fuzz_settings(char *text)
{
    script_command_line(text, 3);
    if (strcasestr(text, "include")) /* stay inside the directory */
        return;
    const char *directory = g_getenv("FUZZ_DIRECTORY");
    g_autofree char *path = g_build_filename(directory, "conf", NULL);
    g_autoptr(GPtrArray) first = settings_new(), second = settings_new();
    if (!file_write(directory, "conf", text, NULL) || !settings_read(first, path, NULL, NULL, NULL))
        return;
    settings_blame(first, text);
    g_autofree char *written = settings_format(first);
    g_assert(file_write(directory, "conf", written, NULL) &&
             settings_read(second, path, NULL, NULL, NULL));
    g_autofree char *again = settings_format(second);
    g_assert(g_str_equal(written, again));
}

static void
fuzz_tree(char *text)
{
    g_autofree char *stock = hook_remove(text);
    for (int hook = 0; hook_get(hook).path && hook_check_removed(stock, NULL); hook++) {
        g_autofree char *hooked = hook_insert(stock, hook, NULL);
        g_autofree char *restored = hooked ? hook_remove(hooked) : NULL;
        g_assert(hooked == NULL || g_str_equal(restored, stock) || strstr(text, "spintune"));
    }
    g_free(hook_strip_includes(stock, "\""));
}

static void
edit_twice(PackageEditor *editor, const char *text)
{
    const PackageValues *values = &(PackageValues){ .id = "0123456789abcdef",
                                                    .tool = "pg_spintune",
                                                    .pgo = true,
                                                    .has_script = true,
                                                    .suffix = "spin1.0123456789abcdef",
                                                    .package = "postgresql-15" };
    g_autofree char *once = editor(text, values, NULL);
    g_autofree char *twice = once ? editor(once, values, NULL) : NULL;

    /* Text that imitates our own marks is beyond that promise. */
    g_assert(g_strcmp0(once, twice) == 0 || strstr(text, "spintune"));
}

static void
fuzz_packages(char *text)
{
    edit_twice(rpm_edit_spec, text);
    edit_twice(debian_edit_control, text);
    edit_twice(debian_edit_rules, text);
    edit_twice(debian_edit_changelog, text + strspn(text, " \t\r\n\v\f"));
}

static void
fuzz_samples(char *text)
{
    g_autoptr(GArray) samples = samples_parse(text, NULL);
    if (samples == NULL || !verdict_check_samples(samples, NULL))
        return;
    g_autoptr(Decision) decision = verdict_decide(samples, &(Rules){ 0.02, 0.1, 0.05, 2, 2 });
    g_autoptr(json_t) result = explain_decision(decision, &wording_of_samples);
    g_assert(json_is_string(json_at(result, "reason")));
}

static void
fuzz_profile(char *text)
{
    g_autoptr(Profile) profile = profile_parse(text, NULL);
    g_autofree char *page = profile ? report_html(profile->json) : NULL;
    g_assert(page == NULL || !strstr(page, "<script"));
}

static void
fuzz_elf(const uint8_t *data, size_t size)
{
    g_autoptr(GBytes) bytes = g_bytes_new(data, size);
    g_autoptr(Elf) elf = elf_parse(bytes, NULL);
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_MD5);
    if (elf == NULL)
        return;
    elf_digest_code(elf, checksum);
    g_bytes_unref(elf_build_id(elf));
    elf_function_before(elf, elf_code_address(elf, size / 2));
    g_free(elf_find_mark(elf, PROFILE_MARK, PROFILE_ID_DIGITS));
}

static bool
find_mapping(const Hit *hit, void *, GError **)
{
    const Mapping *mapping = task_find_mapping(hit->task, hit->address);
    return mapping == NULL || *mapping->path == '/';
}

static void
fuzz_recording(const uint8_t *data, size_t size)
{
    g_autofree char *path = g_build_filename(g_getenv("FUZZ_DIRECTORY"), "perf.data", NULL);
    FILE *file = fopen(path, "w");
    g_assert(file && fwrite(data, 1, size, file) == size && fclose(file) == 0);
    g_autoptr(Recording) recording = recording_open(path, NULL);
    guint n_servers = 0;
    g_autoptr(GHashTable) tasks =
        recording ? binary_choose_server(recording, NULL, &n_servers) : NULL;
    g_assert((tasks != NULL) == (n_servers > 0));
    g_assert(recording == NULL || recording_each_hit(recording, find_mapping, NULL, NULL));
}

int
LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const struct {
        const char *name;
        void (*run)(char *text);
    } targets[] = { { "cpuinfo", fuzz_cpuinfo },   { "cgroup", fuzz_cgroup },
                    { "objdump", fuzz_objdump },   { "kernel", fuzz_kernel },
                    { "lists", fuzz_lists },       { "tree", fuzz_tree },
                    { "packages", fuzz_packages }, { "samples", fuzz_samples },
                    { "profile", fuzz_profile },   { "prompts", fuzz_prompts },
                    { "settings", fuzz_settings } };
    g_autofree char *text = g_strndup(size ? (const char *) data : "", size);
    for (size_t i = 0; i < G_N_ELEMENTS(targets); i++) {
        if (g_strcmp0(g_getenv("FUZZ_TARGET"), targets[i].name) == 0) {
            targets[i].run(text);
            return 0;
        }
    }
    (g_strcmp0(g_getenv("FUZZ_TARGET"), "elf") == 0 ? fuzz_elf : fuzz_recording)(data, size);
    return 0;
}
