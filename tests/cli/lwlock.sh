#!/bin/bash
# The spin before an LWLock sleep, through every command that needs no real server.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"

make_tree() {
    make_lock_tree "$1"
    install -Dm644 "$DATA/lwlock.c.in" "$1/$LWLOCK_C"
}

add_buffer_lock() {
    printf '%s\n' 'BufferLockAcquire() {' $'\t\tif (!mustwait) {' 'break;' '}' $'\t\tBufferLockQueueSelf(buf_hdr, mode);' '}' |
        install -Dm644 /dev/stdin "$1/$BUFMGR_C"
}

# assert_spins TREE [RUNNER...]: that tree's lock reads its state at most 10 times, and only then sleeps.
assert_spins() {
    ${CC:-cc} -static -std=gnu99 -Wall -Wshadow -Wdeclaration-after-statement -Werror -I"$SOURCE/kernels/shim" -I"$1/src/include" "$1/$LWLOCK_C" -o lock
    [[ $("${@:2}" ./lock 0 0) == 'reads=0 attempts=1 sleeps=0 at_once=1' ]]
    [[ $("${@:2}" ./lock 1 4) == 'reads=4 attempts=2 sleeps=0 at_once=0' ]]
    [[ $("${@:2}" ./lock 256 11) == 'reads=10 attempts=2 sleeps=1 at_once=0' ]]
}

test_spin_is_bounded_only_reads_and_is_reverted() {
    make_tree tree
    echo 'int before_release_19;' | install -Dm644 /dev/stdin "tree/$BUFMGR_C"
    cp -a tree before
    spintune pick -o p --lock no-delay+lwlock_spin_count=10+lwlock_delay_count=8+lwlock_backoff=1
    spintune apply p tree
    assert_spins tree
    objdump -d lock >listing
    assert_contains listing "$DELAY" # although the spinlock has no delay
    cmp {before,tree}/"$BUFMGR_C"
    spintune apply --revert tree
    diff -r before tree
}

test_arm_header_spins_under_emulation() {
    require_programs aarch64-linux-gnu-gcc qemu-aarch64
    make_tree tree
    make_tuned_profile p sb+lwlock_spin_count=10 "$DATA/cpuinfo/v2.txt"
    spintune apply p tree
    CC=aarch64-linux-gnu-gcc assert_spins tree qemu-aarch64 -cpu max
    spintune audit lock --json >out
    assert_json out '.totals.sb == 1'
}

test_release_19_gets_the_hook_for_page_locks() {
    make_tree tree
    add_buffer_lock tree
    spintune pick -o p --lock LWLock-spin
    assert_json p/profile.json '.winner == "lwlock-spin" and .lock == null and .parameters == {lwlock_spin_count: 400}'
    spintune apply p tree
    assert_contains "tree/$BUFMGR_C" PG_SPINTUNE_AT_BufferLockQueueSelf
    spintune apply --revert tree
    sed -i 's/BufferLockQueueSelf/QueueInAnotherWay/' "tree/$BUFMGR_C"
    assert_error 1 'BufferLockQueueSelf' spintune apply p tree
}

test_rpm_patch_follows_the_specs_release() {
    make_tuned_profile p lwlock_spin_count=10
    sed -E 's/^Version:.*/Version: 19.1/' "$DATA/postgresql.spec" >pg.spec
    spintune package p --rpm pg.spec
    make_tree tree
    add_buffer_lock tree
    echo '#define DEFAULT_SPINS_PER_DELAY  100' >"tree/$S_LOCK_H"
    printf '#define MAX_DELAY_USEC\t\t1000000L\nperform_spin_delay(SpinDelayStatus *status)\n{\n\tSPIN_DELAY();\n}\n' >"tree/$S_LOCK_C"
    patch -d tree -p1 -F0 <pg_spintune.patch
    assert_spins tree
    assert_contains "tree/$BUFMGR_C" PG_SPINTUNE_AT_BufferLockQueueSelf
    sed -E 's/^Version:.*/Version: 18.1/' "$DATA/postgresql.spec" >pg.spec
    spintune package p --rpm pg.spec
    assert_not_contains pg_spintune.patch "$BUFMGR_C"
    sed -E 's/^Version:.*/Version: %{given_elsewhere}/' "$DATA/postgresql.spec" >pg.spec
    assert_error 1 "cannot tell the spec's release" spintune package p --rpm pg.spec
}

test_names_are_listed_and_limited() {
    spintune pick --list --json >list
    assert_json list '.well_known | any(. == "lwlock-spin")'
    assert_error 2 'is 1000000; expected at most 100000' spintune pick -o p --lock lwlock_spin_count=1000+lwlock_delay_count=1000
    spintune tune --dry-run --json --server --pg-source . --workload sequence --clients 4 --cpus 8 >plan
    assert_json plan '[.cells[] | [.scenario, .workers, .guard_only]] | sort == [["sequence", 4, false], ["tpcb", 128, true]]'
}

# There the call is the body of a condition, so the header's statements must not go before it.
test_a_fork_without_the_anchor_is_tuned_without_the_spin_and_told_so() {
    require_two_cpus
    make_tree tree
    sed -i 's|/\* add to the queue \*/|if (mode)|' "tree/$LWLOCK_C"
    echo 'AC_INIT([PostgreSQL], [20devel], [])' >tree/configure.ac
    assert_status 0 spintune tune -o p --pg-source tree --scenario sequence,buffer-header --workers 2
    assert_contains out 'tuned without lwlock_spin_count'
    assert_contains out 'PostgreSQL 20devel is newer than'
    assert_json p/profile.json '.verdict != "tuned" and .parameters == {} and all(.headroom[]; .guard_only)'
    assert_error 1 LWLockQueueSelf spintune tune -o p --pg-source tree --scenario sequence --workers 2 --candidate lwlock-spin
}

run_tests
