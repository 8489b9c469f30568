#!/bin/bash
# The lock files of real releases.
# shellcheck source=tests/postgres/lib.sh
. "$(dirname "$0")/lib.sh"

test_apply_diff_and_revert_agree() {
    require_trees
    make_tuned_profile p "$EVERY_AXIS"
    for tree in "${TREES[@]}"; do
        rm -rf stock applied patched
        for copy in stock applied patched; do make_lock_tree $copy "$tree"; done
        spintune apply p applied
        spintune apply p patched --diff | patch -d patched -p1 -F0
        diff -r applied patched
        compile_lock applied -c
        spintune apply p applied --revert
        diff -r stock applied
    done
}

test_rpm_patch_gives_the_same_hooks() {
    require_trees
    make_tuned_profile p "$EVERY_AXIS"
    cp "$DATA/postgresql.spec" .
    spintune package p --rpm postgresql.spec
    for tree in "${TREES[@]}"; do
        rm -rf applied patched
        for copy in applied patched; do make_lock_tree $copy "$tree"; done
        spintune apply p applied
        patch -d patched -p1 -F0 <pg_spintune.patch
        cmp {applied,patched}/"$S_LOCK_C"
        compile_lock patched -c
    done
}

test_patch_in_markdown_applies() {
    require_trees
    make_tuned_profile p "$EVERY_AXIS"
    for tree in "${TREES[@]}"; do
        rm -rf patched
        make_lock_tree patched "$tree"
        spintune report p --markdown | patch -d patched -p1 -F0
        cmp p/pg_config_spin.h patched/src/include/storage/pg_config_spin.h
        compile_lock patched -c
    done
}

test_baseline_is_each_trees_lock_with_local_edits() {
    require_trees
    for tree in "${TREES[@]}"; do
        rm -rf edited before
        make_lock_tree edited "$tree"
        sed -i 's/^#define MAX_SPINS_PER_DELAY 1000/#define MAX_SPINS_PER_DELAY 777/' "edited/$S_LOCK_C"
        cp -r edited before
        assert_status 0 spintune tune -o p --json --pg-source edited --scenario saturated --workers 2 --budget 7
        assert_json out '(.baseline.lock | contains("to 777 spins")) and all(.candidates[]?; .sound)'
        diff -r before edited
    done
}

test_reference_behaves_as_release_18() {
    local real=
    for tree in "${TREES[@]}"; do
        if grep -q 'AC_INIT(\[PostgreSQL\], \[18' "$tree/configure.ac"; then real=$tree; fi
    done
    [[ -n $real ]] || skip "no tree of release 18"
    make_lock_tree reference
    for pair in x86_64:zen4 aarch64:n1; do
        require_programs "${pair%:*}-linux-gnu-gcc" "qemu-${pair%:*}"
        for tree in reference "$real"; do
            CC=${pair%:*}-linux-gnu-gcc compile_lock "$tree" "$SOURCE/tests/tools/lock_trace.c" -static -o trace
            "qemu-${pair%:*}" ./trace >"${tree##*/}.trace"
        done
        cmp reference.trace "${real##*/}.trace"
        for line in 'after 100 spins, sleeps 1000 us' 'after 10 spins' 'after 1000 spins' 'stuck after 1000 sleeps'; do
            assert_contains reference.trace "$line"
        done
        spintune tune -o p --cpuinfo "$DATA/cpuinfo/${pair#*:}.txt"
        assert_status 0 spintune apply p "$real" --diff # the same delay and plain load, too
        assert_not_contains err differs
    done
}

run_tests
