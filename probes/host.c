#include "probes/host.h"

#include <string.h>

#include "probes/cpu/cpu_read.h"

constexpr int MAX_INSTANCE_BYTES = 100;

static char *
compiler_command(const HostOptions *options, const Cpu *cpu)
{
    if (!options->cc && g_str_equal(compiler_default_command(), "cc") && cpu &&
        (cpu->arch != ARCH_HOST || cpu->emulated))
        return g_strdup_printf("%s-linux-gnu-gcc", arch_names[cpu->arch]);
    return g_strdup(options->cc ? options->cc : compiler_default_command());
}

static bool
open_cpu_and_compiler(Host *host, const HostOptions *options, GError **error)
{
    g_auto(GStrv) runner = NULL;
    if (options->runner && !strv_parse_shell(options->runner, "--runner", &runner, error))
        return false;
    if (runner && options->cpuinfo)
        return fail_usage(error, "--cpuinfo and --runner both describe the CPU" HINT "Give one.");
    if (!runner && !(host->cpu = cpu_read(options->cpuinfo, error)))
        return false;

    g_autofree char *command = compiler_command(options, host->cpu);
    host->compiler = compiler_open(command, runner, error);
    if (host->compiler == NULL)
        return false;
    if (runner && !(host->cpu = compiler_identify_cpu(host->compiler, error)))
        return false;
    host->emulated = runner || host->cpu->machine_emulated;
    host->foreign = host->emulated || options->cpuinfo || host->cpu->emulated;
    host->compiler->can_run = host->emulated || !host->foreign;

    const char *arch = arch_names[host->cpu->arch];
    if (host->cpu->arch != host->compiler->arch)
        return fail_usage(error,
                          "the compiler \"%s\" is for %s, but the CPU is %s" HINT
                          "Give --cc %s-linux-gnu-gcc or --cc 'clang --target=%s-linux-gnu', or "
                          "describe the target with --cpuinfo or --runner.",
                          command, arch_names[host->compiler->arch], arch, arch, arch);
    return true;
}

static bool
name_instance(Cpu *cpu, const char *instance, GError **error)
{
    if (instance == NULL)
        return true;
    if (*instance == '\0' || strlen(instance) > MAX_INSTANCE_BYTES)
        return fail_usage(error, "--instance must be 1 to %d bytes long", MAX_INSTANCE_BYTES);
    g_free(cpu->instance);
    cpu->instance = g_strdup(instance);
    return true;
}

static bool
find_default_atomics(Host *host, GError **error)
{
    host->default_atomics = host->stock_flags->atomics;
    if (host->cpu->arch == ARCH_X86_64 || !strv_find_prefix(host->user.strv, "-m"))
        return true;
    g_auto(Trial) trial = {};
    if (!compiler_try(host->compiler, STRV("-O2"), &trial, error))
        return false;
    host->default_atomics = trial.atomics;
    return true;
}

static bool
choose_flags(Host *host, const char *cflags, GError **error)
{
    if (!user_flags_parse(cflags ? cflags : "", host->compiler, &host->user, error) ||
        !(host->stock_flags = flags_describe(host->compiler, &host->user, error)) ||
        !find_default_atomics(host, error))
        return false;

    const Cpu *cpu = host->cpu;
    FlagsGoal portable = { .outline = true };
    FlagsGoal native = { cpu->features, cpu->core, strv_contains(cpu->features, "atomics") };
    host->flags =
        flags_choose(host->compiler, &host->user, host->portable ? &portable : &native, error);
    if (host->flags && host->portable && host->flags->required) {
        g_autofree char *required = strv_join(" ", host->flags->required);
        return fail_usage(error,
                          "your flags are not portable" DETAIL "They need: %s." HINT
                          "Leave out --portable, or your own -m flags.",
                          required);
    }
    return host->flags != NULL;
}

Host *
host_probe(const HostOptions *options, GError **error)
{
    g_autoptr(Host) host = g_new0(Host, 1);
    host->portable = options->portable;
    if (!open_cpu_and_compiler(host, options, error) ||
        !name_instance(host->cpu, options->instance, error))
        return NULL;
    host->topology = topology_read(host->cpu, options->pins_workers, error);
    if (host->topology == NULL ||
        !choose_flags(host, options->cflags ? options->cflags : g_getenv("CFLAGS"), error))
        return NULL;
    return g_steal_pointer(&host);
}

Flags *
host_flags_without_lse(const Host *host, bool outline, GError **error)
{
    g_auto(GStrv) features = set_subtract(host->cpu->features, STRV("atomics"));
    FlagsGoal goal = { host->portable ? NULL : features, host->portable ? NULL : host->cpu->core,
                       outline };
    return flags_choose(host->compiler, &host->user, &goal, error);
}

void
host_free(Host *host)
{
    g_clear_pointer(&host->cpu, cpu_free);
    g_clear_pointer(&host->topology, topology_free);
    g_clear_pointer(&host->compiler, compiler_free);
    g_clear_pointer(&host->stock_flags, flags_free);
    g_clear_pointer(&host->flags, flags_free);
    user_flags_clear(&host->user);
    g_free(host);
}
