#include "tuner/profile/parameter.h"

#include "probes/os/strv.h"

const Parameter parameters[] = {
    {
        .name = "wal_insert_locks",
        .macro = "NUM_XLOGINSERT_LOCKS",
        .stock_value = 8,
        .min_value = 1,
        /* A checkpoint holds all of them, and a backend can hold 200 LWLocks in total. */
        .max_value = 128,
        .grid = { 16, 32, 64 },
        .path = "src/backend/access/transam/xlog.c",
        .released_line = "#define NUM_XLOGINSERT_LOCKS  8\n",
        .min_cpu_count = 9, /* fewer inserters get a lock each from the stock value */
        .needs_wal = true,
    },
    /* The limits allow 100 us with the briefest delay instruction that is known, of 5 ns. */
    { .name = LWLOCK_SPIN_COUNT, .stock_value = 0, .max_value = 20000, .is_live = true },
    { .name = LWLOCK_DELAY_COUNT,
      .stock_value = 1,
      .min_value = 1,
      .max_value = 20000,
      .is_live = true },
    { .name = LWLOCK_BACKOFF, .stock_value = 0, .max_value = 1, .is_live = true },
    {},
};
static_assert(G_N_ELEMENTS(parameters) <= MAX_PARAMETERS);

int
parameter_find_index(const char *name)
{
    for (int index = 0; parameters[index].name; index++)
        if (g_str_equal(parameters[index].name, name))
            return index;
    return -1;
}

char *
parameter_list_names(void)
{
    g_auto(GStrv) names = NULL;
    for (const Parameter *parameter = parameters; parameter->name; parameter++)
        strv_add(&names, parameter->name);
    return strv_join(", ", names);
}
