#!/bin/bash
# Parameters, through every command that needs no real server.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=tests/cli/profile_lib.sh
. "$(dirname "$0")/profile_lib.sh"

add_xlog_c() {
    install -Dm644 /dev/stdin "$1/$XLOG_C" <<'EOF'
/* The number of locks. */
#define NUM_XLOGINSERT_LOCKS  8

int main(void) { return NUM_XLOGINSERT_LOCKS; }
EOF
}

make_tree() {
    make_lock_tree "$1"
    add_xlog_c "$1"
}

assert_wal_insert_locks() {
    cc -Werror -I"$1/src/include" "$1/$XLOG_C" -o xlog
    assert_status "$2" ./xlog
}

test_pick_stores_a_parameter_and_reports_show_it() {
    assert_status 0 spintune pick -o p --lock Stock+WAL_insert_locks=016
    assert_contains out 'The header sets wal_insert_locks=16.'
    assert_contains out '--candidate p'
    assert_json p/profile.json '.format == 3 and .lock == null and .parameters == {wal_insert_locks: 16} and .winner == "stock+wal_insert_locks=16"'
    assert_json p/profile.json ".id == \"$(digest '{format, arch, atomics, lock, parameters, cflags, added_flags, required_features, picked: true}' p/profile.json)\""
    assert_contains p/report.html wal_insert_locks=16
    assert_status 0 spintune report p
    assert_contains out wal_insert_locks=16
    assert_status 0 spintune check p
    spintune pick --list --json >list
    assert_json list '.parameters[0] == {name: "wal_insert_locks", stock: 8, min: 1, max: 128}'
}

test_invalid_names_are_refused_with_their_cause() {
    local value
    for value in =0 =129 =1.5 =x = ''; do
        assert_error 2 'expected an integer from 1 to 128' spintune pick -o p --lock "stock+wal_insert_locks$value"
    done
    assert_error 2 'there is no parameter "wal_locks"' spintune pick -o p --lock stock+wal_locks=4
    assert_error 2 'there is no parameter ""' spintune pick -o p --lock stock+
    assert_error 2 'given twice' spintune pick -o p --lock stock+wal_insert_locks=4+wal_insert_locks=5
    assert_error 2 'burst shape' spintune pick -o p --lock "$DELAY-burst8-tries10-sleep100"
    assert_error 2 'cannot switch wal_insert_locks' spintune compare --pg-source . --one-server --locks wal_insert_locks=16
    require_two_cpus
    assert_error 2 'kernels cannot time wal_insert_locks' spintune tune -o p --candidate stock+wal_insert_locks=16
}

test_stored_parameters_are_checked() {
    local filter message
    while IFS='|' read -r filter message; do
        jq "$filter" "$DATA/profile-format-3/profile.json" >edited.json
        assert_error 1 "$message" spintune report edited.json
    done <<'EOF'
.parameters.later_parameter = 1|there is no parameter "later_parameter"
.parameters.wal_insert_locks = 200|expected an integer from 1 to 128
.parameters.wal_insert_locks = "32"|expected an integer from 1 to 128
.parameters.wal_insert_locks = 64|no longer match its id
.parameters = []|"parameters" is not an object
.lock.shape = "burst"|expected fixed or backoff
EOF
}

test_apply_hooks_only_the_files_that_a_profile_needs() {
    make_tree tree
    cp -a tree before
    spintune pick -o p --lock no-delay+wal_insert_locks=16
    spintune apply p tree --diff >p.patch
    spintune apply p tree
    assert_wal_insert_locks tree 16
    cp -a before patched
    patch -d patched -p1 -F0 <p.patch
    diff -r patched tree

    spintune apply "$DATA/profile-format-2" tree
    cmp "before/$XLOG_C" "tree/$XLOG_C"
    spintune apply p tree
    spintune apply --revert tree
    diff -r before tree
}

test_stock_value_overrides_an_edited_tree() {
    make_tree tree
    sed -i 's/LOCKS  8/LOCKS  1/' "tree/$XLOG_C"
    spintune pick -o p --lock stock+wal_insert_locks=8
    spintune apply p tree
    assert_wal_insert_locks tree 8
    spintune apply --revert tree
    assert_wal_insert_locks tree 1
}

test_tree_that_cannot_take_the_hook_is_unchanged() {
    make_lock_tree tree
    spintune pick -o p --lock stock+wal_insert_locks=16
    assert_error 1 'xlog.c": the file does not exist' spintune apply p tree
    add_xlog_c tree
    spintune apply p tree
    sed -i 's/^#define PG_SPINTUNE_AT_NUM_XLOGINSERT_LOCKS/& 1/' "tree/$XLOG_C"
    cp -a tree before
    assert_error 1 'was edited' spintune apply --revert tree
    diff -r before tree
}

test_merge_keeps_only_a_value_that_every_member_has() {
    make_tuned_profile a no-delay+wal_insert_locks=16
    make_tuned_profile b no-delay+wal_insert_locks=32
    assert_status 0 spintune merge -o same a a --json
    assert_json out '.verdict == "tuned" and .parameters == {wal_insert_locks: 16}'
    assert_status 0 spintune merge -o different a b --json
    assert_json out '.verdict == "stock" and .parameters == {} and (.members[1].gives_up | contains("wal_insert_locks=32"))'
}

test_debian_patch_follows_the_profile() {
    require_programs quilt
    export QUILT_PATCHES=debian/patches
    make_debian_source source
    add_xlog_c source
    make_tuned_profile p stock+wal_insert_locks=16
    make_tuned_profile q no-delay
    spintune package p --debian source
    env -C source quilt --quiltrc=- push -a --fuzz=0
    assert_wal_insert_locks source 16
    spintune package q --debian source
    assert_wal_insert_locks source 8
    assert_not_contains source/debian/patches/pg_spintune.patch xlog.c

    env -C source quilt --quiltrc=- push -a --fuzz=0
    env -C source quilt --quiltrc=- new mine.patch
    assert_error 1 'quilt pop' spintune package p --debian source
}

test_rpm_patch_applies_without_fuzz() {
    make_tree tree
    echo '#define DEFAULT_SPINS_PER_DELAY  100' >"tree/$S_LOCK_H"
    printf '#define MAX_DELAY_USEC\t\t1000000L\nperform_spin_delay(SpinDelayStatus *status)\n{\n\tSPIN_DELAY();\n}\n' >"tree/$S_LOCK_C"
    make_tuned_profile p stock+wal_insert_locks=16
    cp "$DATA/postgresql.spec" pg.spec
    spintune package p --rpm pg.spec
    patch -d tree -p1 -F0 <pg_spintune.patch
    assert_wal_insert_locks tree 16
}

run_tests
