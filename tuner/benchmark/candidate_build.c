#include "tuner/benchmark/candidate_build.h"

#include "probes/code/elf_file.h"
#include "probes/os/files.h"
#include "probes/os/process.h"
#include "tuner/profile/format.h"
#include "tuner/render/template.h"

/* A lock compiles in a tenth of a second.  These only catch a compiler that hangs. */
constexpr int BUILD_TIMEOUT_S = 30;
constexpr int BUILD_TIMEOUT_EACH_S = 3;

bool
candidate_build_write_header(const char *directory, guint slot, const Configuration *configuration,
                             Arch arch, GError **error)
{
    g_autofree char *header = format_render_candidate_header(configuration, arch, error);
    g_autofree char *name = g_strdup_printf("c%u/storage/pg_config_spin.h", slot);
    return header && file_write(directory, name, header, error);
}

bool
candidate_build_append(GArray *slots, const CandidateBuild *builds, guint count,
                       const char *directory, Arch arch, GError **error)
{
    for (guint i = 0; i < count; i++) {
        if (!candidate_build_write_header(directory, slots->len, &builds[i].configuration, arch,
                                          error))
            return false;
        g_array_append_vals(slots, &builds[i], 1);
    }
    return true;
}

/* Relocations are not applied in an object, so equal code is equal bytes whatever the names. */
char *
candidate_build_digest(const char *directory, guint slot, char *const *units,
                       const Configuration *configuration, GError **error)
{
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
    g_autofree char *parameter_values = configuration_format_parameters(configuration);
    g_checksum_update(checksum, (const guchar *) parameter_values, -1);
    strv_foreach (unit, units) {
        g_autofree char *path = g_strdup_printf("%s/c%u/%s.o", directory, slot, *unit);
        g_autoptr(Elf) object = elf_open(path, error);
        if (object == NULL)
            return NULL;
        elf_digest_code(object, checksum);
    }
    return g_strdup(g_checksum_get_string(checksum));
}

json_t *
candidate_build_ninja_strv(char *const *strv)
{
    g_autofree char *escaped = strv_quote_make(strv);
    return json_text(escaped);
}

bool
candidate_build_write_template(const char *directory, const char *name, const char *template,
                               const json_t *data, GError **error)
{
    g_autofree char *text = template_render_code(template, data, error);
    return text && file_write(directory, name, text, error);
}

bool
candidate_build_run(const char *directory, int jobs, guint n_locks, GError **error)
{
    g_autofree char *option = g_strdup_printf("-j%d", jobs);
    ProcessSpec ninja = { .argv = STRV("ninja", option),
                          .directory = directory,
                          .timeout_s = BUILD_TIMEOUT_S + BUILD_TIMEOUT_EACH_S * n_locks };
    return process_run(&ninja, error);
}
