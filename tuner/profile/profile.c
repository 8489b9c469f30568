#include "tuner/profile/profile.h"

#include <string.h>

#include "probes/compiler/needs.h"
#include "tuner/profile/format.h"

/* Several times what the longest -march needs; each one becomes a test in a package's guard. */
constexpr int MAX_REQUIRED_FEATURES = 256;

const char *const evidence_names[] = { "none", "kernels", "server", NULL };

static char *
compute_id(const Profile *profile)
{
    g_autoptr(json_t) recipe = format_get(profile->format)->describe_recipe(profile);
    strv_foreach (key, STRV("arch", "atomics", "cflags", "added_flags", "required_features"))
        json_object_set(recipe, *key, json_at(profile->json, *key));
    return format_digest(recipe);
}

static bool
render_header(Profile *profile, GError **error)
{
    profile->header =
        format_render_header(format_get(profile->format), &profile->configuration, profile->arch,
                             profile->id, profile->verdict == VERDICT_PICKED, error);
    return profile->header != NULL;
}

static bool
is_feature_name(const char *name)
{
    return *name && !name[strspn(name, G_CSET_a_2_z G_CSET_DIGITS "_")];
}

/* A cpuinfo file may list any word as a feature, so only the type is checked. */
static bool
read_names(const json_t *json, const char *path, char ***names)
{
    *names = json_strv_at(json, path);
    return json_is_array(json_at(json, path)) && !strv_contains(*names, "");
}

/* No build needs these, so a profile in which they are damaged can still be applied. */
static void
read_measured_host(Profile *profile)
{
    profile->winner = json_text_at(profile->json, "winner");
    profile->baseline_lock = json_text_at(profile->json, "baseline.lock");
    profile->compiler_id = json_text_at(profile->json, "compiler.id");
    profile->compiler_version = json_text_at(profile->json, "compiler.version");
    profile->core = json_text_at(profile->json, "cpu.core");
    profile->instance = json_text_at(profile->json, "cpu.instance");
    profile->usable_cpus =
        (int) CLAMP(json_number_at(profile->json, "cpu.usable_cpus"), 0, CPU_MAX_PROCESSORS);
    profile->is_portable = json_is_true(json_at(profile->json, "portable"));
    profile->speedup = MAX(json_number_at(profile->json, "speedup.estimate"), 0);
    profile->cpu_known = read_names(profile->json, "cpu.features", &profile->cpu_features);
    profile->cpu_known &=
        read_names(profile->json, "cpu.misreported_features", &profile->cpu_misreported);
}

static void
take_findings(Profile *profile, const json_t *description)
{
    int verdict = name_index(verdict_names, json_text_at(description, "verdict"));
    int evidence = name_index(evidence_names, json_text_at(description, "evidence"));
    g_assert(verdict >= 0);
    profile->verdict = (Verdict) verdict;
    profile->evidence = evidence < 0 ? EVIDENCE_KERNELS : (Evidence) evidence;
    if (verdict_is_untimed(profile->verdict))
        profile->evidence = EVIDENCE_NONE;
}

Profile *
profile_new(const Recipe *recipe, json_t *description)
{
    Profile *profile = g_new0(Profile, 1);
    profile->format = format_choose_number(recipe->configuration);
    profile->configuration = *recipe->configuration;
    profile->arch = recipe->arch;
    profile->atomics = recipe->atomics;
    profile->cflags = strv_concat(recipe->cflags, NULL);
    profile->added_flags = strv_concat(recipe->added_flags, NULL);
    profile->required = strv_concat(recipe->required_by_flags, NULL);
    if (profile->configuration.has_lock)
        set_add(&profile->required, profile->configuration.lock.delay->needs);
    take_findings(profile, description);

    /* The two digests are filled in below; the nulls hold their places near the top. */
    profile->json = json_pack("{si sn ss ss ss}", "format", profile->format, "id", "written_by",
                              "pg_spintune " PG_SPINTUNE_VERSION, "arch", arch_names[profile->arch],
                              "atomics", atomics_names[profile->atomics]);
    json_absorb(profile->json, format_configuration_to_json(&profile->configuration));
    json_absorb(profile->json,
                json_pack("{so so so ss sn}", "cflags", json_joined(profile->cflags), "added_flags",
                          json_joined(profile->added_flags), "required_features",
                          json_strv(profile->required), "evidence",
                          evidence_names[profile->evidence], "findings_digest"));
    json_object_update_missing(profile->json, description);
    read_measured_host(profile);
    profile->id = compute_id(profile);
    g_autofree char *digest = format2_findings_digest(profile);
    json_absorb(profile->json, json_pack("{ss ss}", "id", profile->id, "findings_digest", digest));

    /* Only a mistake in the embedded template can fail here. */
    g_autoptr(GError) error = NULL;
    if (!render_header(profile, &error))
        g_error("%s", error->message);
    return profile;
}

static bool
read_format(Profile *profile, GError **error)
{
    json_int_t format = json_integer_value(json_at(profile->json, "format"));
    if (format > PROFILE_FORMAT)
        return fail(error,
                    "it has format %" JSON_INTEGER_FORMAT ", and this release reads up to format "
                    "%d" HINT "Use a newer pg_spintune.",
                    format, PROFILE_FORMAT);
    if (format < 1)
        return fail(error, "its \"format\" is missing, or is no whole number");
    profile->format = (int) format;
    return true;
}

static bool
read_flags(const json_t *json, const char *key, char ***strv, GError **error)
{
    g_autoptr(GError) cause = NULL;
    if (!json_is_string(json_at(json, key)))
        return fail(error, "\"%s\" is not a string", key);
    if (!strv_parse_shell(json_text_at(json, key), key, strv, &cause))
        return fail(error, "%s", cause->message);
    return true;
}

static bool
read_required(Profile *profile, GError **error)
{
    const json_t *list = json_at(profile->json, "required_features");
    if (!json_is_array(list) || json_array_size(list) > MAX_REQUIRED_FEATURES)
        return fail(error, "\"required_features\" is not a list of up to %d names",
                    MAX_REQUIRED_FEATURES);
    profile->required = json_strv_at(profile->json, "required_features");
    strv_foreach (name, profile->required)
        if (!is_feature_name(*name))
            return fail(error, "\"%.40s\" is not the name of a feature", *name);
    if (profile->configuration.has_lock &&
        !set_has_all(profile->required, profile->configuration.lock.delay->needs))
        return fail(error, "its delay needs a feature that \"required_features\" leaves out");

    /* The release that wrote the list may not have known every feature that the flags name. */
    g_auto(Needs) needs = needs_compute(profile->arch, profile->cflags, &(CompilerTarget){});
    strv_foreach (name, needs.required)
        if (!strv_contains(profile->required, *name))
            set_add(&profile->required, *name);
    return true;
}

/* Merging works on these as sets, in quadratic time. */
static bool
check_feature_counts(const json_t *json, GError **error)
{
    strv_foreach (path, STRV("cpu.features", "cpu.misreported_features"))
        if (json_array_size(json_at(json, *path)) > CPU_MAX_FEATURES)
            return fail(error, "\"%s\" has more than %d names", *path, CPU_MAX_FEATURES);
    return true;
}

static bool
read_choice(const json_t *json, const char *key, const char *const *names, int *index,
            GError **error)
{
    *index = name_index(names, json_text_at(json, key));
    return *index >= 0 || fail(error, "\"%s\" is missing or not known", key);
}

static bool
read_configuration(Profile *profile, GError **error)
{
    const Format *format = format_get(profile->format);
    Configuration *configuration = &profile->configuration;
    const json_t *lock = json_at(profile->json, "lock");
    configuration->has_lock = json_is_object(lock);
    if ((configuration->has_lock &&
         !format->read_lock(lock, profile->arch, &configuration->lock, error)) ||
        (format->read_parameters &&
         !format->read_parameters(json_at(profile->json, "parameters"), configuration, error)))
        return false;
    bool matches_verdict =
        profile->verdict == VERDICT_PICKED ||
        (profile->verdict == VERDICT_TUNED) != configuration_is_stock(configuration);
    return (matches_verdict && (configuration->has_lock || json_is_null(lock))) ||
           fail(error, "\"lock\"%s does not agree with the verdict",
                format->read_parameters ? " or \"parameters\"" : "");
}

static bool
read_recipe(Profile *profile, GError **error)
{
    const json_t *json = profile->json;
    int arch, atomics, verdict;
    if (!read_choice(json, "arch", arch_names, &arch, error) ||
        !read_choice(json, "atomics", atomics_names, &atomics, error) ||
        !read_choice(json, "verdict", verdict_names, &verdict, error))
        return false;
    profile->arch = (Arch) arch;
    profile->atomics = (Atomics) atomics;
    profile->verdict = (Verdict) verdict;

    if (!read_configuration(profile, error) ||
        !read_flags(json, "cflags", &profile->cflags, error) ||
        !read_flags(json, "added_flags", &profile->added_flags, error))
        return false;
    strv_foreach (flag, profile->added_flags)
        if (!shell_word_is_plain(*flag) || !strv_contains(profile->cflags, *flag) ||
            !(g_str_has_prefix(*flag, "-m") || g_str_equal(*flag, "-ffp-contract=off")))
            return fail(error, "\"%.60s\" is not a flag that pg_spintune adds", *flag);
    return read_required(profile, error);
}

Profile *
profile_from_json(const json_t *json, GError **error)
{
    g_autoptr(Profile) profile = g_new0(Profile, 1);
    profile->json = json_incref((json_t *) json);
    if (!read_format(profile, error) || !read_recipe(profile, error) ||
        !check_feature_counts(json, error))
        return NULL;

    profile->id = compute_id(profile);
    if (!g_str_equal(profile->id, json_text_at(json, "id")))
        return fail_null(error, "it was changed after it was written" DETAIL
                                "Its lock, flags and features no longer match its id." HINT
                                "Restore it, or run tune again with the options that you want.");
    read_measured_host(profile);
    if (!format_get(profile->format)->read_findings(profile, error) ||
        !render_header(profile, error))
        return NULL;
    return g_steal_pointer(&profile);
}

Profile *
profile_parse(const char *text, GError **error)
{
    /* JSON shows where it ends, and starts on the first line that opens an object. */
    const char *start = text;
    int skipped_lines = 0;
    for (const char *end; start[strspn(start, " \t")] != '{' && (end = strchr(start, '\n'));) {
        start = end + 1;
        skipped_lines++;
    }
    if (start[strspn(start, " \t")] != '{')
        return fail_null(error, "it is not JSON" DETAIL "No line starts with \"{\".");

    json_error_t cause;
    g_autoptr(json_t) json =
        json_loads(start, JSON_REJECT_DUPLICATES | JSON_DISABLE_EOF_CHECK, &cause);
    if (json == NULL)
        return fail_null(error, "it is not JSON" DETAIL "Line %d: %s.", skipped_lines + cause.line,
                         cause.text);
    if (strstr(start + cause.position, "\"format\""))
        return fail_null(error, "it holds more than one profile");
    return profile_from_json(json, error);
}

char **
profile_missing(const Profile *profile, const Cpu *cpu)
{
    if (cpu->arch != profile->arch)
        return strv_concat(STRV((char *) arch_names[profile->arch]), NULL);

    /* The outline helpers believe the kernel, and would run LSE on a core that lacks it. */
    g_auto(GStrv) needed = strv_concat(profile->required, NULL);
    if (profile->atomics == ATOMICS_OUTLINE && strv_contains(cpu->misreported, "atomics"))
        set_add(&needed, "atomics");
    return set_subtract(needed, cpu->features);
}

char *
profile_header(const Profile *profile)
{
    return g_strdup(profile->header);
}

char *
profile_cflags_line(const Profile *profile)
{
    g_autofree char *line = strv_quote_shell(profile->cflags);
    return g_strconcat(line, "\n", NULL);
}

void
profile_free(Profile *profile)
{
    json_decref(profile->json);
    g_strfreev(profile->cflags);
    g_strfreev(profile->added_flags);
    g_strfreev(profile->required);
    g_free(profile->id);
    g_free(profile->header);
    g_strfreev(profile->cpu_features);
    g_strfreev(profile->cpu_misreported);
    g_free(profile);
}
