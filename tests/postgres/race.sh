#!/bin/bash
# Locks raced in a real server.  The tests share one cache, and build without optimisation to save time.
# shellcheck source=tests/postgres/lib.sh
. "$(dirname "$0")/lib.sh"

XDG_CACHE_HOME=$(mktemp -d)
export XDG_CACHE_HOME
trap 'rm -rf "$XDG_CACHE_HOME"' EXIT

CRASHES=$DELAY-fixed1-tries7-sleep100
HANGS=$DELAY-fixed1-tries9-sleep100
LOAD=(--pg-source tree --cflags -O0 --workload spinlock-collapse --clients 4)

# The tree's own lock sleeps at every wait, and two particular headers break it.  It has a function more, as forks do.
planted_tree() {
    require_trees
    (($(nproc) > 1)) || skip "one CPU"
    cp -a "${TREES[0]}" tree
    sed -i '/^\tSPIN_DELAY();/a\
#ifndef PG_SPINTUNE_TUNED\
\tpg_usleep(3000); status->spins = 0; { volatile int n; for (n = 0; n < 3000000; n++); }\
#elif MAX_SPINS_PER_DELAY == 7\
\tabort();\
#elif MAX_SPINS_PER_DELAY == 9\
\tfor (;;) pg_usleep(1000);\
#endif' "tree/$S_LOCK_C"
    printf '%s\n' 'int fork_version(void);' 'int fork_version(void) { return 1; }' >>"tree/$S_LOCK_C"
}

test_three_locks_take_turns_and_broken_ones_are_dropped_by_name() {
    planted_tree
    assert_status 0 spintune compare "${LOAD[@]}" --one-server --rounds 5 --json \
        --locks "stock,no-delay,$CRASHES,no-load-first+lwlock-spin,$HANGS,$DELAY-fixed4000ns-tries10-sleep100"
    assert_json out '[.others[] | select(.cells != []) | .speedup.estimate > 1] == [true, true, true]'
    assert_json out "(.others[1].reason | contains(\"$CRASHES was dropped: it crashed\")) and (.others[3].reason | contains(\"$HANGS was dropped: it hung\"))"
    assert_json out '.markdown | test("^[|] workload +[|] clients [|] stock, tps [|] +no-delay [|] +no-load-first[+]lwlock_spin_count=400 [|]")'
    is_empty_directory "$TMPDIR"
    ! pgrep -f "$TMPDIR" || fail "a server is left"
}

test_tune_confirms_its_finalist_in_a_server_of_its_own() {
    planted_tree
    cp -a tree before
    assert_status 0 spintune tune --server -o p "${LOAD[@]}" --budget 30 --json
    assert_json out '.evidence == "server" and .rounds >= 15 and (.confirmed_in | contains("own header")) and .speedup.low > 1'
    assert_json out '(.candidates | length) >= 100 and .control != null and (.cells[0] | .tps_a > 0 and .p999_ms_b > 0)'
    assert_contains p/report.html 'p99.9, ms'
    spintune decide p --json >again
    assert_json again ".verdict == $(jq .verdict out)"
    diff -r before tree
    is_empty_directory "$TMPDIR"
}

# The script fails on any server that lacks the setup's table.
test_tune_loads_the_setup_once_for_all_its_servers() {
    planted_tree
    mkdir -m777 shared
    printf '%s\n' 'CREATE DATABASE shop;' '\connect shop' 'CREATE TABLE item AS SELECT 1 AS id;' "\\! echo loaded >>$PWD/shared/loads" >setup.sql
    echo 'SELECT FROM item' >read.sql
    assert_status 0 spintune tune --server -o p "${LOAD[@]}" --setup setup.sql --script read.sql --no-sandbox --budget 10 --json
    assert_json out '(.confirmed_in | contains("own header")) and (.cells[] | select(.scenario == "read.sql") | .tps_b > 0)'
    [[ $(<shared/loads) == loaded ]] || fail "expected one load of the setup, got $(wc -l <shared/loads)"
    is_empty_directory "$TMPDIR"
}

# The tree has one WAL insert lock, which is slow, so that a value from the header shows.
plant_slow_wal_lock() {
    sed -i -e 's/^#define NUM_XLOGINSERT_LOCKS .*/#define NUM_XLOGINSERT_LOCKS 1/' \
        -e '/^\tMyLockNo = lockToTry;/a if (NUM_XLOGINSERT_LOCKS == 1) pg_usleep(500);' "tree/$XLOG_C"
}

test_a_parameter_is_built_and_timed_against_the_tree() {
    planted_tree
    plant_slow_wal_lock
    assert_status 0 spintune compare --pg-source tree --cflags -O0 --workload wal-records --clients 1 --rounds 5 --json \
        --locks stock+wal_insert_locks=8,stock+wal_insert_locks=1
    assert_json out '[.others[].b.parameters.wal_insert_locks] == [8, 1] and .others[0].speedup.low > 2 and .others[1].speedup.estimate < 2'
}

# hwloc reports nine CPUs, so pinning to them is stubbed out.  The script runs in the sandbox.
test_tune_races_wal_insert_locks_on_more_than_8_cpus() {
    planted_tree
    plant_slow_wal_lock
    echo "SELECT pg_logical_emit_message(false, 'test', 'x') FROM generate_series(1, 8)" >wal.sql
    cc -shared -fPIC -x c - -o no_pinning.so <<<'int sched_setaffinity(void) { return 0; }'
    assert_status 0 env HWLOC_SYNTHETIC='core:9 pu:1' LD_PRELOAD="$PWD/no_pinning.so" "$SPINTUNE" \
        tune --server -o p --pg-source tree --cflags -O0 \
        --script wal.sql --clients 9 --budget 10 --json
    assert_json out '.finalist | endswith("+wal_insert_locks=16")'
    assert_json out '(.confirmed_in | contains("own header")) and (.cells[] | select(.scenario == "wal.sql") | .speedup.low > 2)'
    assert_json out '(.verdict == "tuned") == (.parameters == {wal_insert_locks: 16})'
    assert_contains p/samples.jsonl '"phase":"parameter"'
    spintune decide p --json >again
    assert_json again ".verdict == $(jq .verdict out)"
}

test_each_workload_for_locks_runs() {
    planted_tree
    assert_status 0 spintune compare --pg-source tree --cflags -O0 --one-server --locks no-delay --clients 1 --rounds 5 --json
    assert_json out '[.cells[] | select(.succeeded_b > 0).workload] == ["wal-records", "hot-buffer", "key-share", "sequence", "hash-insert", "track-planning", "shm-mq", "spinlock-collapse"]'
}

test_a_signal_during_the_race_leaves_nothing() {
    planted_tree
    # shellcheck source=tests/cli/fault_lib.sh
    . "$SOURCE/tests/cli/fault_lib.sh"
    spintune compare "${LOAD[@]}" --one-server --locks no-delay --rounds 5 # builds, which a signal would undo
    signal_at 'round 2' compare "${LOAD[@]}" --one-server --locks no-delay
}

run_tests
