#!/bin/bash
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"

if [[ $ARCH == x86_64 ]]; then DUMP=$DATA/cpuinfo/zen4.txt; else DUMP=$DATA/cpuinfo/v2.txt; fi

test_this_host_gets_flags_that_run() {
    assert_status 0 spintune probe --json
    assert_json out ".cpu.arch == \"$ARCH\" and .cpu.usable_cpus >= 1 and .missing == []"
    assert_json out '[.flag_reasons[].flag] == (.cflags | split(" ")) and all(.flag_reasons[]; .why != "")'
    assert_not_contains out "\"$(uname -n)\""
}

test_affinity_limits_usable_cpus() {
    assert_status 0 on_one_cpu "$SPINTUNE" probe --json
    assert_json out '.cpu.usable_cpus == 1'
}

test_topology_is_reported() {
    HWLOC_SYNTHETIC='pack:2 numa:2 core:24 pu:2' assert_status 0 spintune probe --json
    assert_json out '.cpu | .cores == 96 and .threads_per_core == 2 and .numa_nodes == 4'
}

test_users_flags_come_first_and_stand() {
    CFLAGS='-g -Os' assert_status 0 spintune probe --json
    assert_json out '.cflags | startswith("-g -Os -m") and (contains("-O2") | not)'
    CFLAGS=-Os assert_status 0 spintune probe --json --cflags "-DA='b c'"
    assert_json out ".cflags | startswith(\"'-DA=b c' -O2 \")"
    local own=-mcpu=cortex-a72
    [[ $ARCH == aarch64 ]] || own=-march=nehalem
    assert_status 0 spintune probe --json --cflags="$own"
    assert_json out "[.cflags | split(\" \")[] | select(test(\"^-m(arch|cpu|tune)\"))] == [\"$own\"]"
}

test_native_becomes_explicit() {
    spintune probe --json >plain
    assert_status 0 spintune probe --json --cflags '-march=native -mtune=native'
    assert_json out ".cflags == $(jq .cflags plain) and .refused_flags[0].flag == \"-march=native\""
    assert_error 2 'Give it in --cflags' spintune probe --cc 'cc -march=native'
}

test_fast_math_is_refused_with_the_reason() {
    assert_error 2 'wrong answers' spintune probe --cflags '-O2 -ffast-math'
    CFLAGS=-Ofast assert_error 2 'wrong answers' spintune probe
}

test_fma_never_changes_float_results() {
    [[ $ARCH == x86_64 ]] || skip "AArch64 always has it"
    assert_status 0 spintune probe --json --cpuinfo "$DUMP"
    assert_json out '.cflags | endswith("-ffp-contract=off")'
    assert_status 0 spintune probe --json --portable
    assert_json out '.cflags == "-O2 -march=x86-64" and .required_features == []'
    assert_error 2 'not portable' spintune probe --portable --cflags=-mavx2
}

test_cc_is_split_as_a_shell_would() {
    mkdir 'my tools'
    write_script 'my tools/cache' <<<'exec "$@"'
    assert_status 0 spintune probe --json --cc "  'my tools/cache'   cc "
    assert_json out '.cflags | contains("-march")'
    assert_error 2 'cannot split --cc' spintune probe --cc "'cc"
    assert_error 1 'not found' spintune probe --cc no-such-compiler
    assert_error 1 'neither GCC nor Clang' spintune probe --cc true
    assert_error 1 'cannot compile with' spintune probe --cflags=-fno-such-flag
}

test_rejected_cpu_name_steps_down() {
    write_script picky <<'END'
for word; do case $word in -mtune=znver[34] | -mtune=neoverse-v[12]) echo "error: unknown $word" >&2; exit 1 ;; esac; done
exec cc "$@"
END
    assert_status 0 spintune probe --json --cc ./picky --cpuinfo "$DUMP"
    assert_json out '(.cflags | test("-mtune=(znver2|neoverse-n1)")) and (.refused_flags[0].why | contains("unknown"))'
}

test_assembler_that_fails_after_the_compiler_passed() {
    require_programs cc
    write_script old-as <<'END'
[[ " $* " == *" -c "* && $* =~ x86-64-v4|sve2 ]] && { echo "Error: no such instruction" >&2; exit 1; }
exec cc "$@"
END
    assert_status 0 spintune probe --json --cc ./old-as --cpuinfo "$DUMP"
    assert_json out '(.cflags | test("x86-64-v3|\\+sve ")) and (.refused_flags[0].why | contains("no such instruction"))'
}

test_ignored_flag_is_not_claimed() {
    write_script deaf <<'END'
for word; do [[ $word == -march=* ]] || kept+=("$word"); done
exec cc "${kept[@]}"
END
    assert_status 0 spintune probe --json --cc ./deaf --cpuinfo "$DUMP"
    assert_json out '(.cflags | test("-v[234]|armv8\\.") | not) and (.refused_flags[0].why | contains("ignored"))'
}

long_test_hanging_compiler_is_killed() {
    write_script hangs <<END
[[ \$* == *-mtune* ]] && { echo \$\$ >"$PWD/pid"; exec sleep 600; }
exec cc "\$@"
END
    assert_error 1 'did not finish within' spintune probe --cc ./hangs --cpuinfo "$DUMP"
    [[ ! -d /proc/$(<pid) ]]
}

test_dump_as_people_save_it() {
    spintune probe --json --cpuinfo "$DUMP" >clean
    sed 's/$/\r/' "$DUMP" >crlf
    expand "$DUMP" >spaces
    printf %s "$(<"$DUMP")" >unended
    { printf '\xef\xbb\xbfme@db1:~$ cat /proc/cpuinfo\n\n'; sed 's/^/  /' "$DUMP"; echo 'me@db1:~$ '; } >pasted
    { printf '%s\n' 'Here it is:' '```'; cat "$DUMP"; printf '%s\n' '```' 'Anything else?' 'See https://example.org'; } >fenced
    { echo 'On Monday you wrote:'; sed 's/^/> /' "$DUMP"; echo 'Thanks.'; } >quoted
    sed 's/^[^:]*/\x1b[1;32m&\x1b[0m/' "$DUMP" >coloured
    for file in crlf spaces unended pasted fenced quoted coloured; do
        spintune probe --json --cpuinfo $file | cmp - clean
    done
    sed '/^$/q' "$DUMP" | spintune probe --json --cpuinfo /dev/stdin >block
    assert_json block ".cflags == $(jq .cflags clean)"

    iconv -t UTF-16 "$DUMP" >wide
    assert_error 1 UTF-16 spintune probe --cpuinfo wide
    assert_error 1 'No such file' spintune probe --cpuinfo absent
    assert_error 1 'Is a directory' spintune probe --cpuinfo .
}

# lscpu_of_dump WIDTH: its list of flags is cut to that width, as on a terminal.
lscpu_of_dump() {
    printf '%s\n' "Architecture: $ARCH" "CPU(s): $(grep -c ^processor "$DUMP")"
    if [[ $ARCH == x86_64 ]]; then
        printf '%s\n' 'Vendor ID: AuthenticAMD' 'CPU family: 25' 'Model: 17'
    else
        printf '%s\n' 'Vendor ID: ARM' 'Model name: Neoverse-V2'
    fi
    grep -m1 -oP '^(flags|Features)\s*: \K.*' "$DUMP" | fold -w "$1" | sed '1s/^/Flags: /; 2,$s/^/       /; s/ *$//'
}

long_test_lscpu_gives_what_cpuinfo_does() {
    local same='[.cflags, .cpu.core, .cpu.features, .cpu.usable_cpus]'
    spintune probe --json --cpuinfo "$DUMP" | jq "$same" >wanted
    for width in 9999 {33..40}; do
        lscpu_of_dump "$width" >listing
        spintune probe --json --cpuinfo listing | jq "$same" | cmp - wanted
    done
    require_programs lscpu
    spintune probe --json --cpuinfo /proc/cpuinfo | jq "$same" >wanted
    LC_ALL=C lscpu | spintune probe --json --cpuinfo /dev/stdin | jq "$same" | cmp - wanted
}

test_check_names_what_is_missing() {
    make_tuned_profile p "$EVERY_AXIS" "$DUMP"
    assert_status 0 spintune check p --cpuinfo "$DUMP"
    assert_not_contains out Note
    sed -E 's/ (avx2|sve2)\b//' "$DUMP" >weaker
    assert_status 3 spintune check p --cpuinfo weaker --json
    assert_json out '.missing == ["avx2"] or .missing == ["sve2"]'
    sed 's/0xd4f/0xd49/; s/: 17/: 1/' "$DUMP" "$DUMP" >other
    assert_status 0 spintune check p --cpuinfo other
    assert_contains out 'this core is'
    assert_contains out 'CPUs and this host has'
    cp -r "$DATA/profile-format-1" x86
    assert_status 3 spintune check x86 --cpuinfo "$DATA/cpuinfo/n1.txt" --json
    assert_json out '.missing == ["x86_64"]'
}

run_tests
