#!/bin/bash
# Ten default runs.  Then two planted trees: one whose waiters sleep at once, and one whose every unlock sleeps 2 ms.
# shellcheck source=tests/benchmark/lib.sh
. "$(dirname "$0")/lib.sh"

run() { quiet tune -o p "$@" | jq -r '"\(.seconds | round) s, \(.cflags): \(.verdict): \(.reason)"'; }

for _ in {1..10}; do run; done

make_lock_tree crippled
sed -i 's/^#define \(M.._SPINS_PER_DELAY\) .*/#define \1 1/' "crippled/$S_LOCK_C"
sed -i 's/^#define \(DEFAULT_SPINS_PER_DELAY\) .*/#define \1 1/' "crippled/$S_LOCK_H"
run --pg-source crippled

make_lock_tree slow
sed -i 's/^#define S_UNLOCK(lock) \(.*\)/#define S_UNLOCK(lock) (pg_usleep(2000), \1)/' "slow/$S_LOCK_H"
run --pg-source slow
