#include "tuner/source/hook_table.h"

static const Hook fixed_hooks[HOOK_FIRST_PARAMETER] = {
    [HOOK_S_LOCK_H] = { "src/include/storage/s_lock.h", "DEFAULT_SPINS_PER_DELAY",
                        "#define DEFAULT_SPINS_PER_DELAY  100\n", HOOK_INCLUDE },
    [HOOK_S_LOCK_C] = { "src/backend/storage/lmgr/s_lock.c", "MAX_DELAY_USEC",
                        "#define MAX_DELAY_USEC\t\t1000000L\n",
                        "#define PG_SPINTUNE_IN_S_LOCK_C\n" HOOK_INCLUDE },
    [HOOK_LWLOCK] = { "src/backend/storage/lmgr/lwlock.c", NULL,
                      "\t\tLWLockQueueSelf(lock, mode);\n",
                      "#define " HOOK_MARKER_PREFIX "LWLockQueueSelf\n" HOOK_INCLUDE },
    [HOOK_BUFFER_LOCK] = { "src/backend/storage/buffer/bufmgr.c", NULL,
                           "\t\tBufferLockQueueSelf(buf_hdr, mode);\n",
                           "#define " HOOK_MARKER_PREFIX "BufferLockQueueSelf\n" HOOK_INCLUDE,
                           .only_with = "BufferLockAcquire" },
};

Hook
hook_get(int index)
{
    if (index < HOOK_FIRST_PARAMETER)
        return fixed_hooks[index];
    const Parameter *parameter = parameters;
    while (parameter->name && hook_select_for_parameter(parameter) != (HookSet) 1 << index)
        parameter++;
    if (parameter->name == NULL)
        return (Hook){};
    g_autofree char *lines =
        g_strconcat("#define " HOOK_MARKER_PREFIX, parameter->macro, "\n" HOOK_INCLUDE, NULL);
    return (Hook){ parameter->path, parameter->macro, parameter->released_line,
                   string_intern(lines) };
}

HookSet
hook_select_for_parameter(const Parameter *parameter)
{
    int index = HOOK_FIRST_PARAMETER;
    for (const Parameter *earlier = parameters; earlier < parameter; earlier++)
        index += !earlier->is_live;
    return parameter->is_live ? LWLOCK_HOOKS : (HookSet) 1 << index;
}

HookSet
hook_select_for_configuration(const Configuration *configuration)
{
    HookSet hooks = configuration->has_lock ? SPINLOCK_HOOKS : 0;
    for (int i = 0; parameters[i].name; i++)
        if (configuration->values[i].is_set)
            hooks |= hook_select_for_parameter(&parameters[i]);
    return hooks;
}

HookSet
hook_select_for_profile(const Profile *profile)
{
    return SPINLOCK_HOOKS | hook_select_for_configuration(&profile->configuration);
}
