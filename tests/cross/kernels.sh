#!/bin/bash
# AArch64 kernels and binaries, under emulation.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"

GCC=aarch64-linux-gnu-gcc
CLANG='clang --target=aarch64-linux-gnu'

# A short budget checks a fair sample of the candidates; TEST_BUDGET=120 checks them all.
tune_under() {
    require_programs $GCC clang qemu-aarch64
    assert_status 0 spintune tune -o p --json --cc "$2" --runner "qemu-aarch64 -cpu $1" --budget "${TEST_BUDGET:-5}"
    assert_json out '.verdict == "unmeasured" and (.candidates | length) > 15 and all(.candidates[]; .sound)'
    assert_json out 'any(.candidates[]; .parameters.lwlock_backoff == 1)'
    jq -c '[.candidates[] | .atomics, .lock.delay | strings] | unique' out >offered
}

long_test_cortex_a72_is_offered_no_lse() {
    for compiler in $GCC "$CLANG"; do
        tune_under cortex-a72 "$compiler"
        assert_json offered '. == ["isb", "llsc", "none", "outline", "yield"]'
    done
}

long_test_neoverse_n1_is_offered_no_sb_and_llsc_cannot_win() {
    for compiler in $GCC "$CLANG"; do
        tune_under neoverse-n1 "$compiler"
        assert_json offered '. == ["isb", "llsc", "lse", "none", "outline", "yield"]'
        assert_json out '.cpu.core == "neoverse-n1" and (.candidates[] | select(.name == "llsc").outcome | startswith("cannot win"))'
    done
}

long_test_max_is_offered_everything() {
    for compiler in $GCC "$CLANG"; do
        tune_under max "$compiler"
        assert_json offered '. == ["isb", "llsc", "lse", "none", "outline", "sb", "yield"]'
    done
}

test_header_needs_count_like_the_flags() {
    require_programs $GCC
    make_tuned_profile p sb "$DATA/cpuinfo/v2.txt"
    sed 's/ sb / /' "$DATA/cpuinfo/v2.txt" >no-sb
    assert_status 3 spintune check p --cpuinfo no-sb --json
    assert_json out '.missing == ["sb"]'
    assert_status 0 spintune tune --dry-run --portable --cpuinfo "$DATA/cpuinfo/v2.txt"
    assert_not_contains out ' sb'
}

test_header_falls_back_on_another_architecture() {
    require_programs $GCC x86_64-linux-gnu-gcc clang
    make_tuned_profile p sb-burst128-spin10-sleep50-cas-noload "$DATA/cpuinfo/v2.txt"
    make_lock_tree tree
    CC=x86_64-linux-gnu-gcc compile_lock tree "$SOURCE/tests/tools/lock_trace.c" -static -o stock
    spintune apply p tree
    CC=x86_64-linux-gnu-gcc compile_lock tree "$SOURCE/tests/tools/lock_trace.c" -static -o hooked
    qemu-x86_64 ./stock >expected
    [[ -s expected ]]
    qemu-x86_64 ./hooked | cmp - expected
    CC=$CLANG compile_lock tree -Wall -Werror -c -o without-our-flags.o
}

test_audit_tells_the_three_modes_stripped_or_not() {
    require_programs $GCC clang
    local compiler pair
    for compiler in $GCC "$CLANG"; do
        for pair in llsc:-mno-outline-atomics outline:-moutline-atomics lse:-march=armv8.1-a; do
            rm -rf files; mkdir -p files/deep
            local build="$compiler -O2 -fno-inline ${pair#*:} $SOURCE/probes/compiler/trial.c"
            $build -c -o files/trial.o
            $build -o files/program
            $build -s -o files/stripped
            $build -s -shared -fPIC -o files/deep/library.so
            aarch64-linux-gnu-ar rc files/archive.a files/trial.o
            echo text >files/README
            assert_status 0 spintune audit files --json
            assert_json out "(.files | length) == 5 and all(.files[].totals; .${pair%%:*} == 3 and .llsc + .lse + .outline == 3)"
            assert_json out '.files[] | select(.path == "files/program").functions[0].name == "trial_atomics"'
        done
    done
    assert_error 1 'not an ELF' spintune audit files/README
    head -c 2000 files/program >short
    assert_error 1 'cut short' spintune audit short
}

test_audit_keeps_many_small_files_apart() {
    mkdir files
    for n in 0 1 2; do
        printf '.rept %d\n%s\n.endr\nret\n' $n "$DELAY" | cc -c -x assembler - -o $n.o
    done
    for i in {100..699}; do cp $((i % 3)).o "files/$i: file format elf64-x.o"; done
    ar rc files/399.a 1.o 2.o
    assert_status 0 spintune audit files --json
    assert_json out "[.files[] | .totals.$DELAY == if .path[-1:] == \"a\" then 3 else (.path[6:9] | tonumber) % 3 end] | length == 601 and all"
}

test_audit_sees_a_header_built_without_its_flags() {
    require_programs $GCC
    make_tuned_profile p isb "$DATA/cpuinfo/n1.txt"
    make_lock_tree tree
    spintune apply p tree
    CC="$GCC $(<p/cflags)" compile_lock tree "$SOURCE/tests/tools/lock_trace.c" -o right
    CC=$GCC compile_lock tree "$SOURCE/tests/tools/lock_trace.c" -o wrong
    assert_status 0 spintune audit right --profile p
    assert_status 3 spintune audit wrong --profile p
    assert_contains out 'not its flags'
}

run_tests
