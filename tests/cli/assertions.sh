#!/bin/bash
# The assertions of lib.sh must be able to fail.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"

assert_fails() { ! ("$@") 2>/dev/null || fail "this passed: $*"; }

test_json_assertion_fails_without_a_true_value() {
    : >empty
    echo '{"rows": [], "flags": [false, true]}' >object
    assert_fails assert_json empty true
    assert_fails assert_json absent true
    assert_fails assert_json object '.rows[] | . == 1'
    assert_fails assert_json object '.flags[]'
    assert_json object '.flags[1]'
}

test_a_missing_path_is_neither_empty_nor_free_of_a_text() {
    assert_fails assert_not_contains absent text
    assert_fails assert_no_match -r text absent
    assert_fails is_empty_directory absent
}

test_a_crashing_probe_is_no_skip() {
    # shellcheck disable=SC2016 # for the script
    write_script crashing <<<'kill -SEGV $$'
    SPINTUNE=./crashing assert_fails require_two_cpus
    SPINTUNE=true assert_fails require_two_cpus
    [[ ! -e $WORK/skipped ]]
}

run_tests
