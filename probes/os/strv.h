/*
 * strv.h - short lists of strings: command lines, flags, CPU features.
 *
 * A list is a GStrv, and NULL is the empty list.
 */
#pragma once

#include "probes/os/error.h"

#define STRV(...) ((char *[]) { __VA_ARGS__, NULL })
#define strv_foreach(word, strv) for (char *const *word = (strv); word && *word; word++)

void strv_add(char ***strv, const char *word);
void strv_addf(char ***strv, const char *format, ...) G_GNUC_PRINTF(2, 3);
void strv_extend(char ***strv, char *const *more);
char **strv_concat(char *const *first, char *const *second);
guint strv_count(char *const *strv);
bool strv_contains(char *const *strv, const char *word);
void strv_sort(char **strv);
char *strv_join(const char *separator, char *const *strv);

/* Fails on a name that is not known, and lists those that are.  `kind` says what they name. */
[[nodiscard]] bool strv_check_known(const char *kind, char *const *names, char *const *known,
                                    GError **error);

/* The last word with this prefix, since the last flag is the one a compiler obeys. */
const char *strv_find_prefix(char *const *strv, const char *prefix);

/* Whether two versions begin with the same numbers, this many of them. */
bool versions_agree(const char *one, const char *other, int n_parts);

/* One lasting copy of each word, to compare as pointers.  GLib's own takes quadratic memory. */
const char *string_intern(const char *word);

/* Splits at spaces, tabs and line ends. */
char **strv_split(const char *text);

/* Splits as a shell would, expanding nothing; `what` names the text in errors. */
[[nodiscard]] bool strv_parse_shell(const char *text, const char *what, char ***strv,
                                    GError **error);

/* Whether a word means only itself to a shell, make and rpm. */
bool shell_word_is_plain(const char *word);
char *shell_quote_word(const char *word);
char *strv_quote_shell(char *const *strv);

/* For a shell that make or Ninja starts. */
char *strv_quote_make(char *const *strv);

/* Sets are sorted lists with no repeats.  Members are given as space-separated text. */
void set_add(char ***set, const char *members);
bool set_has_all(char *const *set, const char *members);
char **set_intersect(char *const *set, char *const *other);
char **set_subtract(char *const *set, char *const *other);
