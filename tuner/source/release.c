#include "tuner/source/release.h"

constexpr int NEWEST_MAJOR = 19;

/* The releases of February 2025, which either compile as C23 or ask for C17 themselves. */
static const guint64 first_minor_with_c23[] = {
    [13] = 19, [14] = 16, [15] = 11, [16] = 7, [17] = 3
};

const char *
release_get_standard_flag(const char *release, char *const *cflags)
{
    if (release == NULL || strv_find_prefix(cflags, "-std="))
        return NULL;
    char *rest;
    guint64 major = g_ascii_strtoull(release, &rest, 10);
    guint64 minor = *rest == '.' ? g_ascii_strtoull(rest + 1, NULL, 10) : 0;
    return major < G_N_ELEMENTS(first_minor_with_c23) && minor < first_minor_with_c23[major]
               ? "-std=gnu17"
               : NULL;
}

int
release_get_major(const char *release)
{
    return release ? (int) MIN(g_ascii_strtoull(release, NULL, 10), G_MAXINT) : 0;
}

void
release_add_note(const char *release, char ***notes)
{
    if (release_get_major(release) > NEWEST_MAJOR)
        strv_addf(notes,
                  "PostgreSQL %s is newer than the releases that this pg_spintune supports (13 to "
                  "%d). Its locks may work differently, so trust only what a real server shows.",
                  release, NEWEST_MAJOR);
}
