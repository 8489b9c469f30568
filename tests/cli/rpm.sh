#!/bin/bash
# package --rpm, on the shapes that distributions' specs have.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"

# spec SED-SCRIPT: writes pg.spec, the small spec with this change.
spec() {
    [[ -d p ]] || make_tuned_profile p no-delay
    sed -E "$1" "$DATA/postgresql.spec" >pg.spec
}

# parsed VALUE: what rpm makes of it when the macro "on" has this value.
parsed() { rpmspec --define "on $1" --define "_sourcedir $PWD" -P pg.spec | grep -v '^\(#\|\s*$\)'; }

# Prints the lines on either side of each training.
around_training() { parsed "$1" | { grep -C1 -e --in-place || true; } | sed 's/.*--in-place.*/TRAIN/; s/ *$//' | paste -sd'|'; }

refused_unchanged() {
    cp pg.spec before
    assert_error 1 "$1" spintune package p --rpm pg.spec "${@:2}"
    cmp before pg.spec
}

test_patch_is_declared_outside_any_if() {
    require_programs rpmspec
    spec 's/^%description$/%if 0%{?on}\n%package -n alias\nSummary: Alias\n%description -n alias\nAlias.\n%endif\n&/'
    spintune package p --rpm pg.spec
    for on in 0 1; do parsed $on | grep ^Patch9000; done
}

test_patch_is_declared_outside_a_definition() {
    require_programs rpmspec
    spec 's/^%description$/%define extra() %{expand:\n%package %1\nSummary: More\n%description %1\nMore.\n}\n&/'
    spintune package p --rpm pg.spec
    parsed 0 | grep ^Patch9000
}

test_training_follows_make_in_each_branch() {
    require_programs rpmspec
    spec 's,^make %.*,%if 0%{?on}\nmake -C src/interfaces\n%else\nmake world\n%if 1\n%check\nmake check\n%endif\n%endif,'
    spintune package p --rpm pg.spec --pgo
    [[ $(around_training 0) == 'make world|TRAIN|%check' && -z $(around_training 1) ]]

    spec 's,^make %.*,%if 0%{?on}\nmake all\n%check\nmake check\n%else\nmake world\n%endif,'
    spintune package p --rpm pg.spec --pgo
    [[ $(around_training 0) == 'make world|TRAIN|%install' && $(around_training 1) == 'make all|TRAIN|%check' ]]

    spec '/^make %/d'
    refused_unchanged 'does not run make' --pgo
}

test_guard_of_a_conditional_server() {
    require_programs rpmspec
    spec '/^%(pre|files) server/,+1d; s/^%package server/%if 0%{?on}\n&/; s/^The server./&\n%endif/'
    spintune package p --rpm pg.spec
    parsed 1 | grep -A1 '^%pre server' | grep pg_spintune_missing
    parsed 0 >without
    assert_not_contains without pg_spintune_missing
}

test_release_in_any_spelling() {
    for tag in 'Release  :' 'release\t:' ' Release:'; do
        spec "s/^Release:/$tag/"
        spintune package p --rpm pg.spec
        [[ $(grep -c '%{?pg_spintune_release}$' pg.spec) == 2 ]]
    done
}

test_old_release_is_refused() {
    for version in 'Version: 9.2.24' '%global major 12\nVersion : %{major}.4' '%define a 10.1\n%define b %a\nVersion: %b'; do
        spec "s/^Version.*/$version/"
        refused_unchanged '13 or later'
    done
    spec 's/^Version.*/%global major 13\nVersion: %{major}.4/'
    spintune package p --rpm pg.spec
}

test_edit_that_rpm_cannot_follow_is_refused() {
    require_programs rpmspec
    spec 's/^Source0.*/&\nPatch: mine.patch/; s/^Version.*/&\n%global n 9000\nPatch%{n}: theirs.patch/'
    refused_unchanged 'no longer parse'
    spec 's/^Release: 2.*/%define next() 7\nRelease: %next 1/'
    refused_unchanged "would drop the release's suffix"
    [[ ! -e pg_spintune.patch ]]

    spec 's/^Summary: PostgreSQL server/&\n%macro_of_another_distribution/'
    assert_status 0 spintune package p --rpm pg.spec
    assert_contains out 'not checked with rpmspec'
}

test_check_leaves_shell_snippets_alone() {
    require_programs rpmspec
    spec "s,^Version.*,&\n%global made %(touch $PWD/ran),"
    assert_status 0 spintune package p --rpm pg.spec --json
    assert_json out '.notes == []'
    [[ ! -e ran ]]
}

test_builds_that_the_patch_or_flags_would_miss() {
    spec 's/^%setup -q/%autosetup -p1 -S git/'
    refused_unchanged 'with -S'
    spec 's/^make %.*/%meson/'
    refused_unchanged Meson
    spec 's/^%setup -q/%autosetup -N\n%autopatch -p1 -M 100/'
    spintune package p --rpm pg.spec
    assert_contains pg.spec '%patch -P 9000'
}

test_every_byte_of_the_users_stays() {
    for change in 's/$/\r/' '1s/^/\xef\xbb\xbf/' '3,8s/$/ \r/' '1s/^/$ cat pg.spec\n/' "\$s/$/\n[me@host ~]$ /" ''; do
        spec "$change"
        [[ -n $change ]] || truncate -s -1 pg.spec
        cp pg.spec original
        spintune package p --rpm pg.spec --pgo
        spintune package p --rpm pg.spec
        sed -zE 's/%\{\?pg_spintune_release\}//g; s/# pg_spintune begin([^#]|# [^p])*# pg_spintune end\r?\n//g' pg.spec | cmp - original
    done
}

test_users_lines_in_our_blocks_and_patch_are_not_lost() {
    spec '/^%pre server/,+1d'
    spintune package p --rpm pg.spec
    cp pg.spec packaged
    sed -i 's/^%patch -P 9000.*/&\nautoconf/' pg.spec
    refused_unchanged 'It reads "autoconf"'
    sed 's/^%changelog/useradd postgres\n&/' packaged >pg.spec
    refused_unchanged 'continues a %pre'

    cp packaged pg.spec
    sed -i 's/^+pg_spintune_flags.*/& -DMINE/' pg_spintune.patch
    assert_status 0 spintune package p --rpm pg.spec
    assert_contains out pg_spintune.patch.kept-1
    assert_contains pg_spintune.patch.kept-1 -DMINE
}

run_tests
