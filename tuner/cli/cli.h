/*
 * cli.h - what the commands share.  Only this layer prints or chooses an exit status.
 */
#pragma once

#include "probes/host.h"
#include "tuner/measure/verdict.h"
#include "tuner/render/json.h"

constexpr int EXIT_MISMATCH = 3;

typedef struct Invocation Invocation;

typedef struct {
    const char *name, *operands, *summary, *example;
    int min_operands, max_operands;
    bool (*run)(Invocation *call, GError **error);
} Command;

struct Invocation {
    const Command *command;
    const char *self; /* argv[0], for commands to paste */
    char **arguments; /* as given, from the command's name on */
    char **operands;
    char **passed_on; /* what follows "--", for commands that ask for it */
    bool passes_on;
    gboolean json;
    bool mismatch; /* set by a command to exit with EXIT_MISMATCH */
    GPtrArray *option_strings;
};

extern const Command command_diagnose, command_probe, command_tune, command_pick, command_decide,
    command_report, command_apply, command_check, command_audit, command_build, command_compare,
    command_merge, command_package;

/* Values are taken as bytes: they are paths, or are checked where they are used. */
#define OPTION_TEXT(name, target, value, help)                                                     \
    { name, 0, 0, G_OPTION_ARG_FILENAME, target, help, value }
#define OPTION_LIST(name, target, value, help)                                                     \
    { name, 0, 0, G_OPTION_ARG_FILENAME_ARRAY, target, help, value }
#define OPTION_FLAG(name, target, help) { name, 0, 0, G_OPTION_ARG_NONE, target, help, NULL }
#define OPTION_OUTPUT(target)                                                                      \
    {                                                                                              \
        "output", 'o', 0, G_OPTION_ARG_FILENAME, target, "Write the profile to this directory",    \
        "DIR"                                                                                      \
    }
#define OPTION_MARKDOWN(target)                                                                    \
    OPTION_FLAG("markdown", target, "Print the result as Markdown, for a mailing list")
#define OPTIONS_END { NULL, 0, 0, 0, NULL, NULL, NULL }

#define OPTIONS_TOOLCHAIN(options)                                                                 \
    OPTION_TEXT("cc", &(options).cc, "COMMAND", "The compiler (default: $CC, or cc)"),             \
        OPTION_TEXT("cflags", &(options).cflags, "FLAGS",                                          \
                    "Your own flags, which come first (default: $CFLAGS)"),                        \
        OPTION_FLAG("portable", &(options).portable, "Need nothing beyond the base ISA"),          \
        OPTION_TEXT("runner", &(options).runner, "COMMAND",                                        \
                    "Run target programs under this emulator")

#define OPTIONS_HOST(options)                                                                      \
    OPTION_TEXT("cpuinfo", &(options).cpuinfo, "FILE",                                             \
                "Take the CPU from a copy of /proc/cpuinfo, or lscpu's output"),                   \
        OPTIONS_TOOLCHAIN(options),                                                                \
        OPTION_TEXT("instance", &(options).instance, "TYPE",                                       \
                    "Record this instance type (default: from DMI)")

#define OPTION_MARGIN(target)                                                                      \
    OPTION_TEXT("margin", target, "PERCENT",                                                       \
                "\"No difference\" needs the interval within this (default: 5)")

typedef struct {
    char *workers, *scenarios, *min_gain, *max_regression, *max_tail, *margin;
} RuleOptions;

#define OPTIONS_RULES(options)                                                                     \
    OPTION_TEXT("workers", &(options).workers, "1,8,64", "Only these worker counts"),              \
        OPTION_TEXT("scenario", &(options).scenarios, "A,B", "Only these scenarios"),              \
        OPTION_TEXT("min-gain", &(options).min_gain, "PERCENT",                                    \
                    "Mean gain that a winner must show (default: 2)"),                             \
        OPTION_TEXT("max-regression", &(options).max_regression, "PERCENT",                        \
                    "Most that it may lose in any cell (default: 10)"),                            \
        OPTION_TEXT("max-tail", &(options).max_tail, "RATIO",                                      \
                    "Most that it may stretch any cell's tail (default: 2)")

/* Option values belong to the invocation, and last as long as it does. */
[[nodiscard]] bool cli_parse(Invocation *call, const GOptionEntry *entries, GError **error);
[[nodiscard]] bool cli_read_rules(const RuleOptions *options, Rules *rules, GError **error);

/* Prints the result as JSON, or else `view` through templates in tuner/report/templates. */
void cli_print(const Invocation *call, const json_t *result, const json_t *view,
               char *const *templates);

[[nodiscard]] bool cli_check_markdown(const Invocation *call, bool is_requested, GError **error);
void cli_print_markdown(const json_t *result, const char *body);

/* One changing line on a terminal; a line for each stage in a log. */
void cli_progress(const char *stage, double stage_left_s);
void cli_progress_end(void);

json_t *cli_quoted(const char *word);

/*
 * Where an output file really is, if it can be written and is none of the files, and in none of the
 * directories, of `inputs`.  Asked before any time is spent; `given` may be NULL.
 */
[[nodiscard]] bool cli_resolve_output(const char *arguments, char *const *inputs, char **path,
                                      GError **error);
