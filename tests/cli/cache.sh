#!/bin/bash
# The cache of server builds, on a tree of three C files.
# shellcheck source=tests/cli/fault_lib.sh
. "$(dirname "$0")/fault_lib.sh"

SHOW='./postgres words'

cached() { "$BUILD/tests/cached_server" "$@"; }
header() { printf 'header=/* written by pg_spintune */\n#define WORD "%s"\n' "$1"; }

# Its headers are where Debian's patches put them.  Its server prints WORD as each of two files saw it.  ./steps lists what was configured and compiled.
make_small_release() {
    export XDG_CACHE_HOME=$PWD/cache
    mkdir -p tree/{contrib,src/include/storage,src/backend/storage/lmgr}
    printf '%s\n' '#define DEFAULT_SPINS_PER_DELAY 100' '#ifndef WORD' '#define WORD "stock"' '#endif' >tree/$S_LOCK_H
    printf '%s\n' '#include "storage/s_lock.h"' '#define MAX_DELAY_USEC 1' '#define SPIN_DELAY()' \
        'typedef int SpinDelayStatus;' 'void perform_spin_delay(SpinDelayStatus *status)' '{' 'SPIN_DELAY();' '}' \
        'const char *lock_word(void) { return WORD; }' >tree/$S_LOCK_C
    printf '%s\n' '#include <stdio.h>' '#include "storage/s_lock.h"' 'const char *lock_word(void);' 'int main(int n, char **words) {' \
        'return (*words[1] == 0x2d ? puts("postgres (PostgreSQL) 18.0") : printf("%s %s\n", WORD, lock_word())) < 0; }' >tree/main.c
    echo 'int other;' >tree/other.c
    echo 'all install:' >tree/contrib/Makefile
    write_script tree/configure <<<"echo configure >>'$PWD/steps'; echo \"prefix = \${1#*=}\" >settings; echo \"CC = \$CC\" >>settings
        [[ \$* != *--enable-depend ]] || echo 'DEPEND = -MMD -MP' >>settings"
    write_script tree/step <<<"echo \$1 >>'$PWD/steps'; [[ \$STALL != \$1 ]] || { echo half >\$2; echo stalled >>'$PWD/err'; until [[ -e '$PWD/go' || ! -d '$PWD' ]]; do sleep 0.1; done; }"
    cat >tree/Makefile <<'END'
include settings
OBJECTS = main.o other.o src/backend/storage/lmgr/s_lock.o
postgres: $(OBJECTS) ; $(CC) $^ -o $@
%.o: %.c ; ./step $(notdir $*) $@ && $(CC) $(DEPEND) -Isrc/include -c $< -o $@
-include $(OBJECTS:.o=.d)
install:
	install -D postgres $(DESTDIR)$(prefix)/bin/postgres
	for file in bin/initdb lib/libpq.so.5 include/18/server/postgres.h; do install -D /dev/null $(DESTDIR)$(prefix)/$$file; done
END
    : >steps
}

# took STEP...: exactly these since the last time.
took() {
    [[ $(sort steps | xargs) == "$*" ]] || fail "the steps were \"$(xargs <steps)\", not \"$*\""
    : >steps
}

builds_anew() {
    "$@"
    took configure main other s_lock
}

test_variants_rebuild_what_they_reach_and_no_more() {
    make_small_release
    cp -r tree before
    builds_anew assert_status 0 cached tree "$SHOW; test -f \$1/postgres.h" stock
    assert_contains out 'stock stock'
    cached tree 'grep -q added_text postgres' 'after=int added_text;'
    took s_lock
    [[ $(cached tree "$SHOW" "$(header one)" "$(header two)" 'before=#define WORD "own"
' | xargs) == 'one one two two stock own' ]]
    took main main main s_lock s_lock s_lock
    [[ $(cached tree "$SHOW" stock "$(header one)" | xargs) == 'stock stock one one' ]]
    took
    [[ $(stat -c %a cache/pg_spintune) == 700 ]]
    is_empty_directory "$TMPDIR"
    diff -r before tree
}

test_key_covers_source_compiler_flags_arguments_and_environment() {
    make_small_release
    write_script mycc <<<'exec cc "$@"'
    export CC=$PWD/mycc
    builds_anew cached tree : stock
    builds_anew env CFLAGS=-O1 "$BUILD/tests/cached_server" tree : stock
    builds_anew env LDFLAGS=-s "$BUILD/tests/cached_server" tree : stock
    builds_anew cached tree : stock -- --with-this
    write_script mycc <<<'exec cc -fno-inline "$@"'
    builds_anew cached tree : stock
    touch -r tree/other.c stamp
    echo 'int OTHER;' >tree/other.c
    touch -r stamp tree/other.c
    builds_anew cached tree : stock
}

test_key_ignores_hooks_places_and_what_is_not_source() {
    make_small_release
    builds_anew cached tree : stock
    mv tree moved
    make_tuned_profile moved/profile no-delay
    spintune apply moved/profile moved
    mkdir moved/.git; touch moved/.git/HEAD
    ln -s nowhere moved/dangling
    [[ $(UNRELATED=1 cached moved "$SHOW" stock) == 'stock stock' ]]
    took
}

test_tarball_is_unpacked_once() {
    make_small_release
    echo 'AC_INIT([PostgreSQL], [18.0],' >tree/configure.ac
    tar -czf release.tar.gz tree
    builds_anew cached release.tar.gz : stock
    assert_status 0 cached release.tar.gz "$SHOW" stock "$(header one)"
    took main s_lock
    assert_contains err 'release 18.0'
    assert_not_contains err unpacking
}

test_killed_build_leaves_nothing_half_made_and_keeps_stock() {
    make_small_release
    for signal in TERM KILL; do
        cached tree : stock
        : >err
        STALL=main "$BUILD/tests/cached_server" tree : "$(header $signal)" 2>>err &
        wait_until grep -q stalled err
        kill -$signal $!
        ! wait $! || fail "it went on"
        wait_until is_empty_directory "$TMPDIR"
        : >steps
        [[ $(cached tree "$SHOW" stock) == 'stock stock' ]]
        took
        [[ $(cached tree "$SHOW" "$(header $signal)") == "$signal $signal" ]]
    done
}

test_variant_that_does_not_link_is_named_with_the_cause() {
    make_small_release
    assert_error 1 'multiple definition of' cached tree : stock 'after=int other = 1;'
    assert_contains err 'cannot make the server "after"'
    assert_not_contains err 'ld returned'
    : >steps
    cached tree : stock
    took
}

test_damaged_entries_are_built_again() {
    make_small_release
    builds_anew cached tree : stock
    rm cache/pg_spintune/*.build/*/main.d
    builds_anew assert_status 0 cached tree "$SHOW" "$(header one)"
    assert_contains out 'one one'
    truncate -s 3000 cache/pg_spintune/*.tar
    [[ $(cached tree "$SHOW" stock) == 'stock stock' ]]
}

test_cache_may_be_deleted_during_a_build() {
    make_small_release
    : >err
    STALL=main cached tree "$SHOW" stock >out 2>>err &
    wait_until grep -q stalled err
    wait_until rm -r cache
    touch go
    wait $!
    assert_contains out 'stock stock'
    [[ $(stat -c %a cache/pg_spintune) == 700 ]]
}

test_two_runs_at_once_build_once() {
    make_small_release
    : >err
    STALL=main cached tree "$SHOW" stock >first 2>>err &
    local first=$!
    wait_until grep -q stalled err
    cached tree "$SHOW" stock >second 2>>err &
    wait_until grep -q 'waiting for another run' err
    touch go
    wait $first
    wait $!
    took configure main other s_lock
    [[ $(cat first second | xargs) == 'stock stock stock stock' ]]
}

test_least_recently_used_go_first() {
    make_small_release
    cached tree : stock
    touch -d '3 days ago' cache/pg_spintune/*.tar
    truncate -s 3G cache/pg_spintune/{older,newer}.tar
    touch -d '2 days ago' cache/pg_spintune/older.tar
    touch -d '1 day ago' cache/pg_spintune/newer.tar
    cached tree : stock "$(header one)"
    [[ -e cache/pg_spintune/newer.tar && ! -e cache/pg_spintune/older.tar ]]
    : >steps
    cached tree : stock
    took
}

test_unusable_cache_directory_costs_only_time() {
    make_small_release
    XDG_CACHE_HOME="$PWD/a b" assert_status 0 cached tree "$SHOW" stock "$(header one)"
    assert_contains err 'set XDG_CACHE_HOME'
    assert_contains out 'one one'
    took configure main main other s_lock s_lock
    is_empty_directory "$TMPDIR"
}

test_cross_built_server_runs_under_the_runner() {
    require_programs aarch64-linux-gnu-gcc qemu-aarch64
    make_small_release
    umask 077
    CC=aarch64-linux-gnu-gcc RUNNER='qemu-aarch64 -cpu neoverse-n1' assert_status 0 cached tree "$SHOW; od -An -j18 -N1 -tx1 postgres.target" stock
    [[ $(xargs <out) == 'stock stock b7' ]] # the ELF machine of AArch64
}

run_tests
