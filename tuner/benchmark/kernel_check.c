/*
 * kernel_check.c - make sure that the linked code is what each candidate says it is.
 */
#include "probes/code/instruction_counts.h"
#include "tuner/benchmark/kernel.h"

static char *
check_atomics(const Counts *all, Atomics claimed)
{
    static const InsnKind kinds[] = { [ATOMICS_LLSC] = INSN_LLSC,
                                      [ATOMICS_OUTLINE] = INSN_OUTLINE,
                                      [ATOMICS_LSE] = INSN_LSE,
                                      [ATOMICS_X86] = INSN_LOCKED };
    for (int atomics = 0; atomics <= ATOMICS_X86; atomics++)
        if ((all->of[kinds[atomics]] > 0) != (atomics == (int) claimed))
            return g_strdup_printf("its atomics should be %s, but its code has %u of kind %s",
                                   atomics_names[claimed], all->of[kinds[atomics]],
                                   insn_names[kinds[atomics]]);
    return NULL;
}

static char *
check_lock(const Counts *all, const Counts *waiting, const Configuration *configuration)
{
    const Lock *lock = &configuration->lock;
    const Delay *lwlock_delay =
        configuration_has_lwlock_spin(configuration)
            ? configuration_get_lwlock_delay(configuration, lock->delay->arch)
            : NULL;
    for (int kind = INSN_PAUSE; kind <= INSN_WFE; kind++)
        if (g_str_equal(insn_names[kind], lock->delay->name)
                ? all->of[kind] == 0
                : all->of[kind] > 0 &&
                      !(lwlock_delay && g_str_equal(insn_names[kind], lwlock_delay->name)))
            return g_strdup_printf("its delay should be %s, but its code has %u of %s",
                                   lock->delay->name, all->of[kind], insn_names[kind]);

    /* As LL/SC, the two ways to acquire are made of the same instructions. */
    InsnKind expected = lock->cas ? INSN_CAS : INSN_SWAP, other = lock->cas ? INSN_SWAP : INSN_CAS;
    if (waiting->of[INSN_LLSC] == 0 && (waiting->of[expected] == 0 || waiting->of[other] > 0))
        return g_strdup_printf("it should acquire by %s, but its code does not",
                               insn_names[expected]);
    return NULL;
}

bool
kernel_check(Kernel *kernel, GError **error)
{
    g_autofree char *path = temp_directory_join(kernel->temp_directory, "kernel");
    g_autoptr(InstructionCounts) instruction_counts = instruction_counts_read(path, error);
    for (guint slot = 0; instruction_counts && slot < kernel->builds->len; slot++) {
        const CandidateBuild *build = &g_array_index(kernel->builds, CandidateBuild, slot);
        if (!build->configuration.has_lock)
            continue; /* the tree's own lock claims nothing */
        g_autofree char *prefix = g_strdup_printf("c%u_", slot);
        g_autofree char *s_lock = g_strconcat(prefix, "s_lock", NULL);
        Counts all = instruction_counts_sum(instruction_counts, prefix),
               waiting = instruction_counts_sum(instruction_counts, s_lock);
        char *rejection_reason = check_atomics(&all, build->flags->atomics);
        if (rejection_reason ||
            (rejection_reason = check_lock(&all, &waiting, &build->configuration)))
            benchmark_reject_candidate(&kernel->benchmark, build->name, rejection_reason);
    }
    return instruction_counts != NULL;
}
