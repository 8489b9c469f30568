#!/bin/bash
# The faults of faults.sh, for the two commands that run servers.
# shellcheck source=tests/cli/fault_lib.sh
. "$(dirname "$0")/fault_lib.sh"

BRIEF=(--workload spinlock-storm --rounds 5)

long_test_signals_at_each_step_of_build() {
    make_instant_release
    cp -r tree before
    for step in configure make regress; do
        STALL=$step signal_at stalled build --pg-source tree --prefix prefix
    done
    signal_at training build --pg-source tree --prefix prefix --pgo
    PATH=$(make_stalling_path "$ARCH-linux-gnu-objdump") signal_at stalled build --pg-source tree --prefix prefix
    mkdir stall-cp
    write_script stall-cp/cp <<<"[[ \$* != *preserve=links* ]] || { $(command -v cp) \"\$@\"; echo stalled >>err; exec sleep 600; }; exec $(command -v cp) \"\$@\""
    PATH=$PWD/stall-cp:$PATH signal_at stalled build --pg-source tree --prefix prefix
    wait_until eval '! compgen -G ".pg_spintune-*"'
    [[ ! -e prefix ]]
    diff -r before tree
}

long_test_signals_at_each_stage_of_compare() {
    require_server
    for stage in 'making the clusters' 'warming up' 'round 2'; do
        signal_at "$stage" compare "$INSTALLED" "$INSTALLED" "${BRIEF[@]}"
    done
}

long_test_server_that_dies_is_reported() {
    require_server
    : >err
    spintune compare "$INSTALLED" "$INSTALLED" "${BRIEF[@]}" >out 2>err &
    wait_until grep -q 'round 2' err
    wait_until pkill -KILL -o -f "unix_socket_directories=\"$TMPDIR/"
    ! wait $! || fail "there is a verdict: $(<out)"
    assert_contains err 'pg_spintune: error: '
    wait_until has_no_processes
    is_empty_directory "$TMPDIR"
}

long_test_full_and_read_only_disks() {
    make_instant_release
    require_mounts
    ((EUID == 0)) || skip "a server cannot run as the root of a user namespace"
    export -f spintune
    assert_error 1 'No space left' on_small_disk 256 '' "echo mine >disk/file
        trap '[[ \$(ls -A disk) == file ]] || exit 9' EXIT; spintune build --pg-source tree --prefix disk"
    assert_error 1 'Read-only file system' on_small_disk 256 ,ro 'spintune build --pg-source tree --prefix disk/prefix'
    assert_error 1 'Read-only file system' on_small_disk 256 ,ro "spintune compare $INSTALLED $INSTALLED --html disk/page"
    assert_error 1 noexec on_small_disk 9000 ,noexec "TMPDIR=$PWD/disk spintune build --pg-source tree --prefix prefix"
    for kilobytes in 9000 120000; do
        assert_error 1 ' space' on_small_disk $kilobytes '' "TMPDIR=$PWD/disk spintune compare $INSTALLED $INSTALLED ${BRIEF[*]}"
    done
    ! pgrep -f "$PWD/disk" || fail "a server is left"
}

test_too_few_processes() {
    make_instant_release
    require_own_user
    assert_error 1 'Resource temporarily unavailable' limited 2 build --pg-source tree --prefix prefix
    assert_error 1 'Resource temporarily unavailable' limited 30 compare "$INSTALLED" "$INSTALLED" "${BRIEF[@]}" --clients 40
    wait_until has_no_processes
}

long_test_two_at_once_on_one_cpu_in_a_decimal_comma_locale() {
    make_instant_release
    use_decimal_commas
    on_one_cpu "$SPINTUNE" build --pg-source tree --prefix prefix &
    on_one_cpu "$SPINTUNE" build --pg-source tree --prefix prefix
    wait $!
    local odd="a b'c\"\$d é"
    mv prefix "$odd"
    on_one_cpu "$SPINTUNE" compare "$odd" "$INSTALLED" "${BRIEF[@]}" --html "$odd/page" >first &
    on_one_cpu "$SPINTUNE" compare "$odd" "$INSTALLED" "${BRIEF[@]}" >second
    wait $!
    for file in first second "$odd/page"; do grep -E 'B has [0-9]\.[0-9]{3} times' "$file"; done
    is_empty_directory "$TMPDIR"
}

long_test_prefix_that_only_root_can_reach() {
    make_instant_release
    ((EUID == 0)) || skip "needs root"
    spintune build --pg-source tree --prefix private/prefix
    chmod 700 private
    assert_status 0 spintune compare private/prefix "$INSTALLED" "${BRIEF[@]}" --json
    assert_json out '.cells[0].tps_a > 0'
    [[ $(stat -c %a private) == 700 ]]
}

run_tests
