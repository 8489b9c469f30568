/*
 * error.h - errors as message, detail and hint.
 *
 * All three travel in one GError message, so that g_prefix_error() can add
 * context on the way up.  Only the command layer prints them.
 */
#pragma once

#include <glib.h>

typedef enum {
    ERROR_FAILED,
    ERROR_USAGE,
    ERROR_INTERRUPTED,
    ERROR_TIMEOUT,     /* a process passed its deadline */
    ERROR_EXIT_STATUS, /* a process ran, and failed */
} ErrorCode;

#define ERROR_DOMAIN g_quark_from_static_string("pg_spintune")
#define DETAIL "\ndetail: "
#define HINT "\nhint: "

static inline bool
error_false(void)
{
    return false;
}

static inline void *
error_null(void)
{
    return NULL;
}

/* These set the error and give the value that the failing function returns. */
#define fail_as(error, code, ...)                                                                  \
    (g_set_error(error, ERROR_DOMAIN, code, __VA_ARGS__), error_false())
#define fail(error, ...) fail_as(error, ERROR_FAILED, __VA_ARGS__)
#define fail_usage(error, ...) fail_as(error, ERROR_USAGE, __VA_ARGS__)
#define fail_null(error, ...) (fail(error, __VA_ARGS__), error_null())
#define fail_within(error, ...) (g_prefix_error(error, __VA_ARGS__), error_false())

static inline bool
error_is(const GError *error, ErrorCode code)
{
    return g_error_matches(error, ERROR_DOMAIN, (int) code);
}

/* Adds a DETAIL or HINT line to an error that is already set.  Returns false. */
bool error_append(GError **error, const char *format, ...) G_GNUC_PRINTF(2, 3);
