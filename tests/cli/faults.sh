#!/bin/bash
# Whatever goes wrong, a command ends in success or a clear error, leaves nothing running or lying
# about, and keeps the user's files whole.
# shellcheck source=tests/cli/fault_lib.sh
. "$(dirname "$0")/fault_lib.sh"

QUICK=(--scenario saturated --workers 2 --budget 8 --candidate no-load-first)
if [[ $ARCH == x86_64 ]]; then DUMP=$DATA/cpuinfo/zen4.txt; else DUMP=$DATA/cpuinfo/v2.txt; fi

long_test_signals_at_each_stage_of_tune() {
    require_two_cpus
    make_tuned_profile p no-delay
    cp -r p before
    PATH=$(make_stalling_path cc) signal_at stalled tune -o p
    for stage in building 'timing the well-known' racing; do
        signal_at "$stage" tune -o p --scenario saturated --workers 2 --budget 7
    done
    signal_at confirming tune -o p "${QUICK[@]}"
    diff -r before p
    ! compgen -G '.pg_spintune-*' || fail "a staging directory is left"
}

long_test_signals_while_other_commands_wait() {
    make_lock_tree tree
    cp -r tree before
    make_tuned_profile p no-delay
    cp "$DATA/postgresql.spec" .
    PATH=$(make_stalling_path cc) signal_at stalled probe
    PATH=$(make_stalling_path cc) signal_at stalled apply p tree
    PATH=$(make_stalling_path "$ARCH-linux-gnu-objdump") signal_at stalled audit "$SPINTUNE"
    PATH=$(make_stalling_path diff) signal_at stalled package p --rpm postgresql.spec
    diff -r before tree
    cmp postgresql.spec "$DATA/postgresql.spec"
}

test_signal_while_waiting_for_input() {
    mkfifo pipe
    exec 3<>pipe
    for command in 'decide pipe' 'probe --cpuinfo pipe'; do
        # shellcheck disable=SC2086 # a command and its arguments
        assert_status 124 timeout -k 20 0.3 "$SPINTUNE" $command
    done
}

long_test_killed_worker_ends_in_a_verdict_or_an_error() {
    require_two_cpus
    spintune tune -o p "${QUICK[@]}" >out 2>err &
    local tool=$!
    kill_a_worker() { pkill -KILL -n -P "$(pgrep -o -f "$TMPDIR/.*/plan")"; }
    wait_until kill_a_worker
    if wait $tool; then assert_contains out Verdict; else assert_contains err 'lost a worker'; fi
    wait_until has_no_processes
}

test_full_disk() {
    require_mounts
    make_lock_tree tree
    make_tuned_profile p no-delay
    cp "$DATA/postgresql.spec" .
    export -f spintune
    export DUMP
    # shellcheck disable=SC2016 # for the inner shell
    for command in 'tune -o disk/p --cpuinfo $DUMP' 'merge -o disk/p p' 'apply p disk/tree' 'package p --rpm disk/postgresql.spec' \
        'report disk/p --regenerate'; do
        assert_error 1 'No space left' on_small_disk 256 '' "cp -r p tree postgresql.spec disk; rm -rf before; cp -r disk before
            cat /dev/zero >disk/filler 2>/dev/null || true
            trap 'diff -r -x filler before disk || exit 9' EXIT; spintune $command"
    done
    assert_error 1 'No space left' on_small_disk 48 '' "TMPDIR=$PWD/disk spintune tune -o p ${QUICK[*]}"
    assert_error 1 'cannot write the result' bash -c 'spintune report p >/dev/full'
}

test_read_only_output_and_unusable_tmpdir() {
    assert_error 1 'Set TMPDIR' env TMPDIR=/nonexistent "$SPINTUNE" probe
    require_mounts
    export -f spintune
    assert_error 1 'Read-only file system' on_small_disk 64 ,ro 'spintune tune -o disk/p'
    make_lock_tree tree
    make_tuned_profile q no-delay
    cp "$DATA/postgresql.spec" .
    for command in 'merge -o disk/m q' 'apply q disk/tree' 'package q --rpm disk/postgresql.spec' 'report disk/q --regenerate'; do
        assert_error 1 'Read-only file system' on_small_disk 256 '' "cp -r q tree postgresql.spec disk; mount -o remount,ro disk; spintune $command"
    done
    assert_error 1 noexec on_small_disk 9000 ,noexec "TMPDIR=$PWD/disk spintune tune -o p"
}

test_links_are_followed_and_pipes_are_not_replaced() {
    make_tuned_profile p no-delay
    cp "$DATA/postgresql.spec" real.spec
    ln -s real.spec link.spec
    spintune package p --rpm link.spec
    [[ -L link.spec ]]
    assert_contains real.spec pg_spintune.patch

    mkfifo pipe
    cat real.spec >pipe &
    assert_error 1 'not a regular file' spintune package p --rpm pipe
    assert_error 1 'not a regular file' spintune compare a b --html pipe
    [[ -p pipe ]]
}

test_missing_tools_are_named() {
    require_two_cpus
    for missing in ninja cc objdump; do
        rm -rf bin; mkdir bin
        for tool in ninja cc objdump as ld sed; do
            [[ $tool == "$missing" ]] || ln -s "$(command -v $tool)" bin
        done
        assert_error 1 "cannot run \"$missing\": not found" env PATH="$PWD/bin" "$SPINTUNE" tune -o p "${QUICK[@]}"
    done
    [[ ! -e p ]]
}

test_too_few_processes() {
    require_two_cpus
    require_own_user
    for limit in 1 3 6; do assert_error 1 fork limited $limit tune -o p "${QUICK[@]}"; done
    assert_error 1 'ulimit -u' limited 40 tune -o p "${QUICK[@]}" --workers 64 --budget 20
    make_tuned_profile q no-delay
    make_lock_tree tree
    cp "$DATA/postgresql.spec" .
    for command in probe 'merge -o p q' 'apply q tree --diff' 'audit pg_spintune' 'package q --rpm postgresql.spec'; do
        # shellcheck disable=SC2086 # a command and its arguments
        assert_error 1 'Resource temporarily unavailable' limited 1 $command
    done
    wait_until has_no_processes
    is_empty_directory "$TMPDIR"
}

test_audit_and_check_on_one_cpu() {
    make_tuned_profile p no-delay
    spintune audit "$SPINTUNE" >expected
    on_one_cpu "$SPINTUNE" audit "$SPINTUNE" | cmp - expected
    assert_status 0 on_one_cpu "$SPINTUNE" check p
}

long_test_two_runs_at_once_leave_one_whole_profile() {
    for _ in {1..5}; do
        spintune tune -o p --cpuinfo "$DUMP" --portable &
        spintune tune -o p --cpuinfo "$DUMP"
        wait $!
        spintune report p
        [[ $(ls -A) == p ]]
    done
    require_two_cpus
    spintune tune -o p "${QUICK[@]}" &
    spintune tune -o p "${QUICK[@]}"
    wait $!
    assert_json p/profile.json '.lock == null'
}

long_test_progress_fits_a_narrow_terminal() {
    require_two_cpus
    type -P script || skip "no script"
    SHELL=/bin/bash command script -qec "stty cols 40; '$SPINTUNE' tune -o p ${QUICK[*]} >out" /dev/null </dev/null >screen
    tr '\r' '\n' <screen | sed 's/\x1b\[K//' >lines
    assert_contains lines 'confirming'
    [[ $(wc -L <lines) == 39 ]]
}

long_test_decimal_comma_locale() {
    require_two_cpus
    use_decimal_commas
    assert_status 0 spintune tune -o p "${QUICK[@]}" --min-gain 2.5
    grep -E 'has [0-9]\.[0-9]{2} times|busy|rounds and' out
    assert_json p/profile.json '.limits.min_gain_percent == 2.5'
}

long_test_awkward_paths_and_the_commands_printed_for_them() {
    local odd="a b'c\"\$d é"
    mkdir -p "$odd/tmp"
    make_lock_tree "$odd/tree"
    write_script "$odd/tree/configure" <<<'printf "%s\n" "$@" >given; printf "all clean:\n" >Makefile'
    ln -s "$(command -v cc)" "$odd/cc"
    TMPDIR=$PWD/$odd/tmp assert_status 0 spintune tune -o "$odd/p" --pg-source "$odd/tree" --cc "${odd@Q}/cc" --instance "<i>$odd" "${QUICK[@]}"
    assert_not_contains "$odd/p/report.html" '<i>'
    assert_status 0 spintune pick -o "$odd/p" --pg-source "$odd/tree" --cc "${odd@Q}/cc" --lock no-delay
    sed '1,/Next:/d' out | bash -e
    assert_contains "$odd/tree/given" "CFLAGS=$(<"$odd/p/cflags")"
    cmp "$odd/p/pg_config_spin.h" "$odd/tree/src/include/storage/pg_config_spin.h"
    cp "$SPINTUNE" "$DATA/postgresql.spec" "$odd"
    spintune audit "$odd"
    spintune check "$odd/p"
    spintune merge -o "$odd/m" "$odd/p"
    spintune package "$odd/m" --rpm "$odd/postgresql.spec"
    spintune tune -o $'not utf-8 \xff' --cpuinfo "$DUMP" --json | jq .id
    TMPDIR=$PWD/$odd/tmp assert_error 1 'Set TMPDIR' spintune build --pg-source "$odd/tree" --prefix prefix
}

test_input_past_the_limits_is_refused_under_a_memory_cap() {
    capped() { prlimit --as=$((600 << 20)) timeout -k 1 60 "$SPINTUNE" "$@"; }
    endless() { capped "$@" < <(yes); }
    mkdir p
    ln -s /dev/stdin p/profile.json
    assert_error 1 'limit of 32 MB' endless probe --cpuinfo /dev/stdin
    assert_error 1 'limit of 64 MB' endless decide -
    assert_error 1 'limit of' endless report p
    assert_error 1 'limit of 16 MB' endless package "$DATA/profile-format-1" --rpm /dev/stdin
    assert_error 1 'limit of 16 MB' endless compare a b --script /dev/stdin
    assert_error 1 'no samples whose phase' capped decide - < <(seq -f '{"phase":"%.0f"}' 1000000)
    rm p/profile.json
    jq '.cpu.features = [range(100000) | tostring]' "$DATA/profile-format-1/profile.json" >p/profile.json
    assert_error 1 'more than 1024 names' capped merge -o merged p p
    assert_error 1 'not plain text' capped decide /dev/zero
    assert_error 1 'not a regular file' capped audit /dev/zero
    assert_error 2 'longer than' capped probe --cflags "$(printf -- '-g %.0s' {1..9000})"
}

test_ignored_sigchld_fails_no_child() {
    assert_status 0 env --ignore-signal=CHLD "$SPINTUNE" pick -o p --lock stock --json
    assert_json out '.cflags | contains("-march=")'
    assert_error 1 'exited with status' env --ignore-signal=CHLD "$SPINTUNE" probe --cflags -fno-such-flag
}

run_tests
