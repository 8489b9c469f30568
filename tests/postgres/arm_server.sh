#!/bin/bash
# A cross-built server whose header changes every axis, under emulation.
# shellcheck source=tests/postgres/lib.sh
. "$(dirname "$0")/lib.sh"

test_arm_server_initialises_and_answers() {
    require_trees
    require_programs aarch64-linux-gnu-gcc qemu-aarch64
    make_tuned_profile p sb-backoff128-spin10-sleep50-cas-noload+lwlock-spin "$DATA/cpuinfo/v2.txt"
    cp -a "${TREES[0]}" tree
    spintune apply p tree
    (cd tree && ./configure --host=aarch64-linux-gnu --prefix="$PWD/../prefix" --with-system-tzdata=/usr/share/zoneinfo \
        --without-{readline,zlib,icu} CFLAGS="$(<../p/cflags)")
    make -C tree -s -j"$(nproc)" install
    assert_status 0 spintune audit prefix/bin/postgres --profile p --json
    assert_json out '.totals | .lse > 100 and .sb > 0 and .llsc + .outline + .isb == 0'

    # initdb starts the server by name, so each program becomes a script that starts the emulator.
    local libraries=/
    [[ -e /lib/ld-linux-aarch64.so.1 ]] || libraries=/usr/aarch64-linux-gnu
    for program in initdb postgres; do
        mv prefix/bin/$program{,.arm}
        write_script prefix/bin/$program <<<"exec qemu-aarch64 -cpu max,pauth-impdef=on -L $libraries \"\$0.arm\" \"\$@\""
    done
    [[ $(query "$PWD/prefix" 'select count(pg_current_wal_insert_lsn()) from generate_series(1, 20000)') == 20000 ]]
}

run_tests
