#include "probes/compiler/compiler.h"

#include <string.h>

#include "probes/code/instruction_counts.h"
#include "probes/compiler/needs.h"
#include "probes/cpu/cpu_parse.h"
#include "probes/os/embedded.h"
#include "probes/os/files.h"
#include "probes/os/paths.h"
#include "probes/os/process.h"
#include "probes/os/text.h"

/* GCC tries to start a process for 15 s before it says why it cannot. */
constexpr int TRIAL_TIMEOUT_S = 18;

constexpr int STDC_VERSION_C17 = 201710;

static Process *
start_compiler(const Compiler *compiler, char *const *flags, char *const *arguments, GError **error)
{
    g_auto(GStrv) argv = strv_concat(compiler->argv, flags);
    strv_extend(&argv, arguments);
    /* A trial does one stage at a time, so some of the user's flags go unused in each. */
    if (g_strcmp0(compiler->id, "clang") == 0)
        strv_add(&argv, "-Wno-error=unused-command-line-argument");
    ProcessSpec spec = { .argv = argv,
                         .timeout_s = TRIAL_TIMEOUT_S,
                         .directory = compiler->temp_directory->path };
    return process_start(&spec, error);
}

static char *
run_compiler(const Compiler *compiler, char *const *flags, char *const *arguments, GError **error)
{
    g_autoptr(Process) process = start_compiler(compiler, flags, arguments, error);
    return process && process_wait(process, error) ? g_strdup(process->output->str) : NULL;
}

/* The first line that names an error; failing that, the first of all. */
static char *
find_complaint(char *const *lines)
{
    strv_foreach (line, lines)
        if (strcasestr(*line, "error:") || strstr(*line, "undefined ref"))
            return g_strdup(*line);
    return lines[0] && *lines[0] ? g_strdup(lines[0]) : NULL;
}

/* Keeps what the compiler says in the trial. */
static bool
compile_trial(const Compiler *compiler, char *const *flags, char *const *arguments, Trial *trial,
              GError **error)
{
    g_autoptr(Process) process = start_compiler(compiler, flags, arguments, error);
    if (process == NULL)
        return false;
    bool succeeded = process_wait(process, error);
    g_auto(GStrv) lines = g_strsplit(process->diagnostics->str, "\n", -1);
    strv_foreach (line, lines)
        if (strcasestr(*line, "warning") || strstr(*line, "ignoring"))
            strv_add(&trial->warnings, *line);
    if (!succeeded)
        trial->complaint = find_complaint(lines);
    return succeeded;
}

static char *
run_target(const Compiler *compiler, const char *name, GError **error)
{
    g_autofree char *path = temp_directory_join(compiler->temp_directory, name);
    g_auto(GStrv) argv = strv_concat(compiler->runner, STRV(path));
    return process_capture(&(ProcessSpec){ .argv = argv, .timeout_s = TRIAL_TIMEOUT_S }, error);
}

char *
compiler_macros(const Compiler *compiler, char *const *flags, GError **error)
{
    return run_compiler(compiler, flags, STRV("-E", "-dM", "trial.c"), error);
}

char **
macros_that_are_set(const char *macros)
{
    char **names = NULL;
    g_auto(GStrv) lines = g_strsplit(macros, "\n", -1);
    strv_foreach (line, lines) {
        if (!g_str_has_prefix(*line, "#define __") || g_str_has_suffix(*line, " 0"))
            continue;
        const char *name = *line + strlen("#define ");
        strv_addf(&names, "%.*s", (int) strcspn(name, " "), name);
    }
    return names;
}

bool
compiler_commands(const Compiler *compiler, char *const *flags, char ***strv, GError **error)
{
    g_autoptr(Process) process =
        start_compiler(compiler, flags, STRV("-###", "trial.c", "-o", "trial"), error);
    if (process == NULL || !process_wait(process, error))
        return false;

    /* Both compilers indent each command by a space, and quote it for a shell. */
    for (char *rest = process->diagnostics->str, *line; (line = text_next_line(&rest));) {
        g_auto(GStrv) command = NULL;
        if (*line == ' ' && g_shell_parse_argv(line, NULL, &command, NULL))
            strv_extend(strv, command);
    }
    return true;
}

static int
macro_number(const char *macros, const char *name)
{
    g_autofree char *definition = g_strdup_printf("#define %s ", name);
    const char *found = strstr(macros, definition);
    return found ? (int) g_ascii_strtoll(found + strlen(definition), NULL, 10) : 0;
}

static bool
read_identity(Compiler *compiler, const char *macros, GError **error)
{
    bool clang = macro_number(macros, "__clang__");
    if (!clang && !macro_number(macros, "__GNUC__"))
        return fail(error, "it is neither GCC nor Clang");
    if (!macro_number(macros, "__LP64__") ||
        !(macro_number(macros, "__aarch64__") || macro_number(macros, "__x86_64__")))
        return fail(error, "it compiles for neither AArch64 nor x86-64");

    compiler->id = clang ? "clang" : "gcc";
    compiler->arch = macro_number(macros, "__aarch64__") ? ARCH_AARCH64 : ARCH_X86_64;
    compiler->defaults_to_c23 = macro_number(macros, "__STDC_VERSION__") > STDC_VERSION_C17;
    compiler->version = g_strdup_printf(
        "%d.%d.%d", macro_number(macros, clang ? "__clang_major__" : "__GNUC__"),
        macro_number(macros, clang ? "__clang_minor__" : "__GNUC_MINOR__"),
        macro_number(macros, clang ? "__clang_patchlevel__" : "__GNUC_PATCHLEVEL__"));
    return true;
}

/* The compiler runs in other directories, so paths to it, and to what it wraps, must be absolute.
 */
static void
anchor_paths(char **argv)
{
    for (char **word = argv; *word && **word != '-'; word++) {
        if (strchr(*word, '/') && g_file_test(*word, G_FILE_TEST_EXISTS)) {
            g_autofree char *relative = *word;
            *word = path_make_absolute(relative);
        }
    }
}

/* As a system header, the program draws none of the warnings that the user makes errors. */
static bool
write_trial(const char *directory, GError **error)
{
    g_autofree char *program = g_strconcat(" #pragma GCC system_header\n",
                                           embedded_get_text("probes/compiler/trial.c"), NULL);
    return file_write(directory, "trial.h", program, error) &&
           file_write(directory, "trial.c", "#include \"trial.h\"\n", error);
}

const char *
compiler_default_command(void)
{
    const char *variable = g_getenv("CC");
    return variable && *variable ? variable : "cc";
}

Compiler *
compiler_open(const char *command, char *const *runner, GError **error)
{
    g_autoptr(Compiler) compiler = g_new0(Compiler, 1);
    compiler->runner = g_strdupv((char **) runner);
    compiler->can_run = true;
    if (!strv_parse_shell(command, "--cc", &compiler->argv, error))
        return NULL;
    if (compiler->argv == NULL) {
        fail_usage(error, "--cc names no compiler");
        return NULL;
    }
    anchor_paths(compiler->argv);

    compiler->temp_directory = temp_directory_new(NULL, error);
    if (compiler->temp_directory == NULL || !write_trial(compiler->temp_directory->path, error))
        return NULL;
    g_autofree char *macros = compiler_macros(compiler, NULL, error);
    if (macros == NULL || !read_identity(compiler, macros, error)) {
        g_prefix_error(error, "cannot use the compiler \"%s\": ", command);
        return NULL;
    }
    return g_steal_pointer(&compiler);
}

/* GCC tells the assembler in an ".arch" line, and Clang's driver lists target features. */
bool
compiler_expand_march(const Compiler *compiler, char *const *flags, char **march, GError **error)
{
    g_auto(GStrv) strv = NULL;
    if (g_str_equal(compiler->id, "clang")) {
        if (!compiler_commands(compiler, flags, &strv, error))
            return false;
        *march = march_from_target_features(strv);
        return true;
    }
    g_autofree char *assembly =
        run_compiler(compiler, flags, STRV("-fno-lto", "-S", "trial.c", "-o", "-"), error);
    const char *line = assembly ? strstr(assembly, ".arch ") : NULL;
    if (line) {
        line += strlen(".arch ");
        *march = g_strndup(line, strcspn(line, "\n"));
    }
    return assembly != NULL;
}

bool
compiler_try(const Compiler *compiler, char *const *flags, Trial *trial, GError **error)
{
    /* Under -flto an object holds no machine code to look at. */
    if (!compile_trial(compiler, flags, STRV("-fno-lto", "-c", "trial.c", "-o", "trial.o"), trial,
                       error))
        return false;
    g_autofree char *macros = compiler_macros(compiler, flags, error);
    if (macros == NULL)
        return false;
    trial->macros = macros_that_are_set(macros);

    trial->atomics = ATOMICS_X86;
    if (compiler->arch == ARCH_X86_64)
        return true;
    if (!compiler_expand_march(compiler, flags, &trial->march, error))
        return false;
    g_autofree char *object = temp_directory_join(compiler->temp_directory, "trial.o");
    g_autoptr(InstructionCounts) instruction_counts = instruction_counts_read(object, error);
    if (instruction_counts)
        trial->atomics = counts_atomics(&instruction_counts->totals);
    return instruction_counts != NULL;
}

char *const *
compiler_link_flags(const Compiler *compiler)
{
    static char *const statically[] = { "-static", NULL };
    return compiler->runner ? statically : NULL;
}

bool
compiler_finish_trial(const Compiler *compiler, char *const *flags, Trial *trial, GError **error)
{
    g_auto(GStrv) all = strv_concat(flags, compiler_link_flags(compiler));
    if (!compile_trial(compiler, all, STRV("trial.o", "-o", "trial"), trial, error))
        return false;
    g_autofree char *output = compiler->can_run ? run_target(compiler, "trial", error) : NULL;
    return output || !compiler->can_run;
}

bool
compiler_try_running(const Compiler *compiler, char *const *flags, GError **error)
{
    g_auto(Trial) trial = {};
    return compiler_finish_trial(compiler, flags, &trial, error);
}

Cpu *
compiler_identify_cpu(const Compiler *compiler, GError **error)
{
    const char *directory = compiler->temp_directory->path;
    g_autofree char *text = NULL;
    g_auto(Trial) trial = {};
    /* -std and -w undo whatever --cc holds: this program is ours, and is never shipped. */
    if (file_write(directory, "identify.h", embedded_get_text("probes/cpu/identify.h"), error) &&
        file_write(directory, "identify.c", embedded_get_text("probes/cpu/identify.c"), error) &&
        compile_trial(compiler, compiler_link_flags(compiler),
                      STRV("-std=gnu11", "-w", "-DIDENTIFY_MAIN", "identify.c", "-o", "identify"),
                      &trial, error))
        text = run_target(compiler, "identify", error);

    Cpu *cpu = text ? cpu_parse(text, error) : NULL;
    if (cpu == NULL) {
        g_prefix_error(error, "cannot identify the CPU through the runner: ");
        error_append(error, HINT "The compiler makes %s programs; the runner must run those.",
                     arch_names[compiler->arch]);
    }
    return cpu;
}

void
trial_clear(Trial *trial)
{
    g_clear_pointer(&trial->macros, g_strfreev);
    g_clear_pointer(&trial->warnings, g_strfreev);
    g_clear_pointer(&trial->complaint, g_free);
    g_clear_pointer(&trial->march, g_free);
}

void
compiler_free(Compiler *compiler)
{
    g_strfreev(compiler->argv);
    g_strfreev(compiler->runner);
    g_free(compiler->version);
    g_clear_pointer(&compiler->temp_directory, temp_directory_free);
    g_free(compiler);
}
