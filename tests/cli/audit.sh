#!/bin/bash
# What audit says of files that hold no machine code, or only some.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"

objects() {
    require_programs gcc clang ar objcopy
    echo 'int take(int *lock) { return __sync_lock_test_and_set(lock, 1); }' >atomic.c
    gcc -O2 -g -c atomic.c -o real.o
    gcc -O2 -flto -c atomic.c -o slim.o
    clang -O2 -flto -c atomic.c -o bitcode-with-a-long-name.o
    gcc -O2 -xc -c - -o plain.o <<<'int one(void) { return 1; }'
}

ATOMICS='.totals | .locked + .llsc + .lse + .outline'

test_files_without_code_are_called_so() {
    objects
    mkdir none
    cp slim.o bitcode*.o none
    clang -O2 -flto=thin -c atomic.c -o none/thin.o
    gcc -xc -c - -o none/data.o <<<'int table[] = { 1 };'
    gcc -shared real.o -o library.so
    objcopy --only-keep-debug library.so none/library.debug
    ar rc none/slim.a slim.o
    ar rcS none/bitcode.a bitcode*.o
    ar rcS none/both.a bitcode*.o slim.o
    ar rc none/empty.a
    for path in none/* none; do
        assert_status 0 spintune audit "$path"
        assert_contains out 'It holds no machine code.'
        assert_not_contains out 'no atomics'
    done
    assert_status 0 spintune audit none --json
    assert_json out '.summary == "holds no machine code" and .files_without_code == 9 and .skipped == []'
}

test_code_beside_files_without_it_is_counted() {
    objects
    gcc -O2 -flto -ffat-lto-objects -c atomic.c -o fat.o
    ar rcS mixed.a bitcode*.o real.o slim.o fat.o
    assert_status 0 spintune audit mixed.a --json
    assert_json out "($ATOMICS) == 2 and .files[0].members_without_code == 2 and .files[0].functions[0].name == \"take\""
    assert_status 0 spintune audit slim.o real.o bitcode*.o fat.o --json
    assert_json out "[.files[] | $ATOMICS] == [0, 1, 0, 1] and .files_without_code == 2"
    is_empty_directory "$TMPDIR"
}

test_no_atomics_is_said_only_when_all_was_seen() {
    objects
    assert_status 0 spintune audit plain.o
    assert_contains out 'It has no atomics.'
    ar rc part.a plain.o slim.o
    assert_status 0 spintune audit part.a --json
    assert_json out '[.summary, .files[0].summary] | all(contains("holds no machine code"))'
    assert_status 0 spintune audit plain.o slim.o --json
    assert_json out '.summary | contains("a part that holds no machine code")'
}

test_damaged_and_thin_files_are_not_called_empty() {
    objects
    head -c 200 real.o >short.o
    assert_error 1 'cut short' spintune audit short.o
    ar rc whole.a real.o
    head -c -100 whole.a >short.a
    assert_error 1 'cut short' spintune audit short.a
    ar rcT thin.a real.o
    assert_error 1 'thin archive' spintune audit thin.a
}

test_profile_warnings_are_repeated() {
    objects
    cp -r "$DATA/profile-format-1" old
    jq '.cells = [{scenario: "saturated", speedup: {estimate: 2}}]' old/profile.json >edited
    mv edited old/profile.json
    assert_status 3 spintune audit --profile old slim.o
    assert_contains out 'Mismatch: slim.o holds no machine code'
    assert_contains out 'an artificial load'
    spintune check old >out || (($? == 3)) # on a CPU that lacks its features
    assert_contains out 'an artificial load'
}

run_tests
