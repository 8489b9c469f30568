#include "tuner/cli/cli.h"
#include "tuner/profile/describe.h"

static bool
run_command(Invocation *call, GError **error)
{
    HostOptions options = {};
    const GOptionEntry entries[] = { OPTIONS_HOST(options), OPTIONS_END };
    if (!cli_parse(call, entries, error))
        return false;
    g_autoptr(Host) host = host_probe(&options, error);
    if (host == NULL)
        return false;
    g_autoptr(json_t) result = describe_host(host, host->flags);
    cli_print(call, result, NULL, STRV("host", "probe"));
    return true;
}

const Command command_probe = {
    .name = "probe",
    .operands = "",
    .summary = "Describe the CPU and the compiler, and choose safe flags",
    .example = "--cc 'ccache gcc' --cflags '-O2 -g'",
    .run = run_command,
};
