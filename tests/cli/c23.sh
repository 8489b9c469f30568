#!/bin/bash
# Releases that do not compile as C23, under a compiler that defaults to it.
# shellcheck source=tests/cli/fault_lib.sh
. "$(dirname "$0")/fault_lib.sh"

set_release() { echo "AC_INIT([PostgreSQL], [$1], [])" >tree/configure.ac; }

test_printed_commands_name_the_standard_for_older_releases_only() {
    make_lock_tree tree
    for release in 13.18 14.15 15.10 16.6 17.2 17beta1; do
        set_release $release
        assert_status 0 spintune pick -o p --lock stock --pg-source tree
        assert_contains out 'cflags) -std=gnu17"'
        assert_status 0 spintune apply p tree
        assert_contains out 'cflags) -std=gnu17"'
    done
    for release in 13.19 15.11 17.3 18.0; do
        set_release $release
        assert_status 0 spintune apply p tree
        assert_not_contains out -std=
    done
}

test_build_adds_the_standard_unless_the_user_has() {
    make_lock_tree tree
    set_release 13.16
    write_script tree/configure <<<'echo "error: $*"; exit 1'
    assert_error 1 'CFLAGS=-O2 -std=gnu17' spintune build --pg-source tree --prefix p --cc 'cc -std=gnu2x'
    assert_error 1 'CFLAGS=-std=gnu11 -O2' spintune build --pg-source tree --prefix p --cflags -std=gnu11
    assert_not_contains err gnu17
    XDG_CACHE_HOME=$PWD/cache assert_error 1 ' -std=gnu17' spintune compare --pg-source tree --locks no-delay
}

test_packages_configure_with_the_standard() {
    make_tuned_profile p no-delay
    make_debian_source source
    for _ in 1 2; do spintune package p --debian source; done
    [[ $(grep -c '^CFLAGS += -std=gnu17$' source/debian/rules) == 1 ]]
    sed 's/^Version: .*/%global major 13\nVersion: %{major}.16/' "$DATA/postgresql.spec" >old.spec
    sed 's/^Version: .*/Version: 13.19/' "$DATA/postgresql.spec" >new.spec
    for spec in old old new; do spintune package p --rpm $spec.spec; done
    [[ $(grep -c '^export CC=.* -std=gnu17"$' old.spec) == 1 ]]
    assert_not_contains new.spec -std=
}

run_tests
