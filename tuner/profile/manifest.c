#include "tuner/profile/manifest.h"

static char *
digest_of(const char *text)
{
    return g_compute_checksum_for_string(G_CHECKSUM_SHA256, text, -1);
}

static const json_t *
entry_of(const Profile *profile, const char *name)
{
    return profile->format == 1 ? NULL : json_object_get(json_at(profile->json, "files"), name);
}

void
manifest_clear(const Profile *profile)
{
    json_object_set_new(profile->json, "files", json_object());
}

void
manifest_add(const Profile *profile, const char *name, const char *text)
{
    g_autofree char *digest = digest_of(text);
    json_object_set_new(json_at(profile->json, "files"), name, json_pack("{ss}", "sha256", digest));
}

bool
manifest_lists(const Profile *profile, const char *name)
{
    return entry_of(profile, name) != NULL;
}

bool
manifest_matches(const Profile *profile, const char *name, const char *text)
{
    g_autofree char *digest = digest_of(text);
    return g_str_equal(digest, json_text_at(entry_of(profile, name), "sha256"));
}

char *
kept_name(const char *path, int number)
{
    return g_strdup_printf("%s.kept-%d", path, number);
}

bool
is_kept_name(const char *name)
{
    return g_regex_match_simple("\\.kept-[0-9]+$", name, G_REGEX_RAW, 0);
}
