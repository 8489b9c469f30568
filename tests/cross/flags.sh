#!/bin/bash
# Flags for other CPUs, checked against the compilers and under emulation.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"

compilers() { printf '%s\n' "$1-linux-gnu-gcc" "clang --target=$1-linux-gnu"; }

# The kernel's names for the features that flags add to the base ISA.  This is kept apart from the
# tool's own table, and a macro that it does not know comes out as itself, which no CPU has.
features_of() {
    local macros='s/^#define (__ARM_FEATURE_\w+|__[A-Z0-9_]+__) 1$/\1/p'
    # shellcheck disable=SC2086 # a command and flags
    comm -13 <($1 -O2 -dM -E -xc /dev/null | sed -nE "$macros" | sort) <($1 $2 -dM -E -xc /dev/null | sed -nE "$macros" | sort) |
        sed -E 's/^__(ARM_FEATURE_)?//; s/__$//; s/.*/\L&/
            /^(sve_vector_operators|fp_fast_fma.*)$/d
            s/^crc32$/crc32|sse4_2/; s/^qrdmx$/asimdrdm/; s/^jcvt$/jscvt/; s/^complex$/fcma/; s/^dotprod$/asimddp/
            s/^fp16_scalar.*/fphp/; s/^fp16_vector.*/asimdhp/; s/^fp16_fml$/asimdfhm/; s/^rcpc$/lrcpc/; s/^pauth$/paca/
            s/^sse3$/pni/; s/^lzcnt$/abm/; s/^bmi$/bmi1/; s/^lahf_sahf$/lahf_lm/; s/^evex(256|512)$/avx512f/'
}

# check_dump FILE COMPILER: leaves the probe's answer in ./out.
check_dump() {
    assert_status 0 spintune probe --json --cpuinfo "$1" --cc "$2"
    local flags feature
    flags=$(jq -r .cflags out)
    # shellcheck disable=SC2086 # a command and flags
    $2 $flags -Wall -Werror -c "$SOURCE/probes/compiler/trial.c" 2>warnings
    [[ ! -s warnings ]] || fail "$1: $(<warnings)"
    for feature in $(features_of "$2" "$flags") $(jq -r '.required_features[]' out); do
        ! grep -E '^(Features|flags)' "$1" | grep -qvwE "$feature" || fail "$1: $flags needs $feature"
    done
}

test_real_dumps() {
    [[ -n ${TEST_CPUINFO-} ]] || skip "no directory of dumps; set -Dtest_cpuinfo"
    require_programs {aarch64,x86_64}-linux-gnu-gcc clang
    local file arch cores compiler
    while IFS=$'\t' read -r file arch _ _ cores _; do
        while read -r compiler; do
            check_dump "$TEST_CPUINFO/$file" "$compiler"
            assert_json out ".cpu.core_types == (\"${cores/x86-64/unknown}\" | split(\",\") | sort)"
        done < <(compilers "$arch")
    done < <(tail -n +2 "$TEST_CPUINFO/index.tsv")
}

test_armv8_4_is_not_chosen_without_fp16_multiply_add() {
    require_programs aarch64-linux-gnu-gcc
    # shellcheck disable=SC2016 # for the script
    write_script no-macro <<<'aarch64-linux-gnu-gcc "$@" | { grep -v FP16_FML || true; }; exit "${PIPESTATUS[0]}"'
    sed 's/ asimdfhm//' "$DATA/cpuinfo/v2.txt" >dump
    assert_status 0 spintune probe --json --cpuinfo dump --cc ./no-macro
    assert_json out '.cflags | contains("-march=armv8.3-a")'
}

long_test_flags_never_need_a_removed_feature() {
    require_programs {aarch64,x86_64}-linux-gnu-gcc clang
    RANDOM=7
    local pair features compiler
    for pair in aarch64:v2 x86_64:zen4; do
        read -ra features < <(grep -m1 -oP '(fp asimd|lm sse sse2) \K.*' "$DATA/cpuinfo/${pair#*:}.txt")
        for _ in {1..12}; do
            cp "$DATA/cpuinfo/${pair#*:}.txt" dump
            for ((n = RANDOM % 3; n >= 0; n--)); do
                feature=${features[RANDOM % ${#features[@]}]}
                sed -i "s/ $feature\b//" dump
            done
            while read -r compiler; do check_dump dump "$compiler"; done < <(compilers "${pair%:*}")
        done
    done
}

# runs_on ARCH CPU COMPILER [OPTION...]: leaves the probe's answer in ./out.
runs_on() {
    assert_status 0 spintune probe --json --cc "$3" --runner "qemu-$1 -cpu $2" "${@:4}"
    # shellcheck disable=SC2046,SC2086 # a command and flags
    $3 $(jq -r .cflags out) -O3 -static "$SOURCE/probes/compiler/trial.c" -o program
    "qemu-$1" -cpu "${RUN_ON:-$2}" ./program
}

long_test_chosen_flags_run_on_each_arm_cpu() {
    require_programs aarch64-linux-gnu-gcc clang qemu-aarch64
    local compiler
    while read -r compiler; do
        runs_on aarch64 cortex-a72 "$compiler"
        assert_json out '.cpu.core == "cortex-a72" and .atomics == "llsc"'
        runs_on aarch64 max "$compiler"
        assert_json out '.atomics == "lse" and (.cflags | contains("+sve2"))'
        runs_on aarch64 neoverse-n1 "$compiler"
        assert_json out '.cpu.core == "neoverse-n1" and .atomics == "lse" and (.cflags | contains("-mtune=neoverse-n1"))'
        (ulimit -c 0 && assert_status 132 qemu-aarch64 -cpu cortex-a72 ./program) # so the emulator does tell
        RUN_ON=cortex-a72 runs_on aarch64 max "$compiler" --portable
        assert_json out '.atomics == "outline" and .required_features == []'
    done < <(compilers aarch64)
}

test_chosen_flags_run_on_nehalem() {
    require_programs x86_64-linux-gnu-gcc clang qemu-x86_64
    local compiler
    while read -r compiler; do
        runs_on x86_64 Nehalem "$compiler"
        assert_json out '.cflags == "-O2 -march=x86-64-v2 -mtune=nehalem"'
    done < <(compilers x86_64)
}

test_default_atomics_are_read_from_the_code() {
    require_programs aarch64-linux-gnu-gcc
    for pair in llsc:-mno-outline-atomics outline:-moutline-atomics lse:-march=armv8.1-a; do
        assert_status 0 spintune probe --json --cpuinfo "$DATA/cpuinfo/n1.txt" --cc "aarch64-linux-gnu-gcc ${pair#*:}"
        assert_json out ".compiler.default_atomics == \"${pair%%:*}\""
    done
}

test_missing_outline_helpers_step_down_to_llsc() {
    require_programs aarch64-linux-gnu-gcc
    write_script old-libgcc <<'END'
[[ " $* " == *" trial.o -o "* ]] && grep -q __aarch64_ trial.o && { echo "undefined reference to __aarch64_swp4_sync" >&2; exit 1; }
exec aarch64-linux-gnu-gcc "$@"
END
    assert_status 0 spintune probe --json --cc ./old-libgcc --cpuinfo "$DATA/cpuinfo/n1.txt" --portable
    assert_json out '.atomics == "llsc" and (.refused_flags[0] | .flag == "-moutline-atomics" and (.why | contains("undefined")))'
}

test_own_march_beyond_the_cpu_is_never_tuned() {
    require_programs aarch64-linux-gnu-gcc
    local given=(--cpuinfo "$DATA/cpuinfo/a72.txt" --cflags=-mcpu=neoverse-n1)
    assert_status 0 spintune probe "${given[@]}"
    assert_contains out 'this CPU lacks atomics'
    assert_error 1 'cannot run code built with your flags' spintune tune -o p "${given[@]}"
    assert_error 2 'is for aarch64, but the CPU is x86_64' spintune probe --cc aarch64-linux-gnu-gcc --cpuinfo "$DATA/cpuinfo/zen4.txt"
}

run_tests
