#!/bin/bash
# build, as far as it goes without compiling a server.
# shellcheck disable=SC2016 # the stub scripts expand their own words
# shellcheck source=tests/cli/fault_lib.sh
. "$(dirname "$0")/fault_lib.sh"

test_failed_build_names_its_step_and_log_and_spares_the_prefix() {
    make_lock_tree tree
    write_script tree/configure <<<'echo "configure: error: no readline, given $*"; exit 1'
    cp -r tree before
    mkdir prefix
    echo mine >prefix/file
    make_tuned_profile p "$EVERY_AXIS"
    assert_error 1 'the step "configuring" failed' spintune build --pg-source tree --prefix prefix --profile p -- --with-this
    assert_contains "$(grep -oP 'The log is \K.*(?=\.)' err)" "CFLAGS=$(<p/cflags) --with-this"
    [[ $(ls -A prefix) == file && $(ls "$TMPDIR") == pg_spintune-??????.log ]]
    diff -r before tree
}

test_build_refuses_early() {
    make_lock_tree tree
    assert_error 2 'would override' spintune build --pg-source tree --prefix p -- CFLAGS=-O0
    assert_error 2 'cannot be installed in' spintune build --pg-source tree --prefix 'a b'
    assert_error 2 'go with --pgo' spintune build --pg-source tree --prefix p --train q.sql
    assert_error 1 'top directory of a PostgreSQL' spintune build --pg-source / --prefix p
    assert_error 1 'not a directory where configure' spintune build --pgo --in-place tree
    ln -s unmounted dangling
    assert_error 1 'cannot install in' spintune build --pg-source tree --prefix dangling/p
    mkdir -p old/bin
    write_script old/bin/postgres <<<'echo postgres "(PostgreSQL)" 14.1'
    echo 'AC_INIT([PostgreSQL], [18.0],' >tree/configure.ac
    assert_error 1 'holds PostgreSQL 14.1' spintune build --pg-source tree --prefix old
    [[ ! -e p ]]
}

# An old prefix, whose files differ from those that make_instant_release installs.
old_prefix() {
    mkdir -p prefix/{bin,lib}
    for file in bin/{psql,initdb} lib/libpq.so.5 bulk; do echo old >"prefix/$file"; done
    cp -r prefix before
}

test_prefix_with_lib_on_another_file_system_is_replaced_whole() {
    make_instant_release
    require_mounts
    ((EUID == 0)) || skip "a server cannot run as the root of a user namespace"
    old_prefix
    export -f spintune
    on_small_disk 256 '' 'mv prefix/lib disk; ln -s ../disk/lib prefix; spintune build --pg-source tree --prefix prefix
        [[ -L prefix/lib && -L disk/lib/libpq.so.5 && -L prefix/bin/psql && -z $(find prefix disk -name ".pg_*") ]]'
    rm -r prefix; cp -r before prefix; mkdir elsewhere
    on_small_disk 256 '' 'mount --bind elsewhere prefix/lib; spintune build --pg-source tree --prefix prefix'
    [[ $(ls -A elsewhere) == libpq.so.5 ]]
}

# A file that is a mount point cannot be renamed over, which shows only when it is tried.
long_test_prefix_is_put_back_when_one_file_cannot_be_replaced() {
    make_instant_release
    require_mounts
    ((EUID == 0)) || skip "a server cannot run as the root of a user namespace"
    old_prefix
    export -f spintune
    for file in bulk bin/psql lib/libpq.so.5; do
        assert_error 1 busy on_small_disk 256 '' "mount --bind before/$file prefix/$file; spintune build --pg-source tree --prefix prefix"
        diff -r before prefix
    done
}

test_prefix_of_another_release_is_refused_without_running_it() {
    make_lock_tree tree
    echo 'AC_INIT([PostgreSQL], [18.0],' >tree/configure.ac
    mkdir -p old/{bin,include,var/data}
    write_script old/bin/postgres <<<"touch '$PWD/ran'; exit 127"
    echo 14 >old/var/data/PG_VERSION
    assert_error 1 'old/var/data" holds PostgreSQL 14' spintune build --pg-source tree --prefix old
    rm -r old/var
    echo '#define PG_VERSION "14.2"' >old/include/pg_config.h
    assert_error 1 'holds PostgreSQL 14.2' spintune build --pg-source tree --prefix old
    [[ ! -e ran ]]
    require_server
    echo 'AC_INIT([PostgreSQL], [99.0],' >tree/configure.ac
    install -m644 "$SERVER" old/bin
    assert_error 1 "holds PostgreSQL ${INSTALLED##*/}." spintune build --pg-source tree --prefix old
}

test_prefix_is_resolved_and_odd_links_are_left_out() {
    make_lock_tree tree
    write_script tree/configure <<<'echo "error: $1 $(cat linked)"; exit 1'
    echo followed >outside
    ln -s ../outside tree/linked
    ln -s nowhere tree/src/dangling
    ln -s itself tree/itself
    ln -s ../.. tree/src/above
    mkdir -p real/inner
    ln -s real/inner link
    assert_error 1 "--prefix=$PWD/tuned followed" env -C real "$SPINTUNE" build --pg-source ../tree --prefix ../tuned
    assert_error 1 "--prefix=$PWD/real/tuned followed" spintune build --pg-source tree --prefix link/../tuned
}

test_failed_link_shows_the_linkers_cause() {
    make_lock_tree tree
    echo 'int twice = 1; int main(void) { return 0; }' >tree/a.c
    write_script tree/configure <<<'exec cc a.c a.c'
    assert_error 1 'multiple definition of' spintune build --pg-source tree --prefix p
    write_script tree/configure <<<'exec cc a.c -labsent'
    assert_error 1 'cannot find -labsent' spintune build --pg-source tree --prefix p
    write_script tree/configure <<<'head -c 70M /dev/zero; exec cc a.c -Wl,--no-such-option'
    assert_error 1 no-such-option spintune build --pg-source tree --prefix p
}

test_output_past_the_cap_is_an_error() {
    write_script loud <<<'cc "$@"; [[ $* != *-dM* ]] || head -c 70M /dev/zero | tr "\0" " "'
    assert_error 1 'printed more than the limit of 64 MB' spintune probe --cc ./loud
}

test_archiver_is_tried_before_the_build() {
    require_programs clang ld.lld
    make_lock_tree tree
    write_script tree/configure <<<'exit 1'
    AR=false assert_error 1 'the step "checking the toolchain" failed: "false"' spintune build --pg-source tree --prefix p --cc clang --pgo
}

test_archiver_on_path_does_not_replace_the_compilers_own() {
    require_programs clang ld.lld
    [[ -x $(clang -print-prog-name=llvm-ar) && -d $(clang -print-runtime-dir) ]] || skip "Clang lacks its tools"
    make_lock_tree tree
    touch tree/meson.build
    mkdir bin
    write_script bin/llvm-ar <<<'exit 1'
    write_script bin/meson <<<'${AR:-llvm-ar} --version && echo "error: the archiver works"; exit 1'
    PATH=$PWD/bin:$PATH assert_error 1 'the archiver works' spintune build --pg-source tree --prefix p --cc clang --pgo
}

test_notes_come_early_and_in_the_result() {
    make_instant_release
    make_tuned_profile p no-delay
    sed -i -E 's/(define DEFAULT_SPINS_PER_DELAY).*/\1 7/' tree/$S_LOCK_H
    echo 'exit 1' >>tree/step
    assert_error 1 'differs from the one that was measured' spintune build --pg-source tree --prefix prefix --profile p
    sed -i '$d' tree/step
    ((EUID == 0)) || return 0
    umask 027
    assert_status 0 spintune build --pg-source tree --prefix prefix --json
    assert_json out '.notes[0] | contains("umask 027")'
    assert_json out '.regression_tests_passed == 1 and .build_system == "configure" and .audit.totals.lse >= 0'
}

test_gain_only_in_an_artificial_load_is_noted_before_building() {
    probe_satisfies "$(jq -c .required_features "$DATA/profile-format-1/profile.json") - .cpu.features == []" ||
        skip "this CPU cannot run the stored profile"
    make_lock_tree tree
    write_script tree/configure <<<'exit 1'
    assert_error 1 "note: this lock's only gain was in saturated" spintune build --pg-source tree --prefix p --profile "$DATA/profile-format-1"
}

long_test_step_shows_the_time_left_of_the_run() {
    type -P script || skip "no script"
    make_lock_tree tree
    write_script tree/configure <<<'for n in {1..30}; do echo "[$n/40] Compiling"; sleep 0.1; done; exit 1'
    SHELL=/bin/bash command script -qc "'$SPINTUNE' build --pg-source tree --prefix p" /dev/null </dev/null >screen
    grep -E 'configuring \([0-9]+ (s|min) left\)' screen
    assert_status 1 spintune build --pg-source tree --prefix p
    [[ $(grep -c '^pg_spintune: configuring' err) == 1 ]]
}

run_tests
