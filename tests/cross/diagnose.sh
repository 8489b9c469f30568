#!/bin/bash
# diagnose on AArch64 programs of each mode of atomics, with samples placed at known addresses.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"

GCC=aarch64-linux-gnu-gcc
ATOMIC='\t(swp|cas|ldset|stl?xr)'

# after FUNCTION PATTERN: the address of the instruction after its first that matches.
after() { awk "/<$1>:/,/^\$/" listing | grep -P -m1 -A1 "$2" | sed -n '2s/:.*//p'; }

# on_atomic COUNT FUNCTION: samples where that function's atomic is, which may be in a helper that it calls.
on_atomic() {
    local helper
    helper=$(awk "/<$2>:/,/^\$/" listing | grep -oP -m1 '<\K__aarch64_\w+' || true)
    if [[ -n $helper ]]; then
        echo "$1 4 $(after "$helper" "$ATOMIC") $(after "$2" __aarch64_)"
    else
        echo "$1 4 $(after "$2" "$ATOMIC")"
    fi
}

test_each_mode_is_attributed_alike_stripped_or_not() {
    require_programs $GCC clang
    make_lock_tree tree
    local compiler pair
    for compiler in $GCC 'clang --target=aarch64-linux-gnu'; do
        for pair in llsc:-mno-outline-atomics outline:-moutline-atomics lse:-march=armv8.1-a; do
            CC=$compiler compile_lock tree "${pair#*:}" -fPIE -pie -rdynamic -x c "$DATA/lock_sites.c.in" -o postgres
            aarch64-linux-gnu-objdump -d --no-show-raw-insn postgres >listing
            {
                on_atomic 400 GetXLogInsertRecPtr
                on_atomic 100 s_lock
                on_atomic 80 LWLockAcquire
                on_atomic 40 BufferGetLSNAtomic
                on_atomic 20 swap_counter
                echo "200 4 $(after plain_work '\tldr')"
                echo "160 4 $(after GetXLogInsertRecPtr '\t(udiv|u?mul[lh]?)')"
            } >samples
            for _ in symbols stripped; do
                "$BUILD/tests/fake_recording" "$PWD/postgres" perf.data <samples
                assert_status 0 spintune diagnose --perf-data perf.data --json
                assert_json out ".verdict == \"contended\" and .lock_share == 0.64 and .waiting_share == 0.1 and .binary.atomics == \"${pair%%:*}\""
                assert_json out '[.kinds[].share] == [0.5, 0.04, 0.08, 0.02] and .concurrency == 4'
                assert_json out '[.sites[].function] == ["GetXLogInsertRecPtr", "s_lock", "LWLockAcquire", "BufferGetLSNAtomic", "swap_counter"]'
                aarch64-linux-gnu-strip postgres
            done
        done
    done
}

test_a_helper_with_no_caller_recorded_still_counts() {
    require_programs $GCC
    make_lock_tree tree
    CC=$GCC compile_lock tree -moutline-atomics -fPIE -pie -rdynamic -x c "$DATA/lock_sites.c.in" -o postgres
    aarch64-linux-gnu-objdump -d --no-show-raw-insn postgres >listing
    aarch64-linux-gnu-strip postgres
    on_atomic 100 GetXLogInsertRecPtr | sed -E 's/ +[0-9a-f]+$//' | "$BUILD/tests/fake_recording" "$PWD/postgres" perf.data
    assert_status 0 spintune diagnose --perf-data perf.data --json
    assert_json out '.kinds[0].share == 1 and .sites[0].function == "(an outline atomic)" and .most_gain == null'
}

test_waiting_for_a_spinlock_is_not_blamed_on_an_lwlock() {
    require_programs $GCC
    make_lock_tree tree
    CC=$GCC compile_lock tree -march=armv8.1-a -fPIE -pie -x c "$DATA/lock_sites.c.in" -o postgres
    aarch64-linux-gnu-objdump -d --no-show-raw-insn postgres >listing
    { on_atomic 400 s_lock; on_atomic 200 LWLockAcquire; on_atomic 100 GetXLogInsertRecPtr; } |
        "$BUILD/tests/fake_recording" "$PWD/postgres" perf.data
    assert_status 0 spintune diagnose --perf-data perf.data --json
    assert_json out '.workload == "spinlock-collapse"'
}

run_tests
