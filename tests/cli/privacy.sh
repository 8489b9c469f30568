#!/bin/bash
# What other local users can read while we work, and the modes of what we leave.
# shellcheck source=tests/cli/fault_lib.sh
. "$(dirname "$0")/fault_lib.sh"

BRIEF=(--clients 1 --rounds 5)

# Even a daemon that has the servers' user and its usual group.
assert_private_files() {
    local file user
    find "$TMPDIR" -type f \( -name '*.sql' -o -name '*.log' -o -name 's_lock.*' \) >files
    [[ -s files ]] || fail "no file to check"
    while read -r file; do
        for user in games nobody; do
            ! setpriv --reuid=$user --regid="$(id -g nobody)" --clear-groups test -r "$file" || fail "$user can read $file"
        done
    done <files
}

test_source_and_log_of_build_are_private() {
    ((EUID == 0)) || skip "needs other users"
    make_instant_release
    STALL="make" "$SPINTUNE" build --pg-source tree --prefix prefix >out 2>>err &
    wait_until grep -q stalled err
    (assert_private_files) || { kill $!; false; }
    kill $!
    wait_until is_empty_directory "$TMPDIR"
}

test_kept_log_is_private() {
    make_lock_tree tree
    write_script tree/configure <<<'exit 1'
    assert_error 1 'The log is' spintune build --pg-source tree --prefix prefix
    [[ $(stat -c %a "$TMPDIR"/*.log) == 600 ]]
}

test_scripts_and_server_logs_are_private() {
    ((EUID == 0)) || skip "needs other users"
    require_server
    echo 'SELECT 1' >setup.sql
    echo 'SELECT pg_sleep(600) -- a_secret' >script.sql
    "$SPINTUNE" compare "$INSTALLED" "$INSTALLED" --setup setup.sql --script script.sql "${BRIEF[@]}" >out 2>err &
    wait_until grep -rq --include='*.sql' a_secret "$TMPDIR"
    (assert_private_files) || { kill $!; false; }
    kill $!
    wait_until is_empty_directory "$TMPDIR"
}

long_test_report_follows_the_umask() {
    require_server
    echo 'SELECT 1' >script.sql
    umask 077
    spintune compare "$INSTALLED" "$INSTALLED" --script script.sql "${BRIEF[@]}" --html page
    [[ $(stat -c %a page) == 600 ]]
}

test_prefix_follows_the_umask_and_replaced_files_keep_their_mode() {
    make_instant_release
    umask 077
    spintune build --pg-source tree --prefix new/prefix
    [[ $(stat -c %a new new/prefix/{.,bin,bulk} | xargs) == '700 700 700 600' ]]
    chmod 644 new/prefix/bulk
    spintune build --pg-source tree --prefix new/prefix
    [[ $(stat -c %a new/prefix/bulk) == 644 ]]
}

run_tests
