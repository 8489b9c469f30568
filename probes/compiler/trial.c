/*
 * trial.c - the program that a set of flags must compile, link and run.
 *
 * It uses the atomics that PostgreSQL does, and a loop that invites vector code.
 */
int trial_atomics(volatile int *lock, int expected);

int
trial_atomics(volatile int *lock, int expected)
{
    int before = __sync_lock_test_and_set(lock, 1);
    return before + __sync_val_compare_and_swap(lock, expected, 2) + __sync_fetch_and_sub(lock, 2);
}

int
main(int argc, char **argv)
{
    static volatile int lock;
    static double values[64];
    double sum = 0;
    int i;
    for (i = 0; i < 64; i++)
        values[i] = values[i] * argc + __builtin_popcount((unsigned) (argv[0][0] + i));
    for (i = 0; i < 64; i++)
        sum += values[i];
    return trial_atomics(&lock, argc) == 3 && sum > 0 ? 0 : 1;
}
