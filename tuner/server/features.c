#include "tuner/server/features.h"

const Feature build_features[] = {
    { "ICU", "-Dicu=enabled", "--with-icu", "libicu-dev",
      .sql_pattern =
          "provider\\s*=?\\s*'?icu\\b|-x-icu\"|\\bCOLLATE\\s+(pg_catalog\\.)?\"?unicode\\b" },
    { "lz4", "-Dlz4=enabled", "--with-lz4", "liblz4-dev", 14,
      .sql_pattern = "compression(\\s*=|\\s+TO)?\\s*['\"]?lz4\\b",
      .setting_pattern = "default_toast_compression=lz4" },
    { "lz4", "-Dlz4=enabled", "--with-lz4", "liblz4-dev", 15,
      .setting_pattern = "wal_compression=lz4" },
    { "zstd", "-Dzstd=enabled", "--with-zstd", "libzstd-dev", 15,
      .sql_pattern = "wal_compression(\\s*=|\\s+TO)\\s*['\"]?zstd\\b",
      .setting_pattern = "wal_compression=zstd" },
    { "liburing", "-Dliburing=enabled", "--with-liburing", "liburing-dev", 18,
      .setting_pattern = "io_method=io_uring" },
    { "libxml", "-Dlibxml=enabled", "--with-libxml", "libxml2-dev", .extensions = "xml2",
      .sql_pattern =
          "::xml\\b|\\w\"?\\s+xml\\s*([,)]|NOT NULL|DEFAULT|$)|"
          "\\b(xpath\\w*|xml(agg|element|exists|forest|parse|table)|\\w+_to_xml)\\s*\\(" },
    { "libxslt", "-Dlibxslt=enabled", "--with-libxslt", "libxslt1-dev", .extensions = "xml2" },
    { "OpenSSL", "-Dssl=openssl", "--with-openssl", "libssl-dev",
      .extensions = "pgcrypto sslinfo" },
    { "zlib", "-Dzlib=enabled", "--with-zlib", "zlib1g-dev", .extensions = "pgcrypto" },
    { "UUID", "-Duuid=e2fs", "--with-uuid=e2fs", "uuid-dev", .extensions = "uuid-ossp" },
    { "Perl", "-Dplperl=enabled", "--with-perl", "libperl-dev", .extensions = "plperl plperlu" },
    { "Python", "-Dplpython=enabled", "--with-python", "python3-dev", .extensions = "plpython3u" },
    { "Tcl", "-Dpltcl=enabled", "--with-tcl", "tcl-dev", .extensions = "pltcl pltclu" },
    {},
};

constexpr GRegexCompileFlags PATTERN_FLAGS = G_REGEX_RAW | G_REGEX_CASELESS;

FeatureSet
features_find_in_sql(const char *line)
{
    /* A schema may have a million lines, so each pattern is compiled once. */
    static GRegex *regexes[G_N_ELEMENTS(build_features)];
    FeatureSet found = 0;
    for (int i = 0; build_features[i].name; i++) {
        const char *pattern = build_features[i].sql_pattern;
        if (pattern && regexes[i] == NULL)
            regexes[i] = g_regex_new(pattern, PATTERN_FLAGS | G_REGEX_OPTIMIZE, 0, NULL);
        if (pattern && g_regex_match(regexes[i], line, 0, NULL))
            found |= 1U << i;
    }
    return found;
}

FeatureSet
features_find_for_extension(const char *name)
{
    FeatureSet found = 0;
    for (int i = 0; build_features[i].name; i++) {
        g_auto(GStrv) extensions = strv_split(build_features[i].extensions);
        found |= (FeatureSet) strv_contains(extensions, name) << i;
    }
    return found;
}

const Feature *
features_find_for_setting(const Setting *setting)
{
    g_autofree char *assignment = g_strconcat(setting->name, "=", setting->value, NULL);
    for (const Feature *feature = build_features; feature->name; feature++)
        if (feature->setting_pattern && g_regex_match_simple(feature->setting_pattern, assignment,
                                                             PATTERN_FLAGS | G_REGEX_ANCHORED, 0))
            return feature;
    return NULL;
}

char **
features_list_arguments(FeatureSet features, int major, bool for_meson)
{
    char **arguments = NULL;
    for (int i = 0; build_features[i].name; i++) {
        const Feature *feature = &build_features[i];
        if (features >> i & 1 && (major == 0 || major >= feature->first_major))
            set_add(&arguments, for_meson ? feature->meson_argument : feature->configure_argument);
    }
    return arguments;
}

bool
features_explain_failure(FeatureSet features, GError **error)
{
    g_auto(GStrv) names = NULL, packages = NULL;
    for (int i = 0; build_features[i].name; i++) {
        if (features >> i & 1) {
            set_add(&names, build_features[i].name);
            set_add(&packages, build_features[i].debian_package);
        }
    }
    g_autofree char *name_list = strv_join(", ", names), *package_list = strv_join(" ", packages);
    return names && error_append(error,
                                 HINT "Your setup and settings need a server with %s. On Debian, "
                                      "that needs the packages %s.",
                                 name_list, package_list);
}
