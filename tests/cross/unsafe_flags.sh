#!/bin/bash
# Flags that would change answers or the data format, and flags that only look as if they would.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"

X86_GCC=x86_64-linux-gnu-gcc X86_CLANG='clang --target=x86_64-linux-gnu'
ARM_GCC=aarch64-linux-gnu-gcc ARM_CLANG='clang --target=aarch64-linux-gnu'

# probe COMPILER FLAGS
probe() {
    local dump=zen4
    [[ $1 != *aarch64* ]] || dump=v2
    spintune probe --json --cpuinfo "$DATA/cpuinfo/$dump.txt" --cc "$1" --cflags="$2"
}

# refused TEXT COMPILER FLAGS...
refused() {
    local flags
    for flags in "${@:3}"; do assert_error 2 "$1" probe "$2" "$flags"; done
}

accepted() {
    local flags
    for flags in "${@:2}"; do assert_status 0 probe "$1" "$flags"; done
}

test_each_part_of_fast_math_is_refused() {
    require_programs $X86_GCC $ARM_GCC clang
    for cc in "$X86_GCC" "$X86_CLANG" "$ARM_GCC" "$ARM_CLANG"; do
        refused 'wrong answers' "$cc" -f{finite-math-only,no-signed-zeros,reciprocal-math,associative-math} \
            -funsafe-math-optimizations '-ffast-math -fno-finite-math-only' '-Ofast -fno-fast-math' \
            '-fno-fast-math -ffinite-math-only' -Wp,-DA,-ffinite-math-only
    done
    refused 'wrong answers' $X86_GCC -f{cx-limited-range,single-precision-constant} -m{fpmath=387,no-ieee-fp} \
        --fast-math --optimize=fast '-funsafe-math-optimizations -fno-fast-math'
    refused 'wrong answers' "$X86_CLANG" -f{no-honor-nans,no-honor-infinities,approx-func,denormal-fp-math=preserve-sign} \
        '-Xclang -menable-no-nans' '-Xclang -mreassociate -fno-fast-math'
    refused 'Fused multiply-add' $X86_GCC -ffp-contract={fast,on}
}

long_test_harmless_flags_pass() {
    require_programs $X86_GCC $ARM_GCC clang
    for cc in "$X86_GCC" "$X86_CLANG" "$ARM_GCC" "$ARM_CLANG"; do
        accepted "$cc" '-fno-math-errno -fno-trapping-math -fno-fast-math -ffp-contract=off' '-ffast-math -fno-fast-math' \
            "-Ofast -O2 -ffinite-math-only -fno-finite-math-only -fno-signed-zeros -fsigned-zeros '-DX=a -ffast-math b'"
    done
    accepted $X86_GCC '-std=c99 -fexcess-precision=fast -funsigned-char -fsigned-char -mfpmath=sse'
    accepted $ARM_GCC '-std=c99 -funsigned-char -ffp-contract=fast -msve-vector-bits=scalable'
}

test_hidden_flags_are_found() {
    require_programs $X86_GCC clang
    echo '-O2 -fno-signed-zeros' >inner
    echo '-g @inner' >outer
    for cc in "$X86_GCC" "$X86_CLANG"; do
        refused 'with -fno-signed-zeros' "$cc" @outer
        refused 'with -fno-signed-zeros' "$cc @$PWD/inner" -g
        refused 'with -freciprocal-math' "$cc -freciprocal-math" -g
        for flag in -fno-signed-zeros -fshort-enums -fpack-struct -funsigned-char; do
            write_script wrapper <<<"exec $cc \"\$@\" $flag"
            refused 'a wrapper' ./wrapper -g
        done
    done
    # A compiler whose defaults are unsafe shows nothing on its command lines.
    write_script built-in <<<"[[ \$* == *-###* ]] || exec $X86_GCC -ffinite-math-only \"\$@\""
    echo true >>built-in
    refused __FINITE_MATH_ONLY__ ./built-in -g
    echo @loop >loop
    refused 'response files' $X86_GCC @loop
}

test_response_file_is_written_out() {
    require_programs $X86_GCC
    echo '-O2 -march=nehalem' >mine
    accepted $X86_GCC @mine
    assert_json out '.cflags == "-O2 -march=nehalem"'
}

test_data_format_cannot_change() {
    require_programs $X86_GCC $ARM_GCC clang
    refused pg_trgm $X86_GCC -funsigned-char -fno-signed-char
    refused pg_trgm "$ARM_CLANG" -fsigned-char
    refused 'layout of C types' $X86_GCC -f{short-enums,short-wchar,pack-struct,pack-struct=4} -m{32,long-double-64}
    refused 'width of SVE' $ARM_GCC -msve-vector-bits=256 '-mcpu=a64fx -msve-vector-bits=512'
    refused 'width of SVE' "$ARM_CLANG" -msve-vector-bits=128 '-Xclang -mvscale-max=2'
}

test_build_refuses_them_too() {
    assert_error 2 'wrong answers' spintune build --pg-source absent --prefix new --cflags=-ffinite-math-only
    assert_error 2 'wrong answers' spintune build --pg-source absent --prefix new --pgo --pgo-flags=-fno-signed-zeros
}

long_test_own_flags_do_not_fuse() {
    require_programs $X86_GCC clang
    echo 'double f(double a, double b, double c) { return a * b + c; }' >sum.c
    for cc in "$X86_GCC" "$X86_CLANG"; do
        for pair in :-march=haswell :-mfma ':-march=x86-64 -mavx512f' :-march=bdver1 -march=znver2:-g \
            ':-march=haswell -ffp-contract=off'; do
            accepted "$cc ${pair%:*}" "${pair#*:}"
            assert_json out '[.cflags | split(" ")[] | select(. == "-ffp-contract=off")] | length == 1'
            # shellcheck disable=SC2046,SC2086 # a command and flags
            $cc ${pair%:*} $(jq -r .cflags out) -S sum.c
            assert_not_contains sum.s vfmadd
        done
    done
    accepted "$X86_CLANG" '-mfma -ffp-contract=off -ffast-math -fno-fast-math'
    assert_json out '.cflags | contains("-O2 -ffp-contract=off")'
}

# needs COMPILER FLAGS FEATURE...
needs() {
    accepted "$1" "$2"
    local feature
    for feature in "${@:3}"; do assert_json out ".required_features | index(\"$feature\")"; done
}

test_features_without_a_macro_are_required() {
    require_programs $X86_GCC $ARM_GCC clang
    needs $X86_GCC -march=broadwell cx16 3dnowprefetch
    assert_json out '.required_features | index("rdseed") | not'
    needs $X86_GCC '-march=x86-64 -mrdrnd -mclwb' rdrand clwb
    for cc in "$ARM_GCC" "$ARM_CLANG"; do
        needs "$cc" -mcpu=neoverse-n1 lrcpc
        needs "$cc" -mcpu=neoverse-v1 ilrcpc flagm uscat
        assert_json out '.required_features | index("rng") or index("paca") | not'
        needs "$cc" '-march=armv8.5-a+rng+nosve -mbranch-protection=standard' ilrcpc rng paca
    done
}

long_test_features_that_cannot_be_matched_are_refused() {
    [[ $ARCH == x86_64 ]] || skip "needs the default compiler to be for x86-64"
    require_programs clang-22
    local unmatched='no host can be checked'
    for cc in cc clang-22; do
        refused "$unmatched" $cc '-O3 -mavxvnniint8' -m{avxifma,cmpccxadd,apxf,avx10.2} -march={sierraforest,diamondrapids}
        accepted $cc -march={znver5,graniterapids} '-mavxvnniint8 -mno-avxvnniint8' '-m64 -momit-leaf-frame-pointer -mfentry'
        write_script wrapper <<<"exec $cc \"\$@\" -mavxvnniint16"
        refused __AVXVNNIINT16__ ./wrapper -g
    done
    refused "$unmatched" 'clang-22 --target=aarch64-linux-gnu' -march=armv8.2-a+{lsui,sve2p3} -march=armv9.7-a
    for flags in -mcpu=neoverse-v2+cmpbr -march=armv9.6-a; do needs 'clang-22 --target=aarch64-linux-gnu' $flags cmpbr; done
    accepted 'clang-22 --target=aarch64-linux-gnu' -mcpu={neoverse-{n1,v1,v2,v3},ampere1c,olympus,apple-m4} \
        '-mbranch-protection=standard -mstrict-align -ffixed-x18 -march=armv8-a+crypto'
}

# A wrapper stands for a compiler that has options, CPU names and extensions that this release has never heard of.
test_features_of_a_later_compiler_are_refused() {
    require_programs $X86_GCC $ARM_GCC
    write_script later-x86 <<<"set -- \"\${@/-mfuture/-D__FUTURE__}\"; exec $X86_GCC \"\${@/-march=futurelake/-D__FUTURE__}\""
    refused 'with -mfuture' ./later-x86 -mfuture
    refused 'with __FUTURE__' ./later-x86 -march=futurelake
    write_script later-aarch64 <<<"set -- \"\${@/+future/}\"; exec $ARM_GCC \"\${@/armv10-a/armv9-a}\""
    refused 'with +future' ./later-aarch64 -march=armv8.2-a+future
    refused 'with armv10-a' ./later-aarch64 -march=armv10-a
}

# Release 0.4.0 wrote these, and left the feature out of required_features.
test_check_finds_features_that_a_stored_profile_does_not_list() {
    assert_status 3 spintune check "$DATA/unsafe-profiles/unlisted-feature" --cpuinfo "$DATA/cpuinfo/zen4.txt" --json
    assert_json out '.ok == false and .unsafe.flag == "-mavxvnniint8"'
    assert_status 3 spintune check "$DATA/unsafe-profiles/cmpbr" --cpuinfo "$DATA/cpuinfo/v2.txt" --json
    assert_json out '.missing == ["cmpbr"]'
    sed 's/ asimd / asimd cmpbr /' "$DATA/cpuinfo/v2.txt" >with-cmpbr
    assert_status 0 spintune check "$DATA/unsafe-profiles/cmpbr" --cpuinfo with-cmpbr
}

# Release 0.2.0 wrote these.
test_check_fails_an_old_profile_with_such_flags() {
    for triple in finite-math:zen4:-ffinite-math-only fma:zen4:FMA sve-width:v2:-msve-vector-bits=256; do
        IFS=: read -r name dump flag <<<"$triple"
        assert_status 3 spintune check "$DATA/unsafe-profiles/$name" --cpuinfo "$DATA/cpuinfo/$dump.txt"
        assert_contains out "is unsafe: it has $flag"
        assert_not_contains out ' run '
        assert_status 3 spintune check "$DATA/unsafe-profiles/$name" --cpuinfo "$DATA/cpuinfo/$dump.txt" --json
        assert_json out '.ok == false and .missing == [] and .unsafe.why != ""'
        make_lock_tree tree
        cp "$DATA/postgresql.spec" .
        assert_error 1 "is unsafe: it has $flag" spintune apply "$DATA/unsafe-profiles/$name" tree
        assert_error 1 "is unsafe: it has $flag" spintune package "$DATA/unsafe-profiles/$name" --rpm postgresql.spec
        assert_error 1 "is unsafe: it has $flag" spintune merge -o m "$DATA/unsafe-profiles/$name"
        assert_error 1 "is unsafe: it has $flag" spintune build --profile "$DATA/unsafe-profiles/$name" --pg-source tree --prefix prefix
        assert_status 0 spintune report "$DATA/unsafe-profiles/$name"
    done
}

long_test_strict_warnings_do_not_fail_our_programs() {
    require_programs $X86_GCC $ARM_GCC clang qemu-aarch64
    local strict='-Werror -Wall -Wextra -Wpedantic -Wmissing-prototypes -Wdeclaration-after-statement -Wconversion'
    local distribution='-O2 -g -ffile-prefix-map=/src=. -Wp,-D_FORTIFY_SOURCE=2 -Wa,--noexecstack -Wl,-z,relro'
    for cc in "$X86_GCC -Wtraditional -Wstack-usage=1 -Wunsuffixed-float-constants" "$X86_CLANG -Weverything"; do
        probe "$cc" -O2 >plain
        for flags in "$strict -std=c89" "$strict -std=c99 $distribution"; do
            accepted "$cc" "$flags"
            assert_json out ".required_features == $(jq -c .required_features plain) and (.cflags | contains(\"-mtune\"))"
        done
    done
    assert_status 0 spintune probe --cc "$ARM_GCC -std=c89 $strict" --runner 'qemu-aarch64 -cpu neoverse-n1'
    assert_status 0 spintune probe --cc "$ARM_CLANG -Weverything -Werror" --runner 'qemu-aarch64 -cpu neoverse-n1'
}

run_tests
