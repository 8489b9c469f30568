/*
 * spec.h - the lines of an RPM spec, with the conditions that each is under.  No I/O.
 *
 * Macros are not expanded and no %if is evaluated, so an edit must be right
 * whichever way each one goes.
 */
#pragma once

#include "tuner/package/edit.h"

#define SPEC_RELEASE_SUFFIX "%{?pg_spintune_release}"

typedef enum {
    SPEC_PLAIN,
    SPEC_IF,
    SPEC_ELSE, /* also %elif */
    SPEC_ENDIF,
    SPEC_HEADING,  /* of a section */
    SPEC_IN_MACRO, /* continues a definition, so it is only text */
} SpecLineKind;

typedef struct {
    char *text;
    SpecLineKind kind;
    int number;            /* in the file, for messages */
    int depth;             /* of %if, just before this line */
    const char *condition; /* there; equal conditions are equal pointers, and none is NULL */
    char *before;          /* what we insert */
} SpecLine;

typedef struct {
    const PackageValues *values;
    SpecLine *lines; /* without an earlier run's edits; one more, with no text, is the end */
    int count;
} Spec;

[[nodiscard]] bool spec_parse(Spec *spec, const char *text, GError **error);

/* The first line from `from` up to `to` that begins with this regular expression, or -1. */
int spec_find(const Spec *spec, int from, int to, const char *pattern);

/* The first heading from this line on, under any condition; or the end. */
int spec_next_heading(const Spec *spec, int from);

/* Fails unless the line was found, and is outside every %if. */
[[nodiscard]] bool spec_check_plain(const Spec *spec, int line, const char *what, GError **error);

/* Puts a template, between marks, before this line.  `more` is as for package_render(). */
[[nodiscard]] bool spec_insert(Spec *spec, int line, const char *template, json_t *more,
                               GError **error);

/* Adds the training wherever the %build on this line ends after it has made the server. */
[[nodiscard]] bool spec_add_training(Spec *spec, int build, GError **error);

char *spec_text(const Spec *spec);
void spec_clear(Spec *spec);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Spec, spec_clear)
