#!/bin/bash
# PGO's stages, saved trainings and installed profiles, on a release that compiles in a moment.
# shellcheck disable=SC2016 # the stub tool expands its own words
# shellcheck source=tests/cli/dump_lib.sh
. "$(dirname "$0")/dump_lib.sh"

build() { spintune build --pg-source tree --prefix prefix "$@"; }

require_clang() {
    require_programs clang ld.lld
    [[ -x $(clang -print-prog-name=llvm-ar) && -d $(clang -print-runtime-dir) ]] || skip "Clang lacks its tools"
}

# A build from the training runs no instrumented server, is the same each time, and fits another layout.
assert_training_is_reused() {
    assert_status 0 build --training training --json "$@"
    assert_json out '.training.matched_percent == 100 and (.stages | all(contains("instrumented") or contains("training") | not))'
    cp prefix/bin/postgres first
    mkdir -m 1777 other-tmp
    TMPDIR=$PWD/other-tmp build --training training "$@"
    cmp first prefix/bin/postgres
}

configure_beside() { (mkdir "$1/build" && cd "$1/build" && ../configure && make); }

# As a distribution would change the source.
edit_a_function() { sed -i 's,/\* edit here \*/,else if (sink > 9) abort();,' tree/src/backend/main.c; }

test_users_workload_trains_and_only_counts_are_kept() {
    start_production
    make_small_release
    shop 1000
    production pg_dump --format=directory shop -f dump
    echo 'work_mem = 77MB' >mine.conf
    assert_status 0 build --pgo --save-training training --setup dump --train check.sql@2 --settings mine.conf --seconds 1 --workload select-only \
        --load 'psql -Atc "SHOW work_mem" >seen # a_secret' --cflags '-O1 -w' --json
    [[ $(<seen) == 77MB ]]
    assert_json out '.settings.applied == ["work_mem"] and (.server_cflags | test("-O3 .*-fprofile-use") and (contains("-O1") | not))'
    assert_json out '.notes[0] | contains("--pgo-flags -O1")'
    assert_json training/training.json '.workload.names == ["built-in", "select-only", "check.sql", "load"] and .compiler.id == "gcc" and .source.digest'
    assert_no_match -r -e a_secret -e stranger training
    assert_training_is_reused --cflags '-O1 -w'

    configure_beside tree
    assert_status 0 spintune build --in-place tree/build --training training --json
    assert_json out '.training.matched_percent == 100'
    rm -r tree/build
    write_script crashing-cc <<<'[[ $* != *main.c* || $* == *-fno-vpt* ]] || exit 4; exec cc "$@"'
    assert_status 0 build --training training --cc "$PWD/crashing-cc"
    edit_a_function
    assert_status 0 build --training training --cflags '-O1 -w'
    assert_contains out '50.0% of its functions matched'

    jq '.compiler.version = "9.1"' training/training.json >edited
    cp -r training old; mv edited old/training.json
    assert_error 1 'the training is from gcc 9.1' build --training old
    assert_error 1 'no counts for BOLT' build --training training --bolt
    assert_error 2 '--train has no effect' build --training training --train check.sql
    assert_error 1 'is no earlier training' build --pgo --save-training tree
    echo 'AC_INIT([PostgreSQL], [99.0],' >tree/configure.ac
    assert_error 1 'and the source is 99.0' spintune build --pg-source tree --prefix new --training training
    echo more >>"$(compgen -G 'training/counts/*' | head -1)"
    assert_error 1 'not those that were saved' build --training training
}

test_training_of_format_1_still_builds() {
    require_programs gcc-12
    [[ $ARCH == x86_64 && $INSTALLED == */15 ]] || skip "the fixture is for release 15 on x86-64"
    make_small_release
    assert_status 0 build --cc gcc-12 --training "$DATA/training-format-1" --json
    assert_json out '.training.matched_percent == 100 and .training.made_by.written_by == "pg_spintune 0.4.0"'
}

long_test_clangs_training_is_reused_and_an_earlier_one_is_kept() {
    require_clang
    make_small_release
    mkdir training
    echo '{}' >training/training.json
    build --pgo --cc clang --save-training training
    [[ $(<training.kept-1/training.json) == '{}' ]]
    assert_training_is_reused --cc clang
    edit_a_function
    assert_status 0 build --training training --cc clang --json
    assert_json out '.training.matched_percent < 100'
}

long_test_bolted_server_survives_strip_and_packages_carry_the_training() {
    [[ $ARCH == x86_64 ]] || skip "BOLT is for x86-64"
    compgen -c llvm-bolt >/dev/null || skip "no BOLT"
    make_small_release
    build --pgo --bolt --save-training training --cflags '-O2 -g'
    nm prefix/bin/postgres | grep __hot_start
    strip -o stripped prefix/bin/postgres
    ./stripped --version | grep PostgreSQL
    readelf -Wld stripped >protections
    for pattern in 'GNU_STACK.* RW ' GNU_RELRO NOW; do grep -E "$pattern" protections; done
    assert_training_is_reused --bolt

    spintune pick -o p --lock stock
    make_debian_source tree
    spintune package p --debian tree --training training --bolt
    assert_contains tree/debian/rules 'dh_dwz -X'
    rm -r training
    configure_beside tree
    sed -i /postgresql.mk/d tree/debian/rules
    PG_SPINTUNE=$SPINTUNE make -C tree -f debian/rules execute_after_dh_auto_build-arch | grep -F '100.0% of its functions matched'
    nm tree/build/src/backend/postgres | grep __hot_start
    is_empty_directory "$TMPDIR"
}

long_test_builder_with_a_lesser_cpu_uses_a_training_and_runs_no_server() {
    require_mounts
    make_small_release
    spintune pick -o p --lock stock
    [[ $ARCH == x86_64 ]] || skip "only x86-64 takes its features from /proc/cpuinfo"
    build --profile p --pgo --save-training training
    sed -E "s/ $(jq -r '.required_features[0]' p/profile.json)\b//" /proc/cpuinfo >lesser
    export -f spintune build
    assert_error 1 'cannot run the profile' "${UNSHARE[@]}" bash -c 'mount --bind lesser /proc/cpuinfo && build --profile p --pgo'
    assert_status 0 "${UNSHARE[@]}" bash -c 'mount --bind lesser /proc/cpuinfo && build --profile p --training training --json'
    assert_json out '(.tested | not) and .training.matched_percent == 100 and (.server_cflags | contains("-march=")) and (.cflags | contains("-m") | not)'
}

test_bolt_is_refused_where_it_cannot_work() {
    make_lock_tree tree
    if [[ $ARCH == x86_64 ]]; then LLVM_BOLT=absent assert_error 1 'needs llvm-bolt' build --pgo --bolt; fi
    assert_error 2 'go with --pgo' build --bolt
    require_programs aarch64-linux-gnu-gcc
    spintune pick -o p --lock stock --cpuinfo "$DATA/cpuinfo/n1.txt" --cc aarch64-linux-gnu-gcc
    make_debian_source source
    assert_error 1 'for x86-64 only' spintune package p --debian source --pgo --bolt
}

test_packages_build_gets_the_workload_as_it_was_typed() {
    require_programs rpmspec
    make_tuned_profile p no-delay
    cp "$DATA/postgresql.spec" .
    make_debian_source source
    echo 'SELECT 1' >'a b.sql'
    local odd="x=\$(touch ran) %{lua:} 'q' {{id}}"$'\nexit\n#'
    write_script tool <<<'printf "%s\0" "$PWD" "${@:5}" >seen'
    printf '%s\0' "$PWD" "--define=$odd" '--train=a b.sql@2' >expected
    spintune package p --debian source --pgo --train 'a b.sql@2' -D "$odd"
    PG_SPINTUNE=$PWD/tool make -C source -f <(grep -v postgresql.mk source/debian/rules) execute_after_dh_auto_build-arch
    cmp expected seen
    rm seen
    spintune package p --rpm postgresql.spec --pgo --train 'a b.sql@2' -D "$odd"
    PG_SPINTUNE=$PWD/tool env -C / sh -c "$(rpmspec --define "_sourcedir $PWD" -P postgresql.spec | grep -e --in-place)"
    cmp expected seen
    [[ ! -e ran ]]

    echo '# mine' >>pg_spintune-pgo.sh
    spintune package p --rpm postgresql.spec --pgo
    [[ ! -e pg_spintune-pgo.sh && $(tail -1 pg_spintune-pgo.sh.kept-1) == '# mine' ]]
    assert_not_contains postgresql.spec Source9000
    assert_error 2 'is a pipe' spintune package p --rpm postgresql.spec --pgo --setup <(echo 'SELECT 1')
}

test_packages_hold_no_load_command_and_no_variable() {
    make_tuned_profile p no-delay
    make_debian_source packages/debian
    cp "$DATA/postgresql.spec" packages
    local options=(--pgo --load 'app --password=a_secret' -D token=a_secret)
    spintune package p --debian packages/debian "${options[@]}" >out
    spintune package p --rpm packages/postgresql.spec "${options[@]}" >>out
    assert_no_match -r a_secret packages out
    [[ $(find "$XDG_STATE_HOME" -type f -perm 600 | wc -l) == 2 ]]

    mv "$XDG_STATE_HOME"/*/* elsewhere
    assert_status 1 sh packages/pg_spintune-pgo.sh echo
    assert_contains err PG_SPINTUNE_PRIVATE_OPTIONS
    PG_SPINTUNE_PRIVATE_OPTIONS=$(compgen -G 'elsewhere/*' | head -1) assert_status 0 sh packages/pg_spintune-pgo.sh echo
    assert_contains out '--load=app --password=a_secret --define=token=a_secret'
}

test_an_edited_profile_in_a_package_is_kept() {
    make_tuned_profile first no-delay
    make_tuned_profile second no-load-first
    make_debian_source source
    local json=source/debian/pg_spintune/profile.json
    for profile in first second; do spintune package $profile --debian source; done
    [[ $(echo $json*) == "$json" ]]
    sed -i '1a\  "comment": "mine",' $json
    cp $json edited
    assert_status 0 spintune package first --debian source
    assert_contains out profile.json.kept-1
    cmp edited $json.kept-1
}

test_prefix_keeps_its_profile_and_check_says_what_changed() {
    make_small_release
    spintune pick -o p --lock stock --pg-source tree
    build --profile p
    assert_status 0 spintune check prefix --cc cc --pg-source tree --json
    assert_json out ".id == $(jq .id p/profile.json) and (.compared | length == 2) and .run == null"
    sed -i -E 's/(define DEFAULT_SPINS_PER_DELAY).*/\1 7/' "tree/$S_LOCK_H"
    assert_status 3 spintune check prefix --pg-source tree
    assert_contains out 'The stock lock has changed'
    assert_contains out 'tune -o new-profile --cflags -O2 --pg-source tree'
    build
    assert_error 1 'was not built from a profile' spintune check prefix
    require_programs clang
    assert_status 3 spintune check p --cc clang
    assert_contains out 'The compiler has changed'
}

run_tests
