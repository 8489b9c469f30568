#!/bin/bash
# Verdicts depend on the host, so without a planted lock these tests ask only that a run is whole and consistent.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"

QUICK=(--scenario saturated --workers 2 --budget 9)

test_profile_is_whole_and_its_verdict_can_be_redone() {
    require_two_cpus
    assert_status 0 spintune tune -o p "${QUICK[@]}" --json
    assert_contains err 'pg_spintune: confirming'
    cmp out p/profile.json
    [[ $(echo p/*) == 'p/cflags p/pg_config_spin.h p/profile.json p/report.html p/samples.jsonl' ]]
    assert_json out ".format == 3 and .rounds >= 15 and .cflags == \"$(<p/cflags)\" and .delay_ns.$DELAY > 0"
    assert_json out '(.verdict == "tuned") == (.lock != null) and all(.candidates[]; .sound)'
    assert_json out '["load-first", "no-load-first", "no-delay"] - [.candidates[] | select(.well_known).name] == []'
    spintune decide p/samples.jsonl --json >again
    assert_json again ".verdict == $(jq .verdict out) and (.speedup.low - $(jq .speedup.low out) | fabs) < 1e-6"
    spintune report p --json | cmp - out
    assert_contains p/report.html 'class="interval"'
    assert_not_contains p/report.html '<script'
    is_empty_directory "$TMPDIR"
}

# The tree's own lock sleeps at its first failed try and burns CPU afterwards; a tuned header replaces that.
test_a_planted_slow_lock_is_tuned() {
    require_two_cpus
    make_lock_tree tree
    sed -i '/^ *SPIN_DELAY();/a\
#ifndef PG_SPINTUNE_TUNED\
    for (volatile int n = 0; n < 300000; n++) __asm__("");\
#endif' "tree/$S_LOCK_C"
    assert_contains "tree/$S_LOCK_C" 300000
    # A run that the host disturbed has no verdict on the lock, so only such a run is repeated.
    for _ in {1..4}; do
        assert_status 0 spintune tune -o p --pg-source tree --scenario saturated --workers 2 --budget 14 --json
        [[ $(jq -r .reason out) == *'the host was busy'* ]] || break
    done
    assert_json out '.verdict == "tuned" and .lock != null and .speedup.low > 1.02'
    assert_contains p/pg_config_spin.h PG_SPINTUNE_TUNED
}

long_test_lwlock_spins_race_with_no_spinlock_in_their_scenario() {
    require_two_cpus
    assert_status 0 spintune tune -o p --scenario key-share --workers $((16 * $(nproc))) --budget 16 --json
    assert_json out '(.candidates | length) == 13 and all(.candidates[]; .sound and .lock == null and .parameters.lwlock_spin_count > 0)'
    assert_json out '(.verdict == "tuned") == (.parameters != {}) and all(.cells[]; .cpu_time.estimate > 0)'
    assert_contains p/samples.jsonl '"phase":"lwlock"'
}

test_baseline_is_the_trees_own_lock() {
    require_two_cpus
    make_lock_tree tree
    sed -i 's/^#define TAS(lock).*/#define TAS(lock) 0/' "tree/$S_LOCK_H"
    cp -r tree before
    assert_error 1 'the stock lock failed: it let two workers' spintune tune -o p "${QUICK[@]}" --pg-source tree
    diff -r before tree
    [[ ! -e p ]]
}

# The tree's unlock is slow unless -march is raised, and load-first is the tree's own lock.
long_test_a_lock_gets_no_credit_for_its_flags() {
    require_two_cpus
    probe_satisfies '.cpu.features | any(. == "sse4_2" or . == "crc32")' || skip "an old CPU"
    make_lock_tree tree
    printf '%s\n' '#if !defined(__SSE4_2__) && !defined(__ARM_FEATURE_CRC32)' '#undef S_UNLOCK' \
        '#define S_UNLOCK(lock) do { for (volatile int n = 0; n < 90000; n++); __sync_lock_release(lock); } while (0)' '#endif' >>"tree/$S_LOCK_H"
    assert_status 0 spintune tune -o p --pg-source tree --scenario stat-entry --workers 1 --budget 7 --candidate load-first --json
    assert_json out '.verdict != "tuned" and .speedup.estimate < 1.3 and .flags_speedup.estimate > 1.5 and (.cflags | contains("-march"))'
}

test_with_no_contention_stock_is_kept_at_once() {
    require_two_cpus
    for _ in 1 2 3; do # the run is so short that a moment of other work makes the host busy
        assert_status 0 spintune tune -o p --scenario lwlock,mixed,shm-mq --workers 1,2 --json
        grep -q 'stop other work' out || break
    done
    assert_json out '.verdict == "stock" and (.reason | contains("would gain")) and .candidates == [] and .seconds < 20'
    spintune report p >text
    grep -E ' build .* --pgo$' text
    assert_not_contains text ' apply '
    assert_contains p/report.html 'build --pgo'
    assert_json out '(.headroom | length) == 6 and .states[0].least_ns > 1'
    assert_contains p/report.html 'States of the host'
    assert_contains p/samples.jsonl '"trip_ns":'
}

# A statement takes far longer than a slice here, and waiters' sleeps grow.
long_test_a_very_slow_lock_is_a_result_and_no_hang() {
    require_two_cpus
    make_lock_tree tree
    sed -i 's/^#define S_UNLOCK(lock) \(.*\)/#define S_UNLOCK(lock) (usleep(2000), \1)\nint usleep(unsigned);/' "tree/$S_LOCK_H"
    assert_status 0 spintune tune -o p --pg-source tree --scenario saturated --workers 2,32 --budget 20 --candidate no-delay --json
    assert_json out '.rounds >= 15 and all(.candidates[]; .sound) and .cells[0].stock_throughput < 600'
}

long_test_more_workers_than_wal_locks_exclude_on_release_19() {
    require_two_cpus
    make_lock_tree tree
    echo 'AC_INIT([PostgreSQL], [19devel], [])' >tree/configure.ac
    assert_status 0 spintune tune -o p --pg-source tree --scenario buffer-header,wal-insert --workers 10 --budget 17 --candidate no-delay --json
    assert_json out '.baseline.source == "PostgreSQL 19devel" and .rounds >= 15 and all(.candidates[]; .sound)'
}

test_an_artificial_load_only_guards_unless_it_is_named() {
    assert_status 0 spintune tune --dry-run --json
    assert_json out '[.cells[] | select(.guard_only).scenario] | unique == ["saturated"]'
    assert_status 0 spintune tune --dry-run --json --scenario saturated,lwlock
    assert_json out 'any(.cells[]; .guard_only) | not'
    assert_status 0 spintune tune --dry-run --json --server --pg-source .
    assert_json out '[.cells[] | select(.guard_only).scenario] | unique == ["spinlock-collapse", "tpcb"]'
    echo 'SELECT 1' >mine.sql
    assert_status 0 spintune tune --dry-run --json --server --pg-source . --script mine.sql
    assert_json out '([.cells[] | select(.guard_only | not).scenario] | unique == ["mine.sql"]) and any(.cells[]; .guard_only) and .n_candidates > 100'
}

long_test_a_fork_may_add_functions_and_a_link_error_shows_its_cause() {
    require_two_cpus
    make_lock_tree tree
    printf '%s\n' 'int fork_waits;' 'void fork_wait(void) { fork_waits++;' '    SPIN_DELAY();' '}' >>"tree/$S_LOCK_C"
    assert_status 0 spintune tune -o p "${QUICK[@]}" --pg-source tree --candidate no-delay --cflags '-Wpedantic -Werror' --json
    assert_json out '.rounds >= 15 and all(.candidates[]; .sound)'
    echo 'void only_in_the_server(void); void fork_more(void) { only_in_the_server(); }' >>"tree/$S_LOCK_C"
    assert_error 1 only_in_the_server spintune tune -o p "${QUICK[@]}" --pg-source tree
}

test_no_figure_is_shown_from_a_round_or_two() {
    mkdir p
    jq '.candidates[0] |= . + {mean: 17.89, outcome: "saturated at 2 workers has 17.89 times stock\u0027s tail"}
        | .candidates[0].cells[] |= . + {rounds: 1, speedup: 17.89}' "$DATA/profile-format-1/profile.json" >p/profile.json
    assert_status 0 spintune report p --regenerate
    assert_contains out "$(jq -r '.candidates[0].name' p/profile.json)"
    assert_not_contains out 17.89
    assert_not_contains p/report.html 17.89
}

long_test_busy_host_is_inconclusive_and_says_what_to_do() {
    require_two_cpus
    for _ in $(seq "$(nproc)"); do timeout 60 sh -c 'while :; do :; done' & done
    # shellcheck disable=SC2064 # these jobs, now
    trap "kill $(jobs -p | xargs)" EXIT
    assert_status 0 spintune tune -o p --scenario saturated --workers 2 --budget 12 --candidate "$EVERY_AXIS" --json
    assert_json out '.verdict == "inconclusive" and (.reason | contains("stop other work")) and .slices.measured_again > 0'
    assert_not_contains p/pg_config_spin.h '#undef'
    spintune report p | grep 'Tune again on an idle host'
}

test_one_cpu_is_unmeasured_with_safe_flags() {
    assert_status 0 on_one_cpu "$SPINTUNE" tune -o p --json
    assert_json out ".verdict == \"unmeasured\" and .winner == \"stock\" and .cflags == $(spintune probe --json | jq .cflags)"
    assert_not_contains p/pg_config_spin.h '#undef'
}

test_small_budget_says_what_it_needs() {
    require_two_cpus
    assert_error 2 'needs at least' spintune tune -o p --budget 2
    assert_status 0 spintune tune --dry-run --budget "$(grep -oP 'Give --budget \K\d+' err)"
}

test_plan_scales_to_a_large_host() {
    probe_satisfies '.cpu.quota_cpus == null' || skip "a CPU quota is in force"
    export HWLOC_SYNTHETIC='pack:2 core:96 pu:1'
    assert_status 0 spintune tune --dry-run --json
    assert_json out '.expected_seconds <= 300 and ([.cells[].workers] | unique) == [1, 2, 8, 32, 96, 192, 768]'
    assert_json out '.cpu_order[:4] == [0, 96, 1, 97]'
    assert_status 0 spintune tune --dry-run --workers 1024 --scenario lwlock
    assert_contains out '1024 workers'
}

test_a_dump_is_planned_for_any_number_of_cpus() {
    assert_status 0 spintune tune --dry-run --cpuinfo "$DATA/cpuinfo/zen4.txt" --cc 'clang --target=x86_64-linux-gnu' --cpus 96 --json
    assert_json out '.timed_cpus == 96 and .unmeasured == null and .expected_seconds > 100 and ([.cells[].workers] | max) == 384'
    assert_error 2 'goes with --dry-run' spintune tune -o p --cpus 2
}

test_bad_usage_is_refused_before_any_work() {
    assert_error 2 'no output directory' spintune tune
    assert_error 2 'from 1 to 1024' spintune tune -o p --workers 1025
    assert_error 2 'Choose from' spintune tune -o p --scenario wal
    assert_error 2 'must be a number' spintune tune -o p --budget 1,5
    assert_error 2 'no candidate "nothing"' spintune tune -o p --candidate nothing
    assert_error 2 'pg_spintune pick' spintune tune -o p --candidate no-delay --cpuinfo "$DATA/cpuinfo/zen4.txt"
    assert_error 2 'needs a tree' spintune tune -o p --server
    assert_error 2 'go with --server' spintune tune -o p --clients 4
    assert_error 2 'give --clients' spintune tune -o p --server --pg-source . --workers 4
    assert_error 2 'Unknown option' spintune tune -o p --frobnicate
    assert_error 2 'no command' spintune frobnicate
    [[ ! -e p ]]
}

run_tests
