#!/bin/bash
# --extension, on a tree that "builds" at once into a copy of the distribution's server and its PGXS.
# shellcheck source=tests/cli/dump_lib.sh
. "$(dirname "$0")/dump_lib.sh"

make_release_with_pgxs() {
    make_instant_release
    local major=${INSTALLED##*/}
    [[ -f /usr/include/postgresql/$major/server/postgres.h ]] || skip "no server headers"
    write_script tree/install <<<"mkdir -p \$1/lib && tar -cC / --exclude=bitcode --exclude=man --exclude=llvmjit.so usr/{lib,share,include}/postgresql/$major | tar -xC \$1 &&
        ln -sf $(ldd "$INSTALLED/bin/psql" | grep -oP '=> \K\S*libpq\S*') \$1/lib"
    install -D /dev/null tree/src/pl/plpgsql/plpgsql.control
    export XDG_CACHE_HOME=$PWD/cache
}

# make_extension NUMBER: answer() returns that.  ./compilations has a line for each build.
make_extension() {
    mkdir -p answer
    cat >answer/Makefile <<END
MODULES = answer
EXTENSION = answer
DATA = answer--1.sql
PG_CFLAGS = -march=native
PG_CONFIG = pg_config
override with_llvm = no
PGXS := \$(shell \$(PG_CONFIG) --pgxs)
include \$(PGXS)
all: ; echo built >>$PWD/compilations
END
    echo "default_version = 1" >answer/answer.control
    echo "CREATE FUNCTION answer() RETURNS int AS '\$libdir/answer' LANGUAGE c;" >answer/answer--1.sql
    printf '%s\n' '#include "postgres.h"' '#include "fmgr.h"' '#if defined(__AVX__) || defined(__ARM_FEATURE_ATOMICS)' '#error native' '#endif' \
        'PG_MODULE_MAGIC;' 'PG_FUNCTION_INFO_V1(answer);' "Datum answer(PG_FUNCTION_ARGS) { PG_RETURN_INT32($1); }" >answer/answer.c
    echo 'an object for another server' >answer/answer.o
    echo "SELECT 1 / (answer() = $1)::int" >answer.sql
    : >compilations
}

compare_with_answer() {
    spintune compare --pg-source tree --locks stock+wal_insert_locks=16 --portable "${QUICK[@]}" --setup setup.sql --script answer.sql "$@"
}

long_test_extension_is_built_for_timed_servers_and_cached() {
    make_release_with_pgxs
    install -D /dev/stdin tree/$XLOG_C <<<'#define NUM_XLOGINSERT_LOCKS  8'
    make_extension 42
    cp -r answer before
    echo 'CREATE EXTENSION answer;' >setup.sql
    assert_error 1 'lacks: answer.' compare_with_answer
    assert_status 0 compare_with_answer --extension answer --markdown
    assert_contains out '+#define NUM_XLOGINSERT_LOCKS 16'
    [[ $(grep -c 'building the extension "answer"' err) == 1 ]]
    diff -r before answer

    : >compilations
    assert_status 0 compare_with_answer --extension answer/
    [[ ! -s compilations ]]
    make_extension 43
    assert_status 0 compare_with_answer --extension answer
}

test_build_installs_an_extension_and_names_one_that_fails() {
    make_release_with_pgxs
    make_extension 42
    assert_status 0 spintune build --pg-source tree --prefix prefix --extension answer --json
    assert_json out '.extensions[0] | endswith("/answer")'
    local library
    library=$(find prefix -name answer.so)
    find prefix -name answer.control | grep /extension/
    readelf -d "$library" >dynamic
    assert_not_contains dynamic "$TMPDIR"

    echo 'not C' >answer/answer.c
    assert_error 1 'the step "building the extension "answer"" failed' spintune build --pg-source tree --prefix other --extension answer
    [[ ! -e other ]]
}

test_what_is_no_extension_is_refused_at_once() {
    mkdir empty
    assert_error 1 'has no Makefile' spintune build --pg-source tree --prefix p --extension empty
    assert_error 1 'is not a directory' spintune tune --server --pg-source tree -o p --extension absent
    assert_error 2 'go with --server' spintune tune -o p --extension empty
    assert_error 2 'goes with --pg-source' spintune compare a b --extension empty
}

run_tests
