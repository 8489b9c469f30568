#!/bin/bash
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"

test_every_command_calls_it_picked_and_unproven() {
    assert_status 0 spintune pick -o p --lock No-Delay --json
    assert_json out '.verdict == "picked" and .evidence == "none" and .winner == "no-delay" and .lock.delay == "none" and .speedup.estimate == null'
    make_lock_tree tree
    cp "$DATA/postgresql.spec" .
    for command in 'pick -o p --lock no-delay' 'report p' 'check p' 'apply p tree' 'merge -o m p p' 'package p --rpm postgresql.spec'; do
        # shellcheck disable=SC2086 # a command line
        assert_status 0 spintune $command
        assert_contains out picked
        assert_contains out unproven
    done
    assert_contains p/report.html unproven
    assert_contains p/pg_config_spin.h unproven
    compile_lock tree "$SOURCE/tests/tools/lock_trace.c" -o server
    assert_status 0 spintune audit server --profile p --json
    assert_json out ".totals.$DELAY == 0"
}

test_every_listed_name_can_be_written_and_none_is_burst() {
    assert_status 0 spintune pick --list --json
    assert_json out '(.locks | length) > 100 and (["stock", "no-delay", "no-load-first"] - .locks) == [] and all(.locks[]; contains("burst") | not)'
    assert_json out '.well_known != [] and .grid != []'
    for name in $(jq -r '.well_known[], .grid[0], .grid[-1]' out); do
        spintune pick -o p --lock "$name" --json >picked
        assert_json picked ".winner == \"$name\" and (.lock == null and .parameters == {}) == (.winner == \"stock\")"
    done
}

test_a_time_becomes_a_count_on_this_cpu() {
    spintune pick -o short --lock "$DELAY-fixed1000ns-tries2-sleep50" --json >short.json
    spintune pick -o long --lock "$DELAY-fixed20000ns-tries2-sleep50-noload" --json >long.json
    assert_json long.json ".lock | .count > 5 * $(jq .lock.count short.json) and .max_spins == 2 and .min_spins == 2 and (.load_first | not)"
}

long_test_arm_locks_and_atomics_from_a_cpuinfo_file() {
    require_programs aarch64-linux-gnu-gcc
    local n1=(--cpuinfo "$DATA/cpuinfo/n1.txt")
    for mode in llsc outline lse; do
        assert_status 0 spintune pick -o p --lock no-isb --atomics $mode "${n1[@]}" --json
        assert_json out ".atomics == \"$mode\" and .lock.delay == \"none\" and (.required_features | any(. == \"atomics\")) == (.atomics == \"lse\")"
    done
    assert_status 0 spintune pick -o p --lock isb-fixed64-tries10-sleep100 "${n1[@]}" --json
    assert_json out '.lock.count == 64'
    assert_error 2 'needs calibration on the target CPU' spintune pick -o q --lock isb-fixed4000ns-tries10-sleep100 "${n1[@]}"
    assert_error 2 'no candidate "sb"' spintune pick -o q --lock sb "${n1[@]}"
    assert_error 2 'cannot be had' spintune pick -o q --lock isb --atomics lse --cpuinfo "$DATA/cpuinfo/a72.txt"
    [[ ! -e q ]]
}

test_bad_names_are_refused() {
    for name in control nothing "$DELAY-fixed0-tries10-sleep100" "$DELAY-fixed1-tries1-sleep100" "$DELAY-fixed1-tries10-sleep5" \
        none-fixed100ns-tries10-sleep100 "$DELAY-fixed99999-tries10-sleep100" "$DELAY"$'-fixed1-tries10-sleep100\n'; do
        assert_error 2 'no candidate' spintune pick -o p --lock "$name"
    done
    assert_error 2 'no lock is named' spintune pick -o p
    assert_error 2 'no output directory' spintune pick --lock no-delay
    assert_error 2 'no mode of atomics' spintune pick -o p --lock no-delay --atomics fast
    [[ ! -e p ]]
}

run_tests
