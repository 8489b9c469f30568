#!/bin/bash
# What a stranger gets: the help, the installed files, and each way of getting them.
# The last three tests build the tool again from the last commit; TEST_DISTRIBUTION=1 turns them on.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"

commands() { spintune --help | sed -n '/^Commands/,/^$/s/^  \([a-z]*\) .*/\1/p'; }

test_every_command_has_help_an_example_and_a_manual_entry() {
    [[ $(spintune --version) == 'pg_spintune '[0-9]* && $(commands | wc -l) == 13 ]]
    sed 's/\\-/-/g' "$SOURCE/docs/pg_spintune.1" >manual
    for command in $(commands); do
        assert_status 0 spintune "$command" --help
        grep -A1 '^Example' out | grep "pg_spintune $command "
        assert_contains manual ".SS $command"
        grep -oP '^  (-o, )?\K--[a-z-]+' out | while read -r option; do assert_contains manual "$option"; done
    done
}

test_completion() {
    # shellcheck source=tuner/install/completion.bash
    . "$SOURCE/tuner/install/completion.bash"
    complete_line() {
        COMP_WORDS=("$SPINTUNE" "$@")
        COMP_CWORD=$#
        _pg_spintune
        echo "${COMPREPLY[*]}"
    }
    [[ $(complete_line a) == 'apply audit' && $(complete_line tune --exh) == --exhaustive ]]
}

prepare() {
    [[ -n ${TEST_DISTRIBUTION-} ]] || skip "set TEST_DISTRIBUTION=1"
    git clone -q "file://$SOURCE" clone
    mkdir -m 777 home
    export HOME=$PWD/home
    ((EUID != 0)) || chown -R nobody .
    as_user git -C clone update-index --refresh
}

check_installed() {
    for file in man/man1/pg_spintune.1 bash-completion/completions/pg_spintune pg_spintune/tune-fleet.yml; do
        compgen -G "$1/share/$file*"
    done
    as_user "$1/bin/pg_spintune" tune -o home/p --scenario saturated --workers 2 --budget 7
    as_user "$1/bin/pg_spintune" check home/p
}

test_clone_and_dist_tarball_install_and_tune() {
    prepare
    as_user meson setup clone/build clone --prefix="$PWD/from-clone"
    as_user ninja -C clone/build install
    as_user meson dist -C clone/build --no-tests
    as_user tar -xf clone/build/meson-dist/*.tar.xz
    rm -rf clone
    check_installed "$PWD/from-clone"
    as_user meson setup build pg_spintune-*/ --prefix="$PWD/from-tarball" -Dbudget=40 -Doutput="$PWD/home/q" -Dcflags=-g
    as_user ninja -C build install
    as_user ninja -C build profile
    assert_contains home/q/cflags '-g -O2'
    rm -rf build pg_spintune-*/
    check_installed "$PWD/from-tarball"
}

test_deb_of_the_tool() {
    require_programs dpkg-buildpackage dh
    prepare
    (cd clone && as_user cp -r tuner/install/debian . && as_user dpkg-buildpackage -b --no-sign)
    rm -rf clone
    dpkg-deb -x pg-spintune_*.deb root
    dpkg-deb -f pg-spintune_*.deb Depends | grep ninja-build
    check_installed "$PWD/root/usr"
}

test_bootstrap_in_a_clean_chroot() {
    require_programs debootstrap
    ((EUID == 0)) || skip "needs root"
    prepare
    debootstrap --variant=minbase "$(sed -n 's/^VERSION_CODENAME=//p' /etc/os-release)" root \
        "$(apt-get indextargets --format "\$(REPO_URI)" | grep -m1 '/debian/$')"
    mv clone root/
    assert_status 0 unshare --mount sh -c 'mount --rbind /sys root/sys && mount -t proc none root/proc &&
        exec chroot root env -i PATH=/usr/sbin:/usr/bin sh -c "cd clone && ./bootstrap tune"'
    assert_contains err 'bootstrap: installing'
    assert_json root/clone/profile/profile.json '.format == 3'
    [[ ! -e root/usr/bin/jq && ! -e root/usr/bin/clang ]]
}

run_tests
