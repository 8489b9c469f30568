#!/bin/bash
# A real server, built by hand as the manual says.  TEST_PROFILE names a profile to use, or TEST_CFLAGS the flags of one.
# TEST_QUICK=1 leaves out the assertions and the isolation suite.
# shellcheck source=tests/postgres/lib.sh
. "$(dirname "$0")/lib.sh"

build_and_check() {
    local flags assertions=true suites=(regress isolation)
    [[ -z ${TEST_QUICK-} ]] || assertions=false suites=(regress)
    flags=$(<p/cflags)
    ((EUID != 0)) || chown -R nobody .
    if [[ -f tree/meson.build ]]; then
        CFLAGS=$flags as_user meson setup tree/build tree --prefix="$PWD/prefix" --auto-features=disabled --buildtype=plain -Dcassert=$assertions
        as_user ninja -C tree/build install
        as_user meson test -C tree/build --suite setup "${suites[@]/#/--suite=}"
    else
        (cd tree && as_user ./configure --prefix="$PWD/../prefix" --without-{readline,zlib} "--enable-cassert=$($assertions && echo yes || echo no)" CFLAGS="$flags")
        as_user make -C tree -s -j"$(nproc)" install
        for suite in "${suites[@]}"; do as_user make -C "tree/src/test/$suite" -s check; done
    fi
}

test_tuned_server_passes_its_tests_and_serves_extensions() {
    require_trees
    for tree in "${TREES[@]}"; do
        mkdir "${tree##*/}"
        pushd "${tree##*/}"
        if [[ -n ${TEST_PROFILE-} ]]; then cp -r "$TEST_PROFILE" p; else CFLAGS=${TEST_CFLAGS-} make_tuned_profile p "$EVERY_AXIS+wal_insert_locks=16+lwlock-spin"; fi
        cp -a "$tree" tree
        spintune apply p tree
        build_and_check 2>&1 | tee log
        assert_not_contains log 'warning:'

        local id
        id=$(jq -r .id p/profile.json)
        build_extension "$PWD/prefix" extension
        [[ $(call_extension "$PWD/prefix" extension | xargs) == "$id $id" ]]
        sed -i '/pg_spintune hook/d' "$(prefix/bin/pg_config --includedir-server)/storage/s_lock.h"
        build_extension "$PWD/prefix" stock_extension
        [[ $(call_extension "$PWD/prefix" stock_extension | xargs) == "stock stock" ]]
        strip prefix/bin/postgres
        spintune audit prefix/bin/postgres --profile p
        popd
    done
}

run_tests
