#include "tuner/build/training.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "probes/os/files.h"
#include "probes/os/paths.h"
#include "tuner/build/counts.h"
#include "tuner/build/prefix.h"
#include "tuner/profile/manifest.h"

constexpr int TRAINING_FORMAT = 1;
constexpr int FILES_TIMEOUT_S = 600;

/* Of every file that a build reads.  A compiler only warns of counts that are damaged. */
static char *
digest_counts(const char *directory, GError **error)
{
    ProcessSpec spec = { .argv =
                             STRV("sh", "-c",
                                  ("find counts " TRAINING_LAYOUT
                                   " -type f -print0 2>/dev/null | sort -z | xargs -0r sha256sum")),
                         .directory = directory,
                         .timeout_s = FILES_TIMEOUT_S };
    g_autofree char *list = process_capture(&spec, error);
    return list ? g_compute_checksum_for_string(G_CHECKSUM_SHA256, list, -1) : NULL;
}

Training *
training_open(const char *directory, GError **error)
{
    g_autoptr(Training) training = g_new0(Training, 1);
    training->directory = path_make_absolute(directory);
    training->has_layout = file_exists(directory, TRAINING_LAYOUT);
    g_autofree char *path = g_build_filename(directory, TRAINING_JSON, NULL);
    g_autofree char *text = file_read_text(path, MEGABYTE, error);
    if (text == NULL) {
        error_append(error,
                     HINT "Give a directory that \"pg_spintune build --save-training\" wrote.");
        return NULL;
    }
    json_error_t cause;
    if (!(training->json = json_loads(text, 0, &cause)))
        return fail_null(error, "line %d of \"%s\" is not JSON: %s", cause.line, path, cause.text);
    if (json_number_at(training->json, "training_format") != TRAINING_FORMAT)
        return fail_null(
            error, "\"%s\" is not a training that this release of pg_spintune can read", path);
    g_autofree char *digest = digest_counts(training->directory, error);
    if (digest && !g_str_equal(digest, json_text_at(training->json, "counts_digest")))
        return fail_null(
            error,
            "the counts in \"%s\" are not those that were saved" DETAIL
            "A file is missing or was changed, perhaps by a copy that converts line ends.",
            directory);
    return digest ? g_steal_pointer(&training) : NULL;
}

bool
training_check_fit(const Training *training, const TrainingOrigin *origin, GError **error)
{
    const Compiler *compiler = origin->compiler;
    const char *id = json_text_at(training->json, "compiler.id"),
               *arch = json_text_at(training->json, "arch");
    const char *version = json_text_at(training->json, "compiler.version");
    const char *release = json_text_at(training->json, "source.release");
    if (compiler &&
        !(g_str_equal(id, compiler->id) && g_str_equal(arch, arch_names[compiler->arch]) &&
          versions_agree(version, compiler->version, counting_of(compiler)->version_parts)))
        return fail(error,
                    "the training is from %.20s %.20s for %.20s, and this is %s %s for %s" DETAIL
                    "A compiler can use only the counts of its own release." HINT
                    "Give that --cc, or train again.",
                    id, version, arch, compiler->id, compiler->version, arch_names[compiler->arch]);
    return origin->release == NULL || *release == '\0' ||
           versions_agree(release, origin->release, 1) ||
           fail(error,
                "the training is of PostgreSQL %.20s, and the source is %s" HINT
                "Train again for each major version.",
                release, origin->release);
}

bool
training_check_destination(const char *directory, GError **error)
{
    g_autoptr(GDir) listing = g_dir_open(directory, 0, NULL);
    if (g_file_test(directory, G_FILE_TEST_EXISTS) && !file_exists(directory, TRAINING_JSON) &&
        (listing == NULL || g_dir_read_name(listing)))
        return fail(error, "\"%s\" exists, and is no earlier training" HINT "Name a new directory.",
                    directory);
    g_autofree char *absolute = path_make_absolute(directory),
                    *parent = g_path_get_dirname(absolute);
    g_autofree char *nearest = prefix_nearest_directory(parent), *here = g_get_current_dir();
    if (path_is_within(here, absolute))
        return fail(error, "\"%s\" is the current directory" HINT "Name a directory inside it.",
                    directory);
    g_autoptr(TempDirectory) trial = temp_directory_new(nearest, error);
    return trial != NULL;
}

static json_t *
describe_workload(const WorkloadChoice *choice)
{
    json_t *scripts = json_array();
    for (guint i = 0; i < choice->n_scripts; i++) {
        const Script *script = &choice->scripts[i];
        g_autofree char *name = g_path_get_basename(script->path);
        g_autofree char *digest =
            g_compute_checksum_for_string(G_CHECKSUM_SHA256, script->text, -1);
        json_array_append_new(
            scripts, json_pack("{so ss so}", "name", json_text(name), "sha256", digest, "weight",
                               script->weight < 0 ? json_null() : json_integer(script->weight)));
    }
    g_auto(GStrv) names = strv_concat(STRV("built-in"), choice->names);
    for (guint i = 0; i < choice->user_workload_count; i++)
        strv_add(&names, choice->user_workloads[i].name);
    g_autofree char *setup = choice->setup ? g_path_get_basename(choice->setup->name) : NULL;
    return json_pack("{so so so so}", "names", json_strv(names), "scripts", scripts, "setup",
                     json_text(setup), "protocol", json_text(choice->protocol));
}

static bool
write_json(const char *directory, const TrainingOrigin *origin, const WorkloadChoice *choice,
           GError **error)
{
    g_autofree char *digest = digest_counts(directory, error);
    if (digest == NULL)
        return false;
    g_autoptr(GDateTime) now = g_date_time_new_now_utc();
    g_autofree char *date = g_date_time_format(now, "%F");
    const Compiler *compiler = origin->compiler;
    g_autoptr(json_t) json =
        json_pack("{si ss ss ss s{ss ss} so s{so so} so ss}", "training_format", TRAINING_FORMAT,
                  "written_by", "pg_spintune " PG_SPINTUNE_VERSION, "date", date, "arch",
                  arch_names[compiler->arch], "compiler", "id", compiler->id, "version",
                  compiler->version, "cflags", json_joined(origin->cflags), "source", "release",
                  json_text(origin->release), "digest", json_text(origin->source_digest),
                  "workload", describe_workload(choice), "counts_digest", digest);
    g_autofree char *text = json_format(json);
    return file_write(directory, TRAINING_JSON, text, error);
}

bool
training_save(const char *counts, const TrainingOrigin *origin, const WorkloadChoice *choice,
              const char *directory, char **kept, GError **error)
{
    g_autofree char *target = path_make_absolute(directory), *parent = g_path_get_dirname(target);
    g_autoptr(TempDirectory) beside =
        file_make_directory(parent, error) ? temp_directory_new(parent, error) : NULL;
    if (beside == NULL)
        return false;
    g_autofree char *fresh = temp_directory_join(beside, "training");
    ProcessSpec copy = { .argv = STRV("cp", "-R", "--no-preserve=mode", (char *) counts, fresh),
                         .timeout_s = FILES_TIMEOUT_S };
    if (!process_run(&copy, error) || !write_json(fresh, origin, choice, error))
        return false;
    for (int number = 1; *kept == NULL && file_exists(target, TRAINING_JSON); number++) {
        g_autofree char *name = kept_name(target, number);
        if (g_file_test(name, G_FILE_TEST_EXISTS))
            continue;
        if (rename(target, name) != 0)
            break;
        *kept = g_steal_pointer(&name);
    }
    return rename(fresh, target) == 0 ||
           fail(error, "cannot write \"%s\": %s", directory, g_strerror(errno));
}

void
training_free(Training *training)
{
    g_free(training->directory);
    json_decref(training->json);
    g_free(training);
}
