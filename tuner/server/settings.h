/*
 * settings.h - the user's server settings, and which of them must not take effect.
 *
 * A production postgresql.conf names production's directories, sockets, archive and
 * primary.  A throwaway cluster must reach none of them.
 */
#pragma once

#include "tuner/server/problems.h"

#define SETTING_NAME_PATTERN "[A-Za-z_][\\w.$]*+"

/* As the value of an override, it removes the user's setting. */
#define SETTING_DEFAULT "DEFAULT"

/* The location of a setting that differs between servers, and that --set cannot change. */
#define SETTING_VARIED "--vary"

typedef struct {
    char *name;                  /* in lower case */
    char *value;                 /* as it stands between quotes in a configuration file */
    char *location;              /* where the user set it, for errors */
    const char *override_reason; /* NULL if it takes effect */
} Setting;

/* Setting, each name once. */
typedef GPtrArray Settings;

Settings *settings_new(void);

void settings_set(Settings *settings, const char *name, const char *value, const char *location);
void settings_remove(Settings *settings, const char *name);

/* Takes over those whose value is new.  `location` may be NULL, to keep each one's own. */
void settings_merge(Settings *settings, const Settings *more, const char *location);

/* The same for those of --set and --vary, which may be NULL, and may have SETTING_DEFAULT. */
void settings_override(Settings *settings, const Settings *overrides);
bool setting_is_default(const Setting *setting);

/* Converts a value from a command line, bare or in single quotes, to Setting.value. */
char *setting_escape_value(const char *text);

/* `cure_value` is the value for --set that removes the problem. */
void setting_add_problem(const Setting *setting, Problems *problems, const char *description,
                         const char *cure_value, bool needs_extension);

/* NULL unless the user's value takes effect. */
Setting *settings_find(const Settings *settings, const char *name);

/* A configuration file of those that take effect. */
char *settings_format(const Settings *settings);

/* The one that a server's complaint is about, or NULL. */
const Setting *settings_blame(const Settings *settings, const char *complaint);
