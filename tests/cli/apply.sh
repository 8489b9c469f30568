#!/bin/bash
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"

setup() {
    make_lock_tree stock
    cp -r stock tree
    make_tuned_profile p "$EVERY_AXIS"
}

test_apply_diff_and_revert_agree() {
    setup
    cp -r stock patched
    spintune apply p patched --diff >hooks.patch
    diff -r stock patched
    patch -d patched -p1 -F0 <hooks.patch
    assert_status 0 spintune apply p tree
    assert_not_contains out Note
    diff -r tree patched
    cmp p/pg_config_spin.h tree/src/include/storage/pg_config_spin.h
    spintune apply p patched --diff --revert | patch -d patched -p1 -F0
    spintune apply p tree --revert
    diff -r stock tree
    diff -r stock patched
}

test_applying_again_or_over_another_profile() {
    setup
    make_tuned_profile q no-delay
    cp -r stock direct
    spintune apply p direct
    spintune apply q tree
    spintune apply p tree
    assert_status 0 spintune apply p tree --json
    assert_json out '.changed == false'
    diff -r tree direct
}

HEADER=src/include/storage/pg_config_spin.h

test_revert_after_reformatting() {
    setup
    # Each of these does to the lock's files what some formatter does.
    tabs() { expand -t4; }
    rewrapped() { sed 's,/\* pg_spintune hook \*/,/* pg_spintune\n\t * hook */,; s,WAIT(status),WAIT (\n\tstatus),'; }
    above() { sed -E 's,^(.*)\t(/\* pg_spintune hook.*),\2\n\1,'; }
    below() { sed -E 's,\t(/\* pg_spintune hook),\n\1,'; }
    indented() { sed -E 's,^#(\w+),#  \1,'; }
    formatted() { clang-format --style='{SortIncludes: false, ColumnLimit: 40, AlignEscapedNewlines: DontAlign}'; }
    for format in tabs rewrapped above below indented $(command -v clang-format >/dev/null && echo formatted); do
        make_lock_tree tree
        spintune apply p tree
        for file in "$S_LOCK_H" "$S_LOCK_C"; do
            $format <"tree/$file" >text; cp text "tree/$file"
        done
        rm -rf again; cp -r tree again
        spintune apply p again
        [[ $(grep -c 'PG_SPINTUNE_WAIT *(' "again/$S_LOCK_C") == 1 ]]
        compile_lock again -c
        assert_status 0 spintune apply --revert tree
        assert_not_contains out Note
        for file in "$S_LOCK_H" "$S_LOCK_C"; do
            $format <"stock/$file" | diff -Bw - "tree/$file"
        done
        [[ ! -e tree/$HEADER ]]
    done
}

test_revert_loses_nothing_written_on_a_hook() {
    setup
    spintune apply p tree
    cp -r tree edited
    sed -i 's,^#else\t.*,& /* my remark */,; s,^ *SPIN_DELAY();,&\t/* pg_spintune hook */,' "tree/$S_LOCK_C"
    spintune apply --revert tree
    grep -vFx '/* my remark */' "tree/$S_LOCK_C" | cmp - "stock/$S_LOCK_C"
    assert_contains "tree/$S_LOCK_C" 'my remark'

    sed -i 's,PG_SPINTUNE_WAIT(status);,& my_count++;,' "edited/$S_LOCK_C"
    cp -r edited before
    assert_error 1 'one of its hooks was edited' spintune apply --revert edited
    diff -r before edited
}

test_edited_header_is_kept() {
    setup
    make_tuned_profile q no-delay
    local n=0
    for command in 'p tree' 'q tree' '--revert tree' '--revert p tree'; do
        spintune apply p tree
        n=$((n + 1))
        sed -i "s/^\(#define MIN_DELAY_USEC\).*/\1 ${n}7L/" "tree/$HEADER"
        cp "tree/$HEADER" mine$n
        # shellcheck disable=SC2086
        assert_status 0 spintune apply $command
        assert_contains out "kept as \"tree/pg_config_spin.h.kept-$n\""
    done
    spintune apply p tree
    echo '/* mine */' >>"tree/$HEADER"
    cp "tree/$HEADER" mine5
    spintune apply q tree --diff | patch -d tree -p1 -F0
    for n in 1 2 3 4 5; do cmp mine$n tree/pg_config_spin.h.kept-$n; done
}

test_unedited_header_goes_without_its_profile() {
    setup
    spintune apply p tree
    rm -r p
    assert_status 0 spintune apply --revert tree
    assert_not_contains out Note
    diff -r stock tree
}

test_tree_without_a_digest_as_earlier_releases_left_it() {
    setup
    spintune apply p tree
    sed -i 's, /\* pg_spintune header .*,,' "tree/$S_LOCK_H"
    assert_status 0 spintune apply p tree --json
    assert_json out '.changed == false'
    cp -r tree unknown
    spintune apply p tree --revert
    diff -r stock tree
    spintune apply --revert unknown
    cmp p/pg_config_spin.h unknown/pg_config_spin.h.kept-1
}

test_fork_with_more_delays_and_functions() {
    setup
    local pause='void %s(void);\n\nvoid\n%s(void)\n{\n\tSPIN_DELAY();\n}\n'
    # shellcheck disable=SC2059
    { printf "$pause" early early >early.c; printf "$pause" late late >>"tree/$S_LOCK_C"; }
    sed -i -e 's/^    SPIN_DELAY();/&\n    if (status->delays)\n        SPIN_DELAY();/' -e '/^static int spin_limit/r early.c' "tree/$S_LOCK_C"
    cp -r tree fork
    spintune apply p tree
    [[ $(grep -c 'PG_SPINTUNE_WAIT(status)' "tree/$S_LOCK_C") == 2 ]]
    compile_lock tree -Wall -Werror -c
    spintune apply --revert tree
    diff -r fork tree

    # The patch for an RPM is made without the tree.  It expects a release's spacing.
    sed -i 's/^    SPIN_DELAY/\tSPIN_DELAY/; s/^\(#define MAX_DELAY_USEC\) /\1\t\t/' "tree/$S_LOCK_C"
    sed -i 's/^\(#define DEFAULT_SPINS_PER_DELAY\) */\1  /' "tree/$S_LOCK_H"
    cp "$DATA/postgresql.spec" .
    spintune package p --rpm postgresql.spec
    patch -d tree -p1 -F0 <pg_spintune.patch
    compile_lock tree -Wall -Werror -c
}

test_hint_for_another_architecture_cross_compiles() {
    setup
    assert_status 0 spintune apply p tree
    assert_not_contains out --host
    local other=x86_64 profile=$DATA/profile-format-1
    if [[ $ARCH == x86_64 ]]; then other=aarch64 profile=$DATA/profile-format-1-fixed; fi
    assert_status 0 spintune apply "$profile" tree
    assert_contains out "./configure --host=$other-linux-gnu CC=$other-linux-gnu-gcc CFLAGS="
}

test_unknown_tree_is_left_untouched() {
    setup
    sed -i /SPIN_DELAY/d "tree/$S_LOCK_C"
    cp -r tree before
    assert_error 1 'cannot hook "src/backend/storage/lmgr/s_lock.c"' spintune apply p tree
    diff -r before tree
    assert_error 1 'top directory of a PostgreSQL' spintune apply p .
    echo mine >stock/src/include/storage/pg_config_spin.h
    assert_error 1 'not written by pg_spintune' spintune apply p stock --revert
}

test_failure_half_way_is_undone() {
    setup
    cp "$SPINTUNE" .
    chmod -R a+rwX tree
    chmod a-w tree/src/backend/storage/lmgr
    assert_error 1 'Permission denied' as_user ./pg_spintune apply p tree
    diff -r stock tree
}

test_built_tree_and_other_stock_are_noted() {
    setup
    touch tree/config.status
    sed -i 's/^#define TAS_SPIN.*/#define TAS_SPIN(lock) TAS(lock)/' "tree/$S_LOCK_H"
    assert_status 0 spintune apply p tree
    assert_contains out 'needs a clean build'
    assert_contains out 'no plain load'
}

test_header_compiles_alone() {
    require_programs c++ clang
    for shape in fixed8 backoff64 burst128; do
        make_tuned_profile p "$DELAY-$shape-spin10-sleep50"
        for compiler in 'cc -xc -std=c99' 'c++ -xc++' 'clang -xc -std=c99'; do
            $compiler -Wall -Wextra -pedantic -Werror -c p/pg_config_spin.h -o alone.o
        done
        make_lock_tree tree
        spintune apply p tree
        compile_lock tree -Wall -Wextra -Werror -c
    done
}

test_id_survives_strip_lto_and_gc() {
    setup
    spintune apply p tree
    compile_lock tree "$SOURCE/tests/tools/lock_trace.c" -flto -fdata-sections -ffunction-sections -Wl,--gc-sections -s -o server
    assert_status 0 spintune audit server --json
    assert_json out ".profile_id == $(jq .id p/profile.json)"
    make_tuned_profile q no-delay
    assert_status 3 spintune audit server --profile q
    assert_contains out 'was built from profile'
    assert_status 3 spintune audit "$(command -v sh)" --profile q
    assert_contains out 'holds no profile id'
}

# lld gives its constants' section other flags than ld does.
test_id_is_found_after_clang_and_lld() {
    require_programs clang ld.lld
    setup
    spintune apply p tree
    CC="clang $(<p/cflags)" compile_lock tree "$SOURCE/tests/tools/lock_trace.c" -flto=thin -fuse-ld=lld -s -o server
    spintune audit server --profile p
}

test_stuck_lock_is_reported_no_sooner_than_stock() {
    make_lock_tree tree
    # Spinning is skipped, for speed: only the sleeps move this clock.
    stuck_s() {
        sed -E 's/^(static int spin_limit) =.*/\1 = 1;/; s/^\s*(SPIN_DELAY\(\)|PG_SPINTUNE_WAIT\(status\));//' -i "tree/$S_LOCK_C"
        compile_lock tree "$SOURCE/tests/tools/lock_trace.c" -o trace; ./trace stuck
    }
    local stock_s
    stock_s=$(stuck_s)
    jq -en "$stock_s > 130 and $stock_s < 150"
    for sleep in spin10-sleep50 spin30-sleep100; do
        make_tuned_profile p "$DELAY-fixed1-$sleep"
        make_lock_tree tree
        spintune apply p tree
        jq -en "$(stuck_s) | . >= $stock_s and . < 1.05 * $stock_s"
    done
}

test_tuned_and_stock_code_exclude_each_other() {
    setup
    spintune apply p tree
    local mix=$SOURCE/tests/tools/lock_mix.c
    cc -O2 -I"$SOURCE/kernels/shim" -Istock/src/include -DSIDE=stock_side -c "$mix" -o stock.o
    cc -O2 -I"$SOURCE/kernels/shim" -Itree/src/include -DSIDE=tuned_side -c "$mix" -o tuned.o
    for server in tree stock; do
        compile_lock $server "$mix" stock.o tuned.o -o mix
        [[ $(./mix) == '0 lost' ]]
    done
}

run_tests
