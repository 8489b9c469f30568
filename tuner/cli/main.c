/*
 * main.c - pick the command, and turn its outcome into messages and an exit status.
 */
#include <errno.h>
#include <signal.h>
#include <stdio.h>

#include "probes/os/files.h"
#include "probes/os/process.h"
#include "probes/os/text.h"
#include "tuner/cli/cli.h"

constexpr int EXIT_USAGE = 2;

static const Command *const commands[] = {
    &command_diagnose, &command_probe, &command_tune,    &command_pick,  &command_decide,
    &command_report,   &command_apply, &command_check,   &command_audit, &command_build,
    &command_compare,  &command_merge, &command_package,
};

static void
print_help(FILE *out)
{
    fputs("Find the best lock code and compiler flags for PostgreSQL on this host.\n\n"
          "Usage:\n  pg_spintune COMMAND [OPTION...]\n  pg_spintune --version\n\nCommands:\n",
          out);
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++)
        fprintf(out, "  %-8s %s\n", commands[i]->name, commands[i]->summary);
    fputs("\nEvery command takes --help and --json.\n"
          "Exit status: 0 done, 1 failed, 2 bad usage, 3 check or audit found a mismatch,\n"
          "or compare's --require is not met.\n\n"
          "Example:\n  pg_spintune tune -o profile\n",
          out);
}

static void
print_error(GError *error)
{
    cli_progress_end();
    for (char *rest = error->message, *line; (line = text_next_line(&rest));) {
        for (char *at = line; *at; at++)
            if (g_ascii_iscntrl(*at))
                *at = ' ';
        fprintf(stderr, "pg_spintune: %s%s\n", line == error->message ? "error: " : "", line);
    }
}

static bool
run_command(Invocation *call, GError **error)
{
    const char *name = call->arguments[0];
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++)
        if (g_str_equal(name, commands[i]->name))
            call->command = commands[i];

    if (strv_contains(STRV("--help", "-h", "help"), name))
        print_help(stdout);
    else if (strv_contains(STRV("--version", "-V"), name))
        puts("pg_spintune " PG_SPINTUNE_VERSION);
    else if (call->command == NULL)
        return fail_usage(error, "there is no command \"%s\"" HINT "See \"pg_spintune --help\".",
                          name);
    else if (!call->command->run(call, error))
        return false;
    return (fflush(stdout) == 0 && !ferror(stdout)) ||
           fail(error, "cannot write the result: %s", g_strerror(errno));
}

int
main(int argc, char **argv)
{
    if (argc < 2) {
        print_help(stderr);
        return EXIT_USAGE;
    }

    /* There is no setlocale(): numbers keep their decimal point in every file and message. */
    process_catch_interruptions();
    g_autoptr(GPtrArray) option_strings = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GError) error = NULL;
    Invocation call = { .self = argv[0], .arguments = argv + 1, .option_strings = option_strings };
    bool done = run_command(&call, &error);
    g_strfreev(call.operands);
    g_strfreev(call.passed_on);

    if (!done)
        print_error(error);
    if (process_interruption()) { /* so that a calling shell stops too */
        signal(process_interruption(), SIG_DFL);
        raise(process_interruption());
    }
    if (!done)
        return error_is(error, ERROR_USAGE) ? EXIT_USAGE : EXIT_FAILURE;
    return call.mismatch ? EXIT_MISMATCH : EXIT_SUCCESS;
}
