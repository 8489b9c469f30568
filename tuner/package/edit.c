#include "tuner/package/edit.h"

#include "tuner/render/template.h"

bool
package_values_init(PackageValues *values, const PackageOptions *options, char ***notes,
                    GError **error)
{
    const Profile *profile = options->profile;
    *values = (PackageValues){
        .id = profile->id,
        .tool = options->tool && shell_word_is_plain(options->tool) ? options->tool : "pg_spintune",
        .arch = profile->arch,
        .pgo = options->pgo,
        .bolt = options->bolt,
        .has_script = options->bolt || options->workload || options->training,
        .picked = profile->verdict == VERDICT_PICKED,
        .required = profile->required,
        .suffix = g_strdup_printf("spin%d.%s", options->revision, profile->id),
    };
    return package_select_flags(profile->cflags, &values->cflags, notes, error);
}

void
package_values_clear(PackageValues *values)
{
    g_strfreev(values->cflags);
    g_free(values->suffix);
    g_free(values->package);
}

char *
package_render(const char *name, const PackageValues *values, json_t *more, GError **error)
{
    g_autoptr(json_t) data = json_pack(
        "{so ss ss so so sb sb so so so}", "id", json_text(values->id), "arch",
        arch_names[values->arch], "debian_arch", values->arch == ARCH_AARCH64 ? "arm64" : "amd64",
        "cflags", json_strv(values->cflags), "required", json_strv(values->required), "pgo",
        values->pgo, "picked", values->picked, "tool", json_text(values->tool), "suffix",
        json_text(values->suffix), "package", json_text(values->package));
    json_object_set_new(data, "bolt", json_boolean(values->bolt));
    json_object_set_new(data, "has_script", json_boolean(values->has_script));
    json_object_set_new(data, "patch_number", json_string(PACKAGE_PATCH_NUMBER));
    if (more)
        json_absorb(data, more);
    g_autofree char *guard =
        template_render_code("tuner/package/templates/guard.sh.in", data, error);
    if (guard == NULL)
        return NULL;
    json_object_set_new(data, "guard", json_text(g_strchomp(guard)));
    g_autofree char *path = g_strdup_printf("tuner/package/templates/%s.in", name);
    return template_render_code(path, data, error);
}
