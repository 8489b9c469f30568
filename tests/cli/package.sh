#!/bin/bash
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"

# The digest of the JSON on stdin, as profiles take it.
digest() { jq -cSj . | sha256sum | cut -c1-16; }

# profile_with_flags DIR FLAGS: as if tuned on a host whose compiler and files suit these flags.
profile_with_flags() {
    mkdir "$1"
    jq --arg flags "$(tr -s ' ' <<<"$2")" '.cflags = $flags | .added_flags = "" | .required_features = []' "$DATA/profile-format-1/profile.json" >draft
    jq --arg id "$(jq '{arch, atomics, lock, cflags, added_flags, required_features}' draft | digest)" '.id = $id' draft >"$1/profile.json"
}

# picked_profile DIR
picked_profile() { spintune pick -o "$1" --lock no-delay >/dev/null; }

test_debian_run_again_replaces_its_changes() {
    make_tuned_profile p "$EVERY_AXIS"
    make_tuned_profile q no-delay
    for field in 'Depends: tzdata' 'Pre-Depends: tzdata'; do
        rm -rf once twice
        make_debian_source once "$field"
        make_debian_source twice "$field"
        spintune package q --debian twice --pgo
        patch -d twice -p1 -F0 <twice/debian/patches/pg_spintune.patch # as a build leaves it
        spintune package p --debian twice
        assert_status 0 spintune package p --debian once
        diff -r once twice
        assert_contains out dpkg-buildpackage
        assert_contains once/debian/changelog "(15.1-1+spin1.$(jq -r .id p/profile.json))"
        [[ $(grep -c '^Pre-Depends' once/debian/control) == 2 && -x once/debian/rules ]]
        assert_contains once/debian/control 'Pre-Depends: postgresql-15-spintune-guard'
    done
}

test_debian_source_that_cannot_be_followed_is_unchanged() {
    make_tuned_profile p "$EVERY_AXIS"
    make_debian_source source
    echo 'CFLAGS += -DMINE' >source/src/Makefile.custom
    cp -r source before
    assert_error 1 'Makefile.custom of its own' spintune package p --debian source
    diff -r before source
    assert_error 1 'apt-get source' spintune package p --debian .
    assert_error 2 'one of --debian and --rpm' spintune package p
}

test_flags_that_could_run_code_never_reach_a_package() {
    make_debian_source source
    for flag in "'-DA=\$(reboot)'" '-Wl,--as-needed' -B/tmp; do
        on_one_cpu "$SPINTUNE" tune -o p --cflags="$flag"
        assert_error 1 'cannot go into a package' spintune package p --debian source
    done
}

test_flags_that_load_something_are_refused_in_any_spelling() {
    make_debian_source source
    for flag in -fplugin=x.so -Wp,-DA,-fplugin=x.so -Wp,-include,x.h -specs=/tmp/x -specs=/usr/lib/rpm/../../../tmp/x \
        '--config /tmp/x.cfg' -fcompare-debug=-fplugin=x.so -fopenmp=libx '-D @x' "'-DA=#'"; do
        rm -rf p
        profile_with_flags p "$flag"
        assert_error 1 'cannot go into a package' spintune package p --debian source
    done
}

test_distributions_standard_flags_are_packaged() {
    local kept='-g -ffile-prefix-map=/build/pg-16.2~rc1=. -fdebug-prefix-map=/build/pg=/usr/src/pg-16.2-1ubuntu4 -flto=auto'
    kept+=' -Werror=format-security -Wp,-U_FORTIFY_SOURCE,-D_FORTIFY_SOURCE=3 -Wp,-D_GLIBCXX_ASSERTIONS -pipe -std=gnu17'
    profile_with_flags p "$kept --param ssp-buffer-size=4 -specs=/usr/lib/rpm/redhat/redhat-annobin-cc1 \
        --config /usr/lib/rpm/redhat/redhat-hardened-clang.cfg '-ffile-prefix-map=/my \$(dir)=.'"
    make_debian_source source
    cp "$DATA/postgresql.spec" .
    for target in --debian=source --rpm=postgresql.spec; do
        assert_status 0 spintune package p "$target" --json
        assert_json out 'any(.notes[]; contains("left out") and contains("annobin") and contains("clang.cfg") and contains("/my "))'
    done
    for patch in source/debian/patches/pg_spintune.patch pg_spintune.patch; do
        grep -Fx -- "+pg_spintune_flags = $kept --param=ssp-buffer-size=4" $patch
    done
}

test_warnings_and_other_stock_are_noted() {
    make_debian_source source
    sed -i 's/^#define TAS_SPIN.*/#define TAS_SPIN(lock) TAS(lock)/' "source/$S_LOCK_H"
    make_tuned_profile p no-delay
    jq '.cells = [{scenario: "saturated", speedup: {estimate: 1.9, low: 1.8, high: 2}}, {scenario: "lwlock", speedup: {estimate: 1, low: 0.99, high: 1.01}}]' \
        "$DATA/profile-format-1/profile.json" >p/profile.json
    rm p/{cflags,pg_config_spin.h}
    for command in 'package p --debian source' 'apply p source'; do
        # shellcheck disable=SC2086
        assert_status 0 spintune $command
        assert_contains out "Note: this lock's only gain was in saturated"
        assert_contains out 'no plain load'
        # shellcheck disable=SC2086
        assert_status 0 spintune $command --json
        assert_json out 'any(.notes[]; contains("saturated")) and any(.notes[]; contains("no plain load"))'
    done
}

test_picked_profile_is_never_called_tuned() {
    picked_profile p
    make_debian_source source
    make_lock_tree tree
    cp "$DATA/postgresql.spec" .
    spintune package p --debian source >/dev/null
    spintune package p --debian source >debian.txt
    spintune package p --rpm postgresql.spec >/dev/null
    spintune package p --rpm postgresql.spec >rpm.txt
    spintune apply p tree >apply.txt
    for file in ./*.txt postgresql.spec source/debian/{changelog,control,*.preinst}; do
        grep -i 'picked and unproven' "$file"
        [[ $(grep -ciw tuned "$file") == 0 ]]
    done
    [[ $(grep -c pg_spintune@ source/debian/changelog) == 1 ]]
}

test_guard_names_what_the_cpu_lacks() {
    require_programs dash
    make_debian_source source
    spintune package "$DATA/profile-format-1" --debian source
    sed "s,/proc/cpuinfo,$PWD/cpuinfo,g" source/debian/*.preinst >guard
    cp "$DATA/cpuinfo/zen4.txt" cpuinfo
    PATH='' assert_status 0 "$(command -v dash)" guard install
    sed 's/ avx / /; s/ fma / /' "$DATA/cpuinfo/zen4.txt" >>cpuinfo # only the second CPU lacks them
    assert_status 1 dash guard upgrade
    assert_contains err 'does not list: avx fma'
    PG_SPINTUNE_SKIP_CPU_CHECK=1 assert_status 0 dash guard upgrade
    assert_status 0 dash guard abort-upgrade
    rm cpuinfo
    assert_status 1 dash guard install
}

test_spec_run_again_replaces_its_changes() {
    make_tuned_profile p "$EVERY_AXIS"
    make_tuned_profile q no-delay
    mkdir once twice
    cp "$DATA/postgresql.spec" once
    cp "$DATA/postgresql.spec" twice
    spintune package q --rpm twice/postgresql.spec --pgo
    spintune package p --rpm twice/postgresql.spec
    spintune package p --rpm once/postgresql.spec
    diff -r once twice
    require_programs rpmspec
    rpmspec -P once/postgresql.spec >parsed
    assert_contains parsed "Release: 2$(rpm -E '%{?dist}').spin1.$(jq -r .id p/profile.json)"
    grep -A3 '^%pre server' parsed | grep pg_spintune_missing
}

test_fedora_style_spec() {
    make_tuned_profile p "$EVERY_AXIS"
    mkdir SPECS SOURCES
    sed -E 's/^%setup -q/%autosetup -p1/; s/^(%(package|description|files)) server/\1 -n pg-server/; /^%pre server/,+1d
        s,^./configure,%configure,' "$DATA/postgresql.spec" >SPECS/pg.spec
    spintune package p --rpm SPECS/pg.spec --pgo
    assert_contains SPECS/pg.spec '%pre -n pg-server'
    assert_not_contains SPECS/pg.spec '%patch'
    [[ -f SOURCES/pg_spintune.patch ]]
    require_programs rpmspec
    rpmspec --define "_topdir $PWD" -P SPECS/pg.spec | grep -B2 '^%install' | grep -e --in-place
}

test_spec_that_cannot_be_followed_is_unchanged() {
    make_tuned_profile p "$EVERY_AXIS"
    refused() {
        sed "$1" "$DATA/postgresql.spec" | tee before >pg.spec
        assert_error 1 "$2" spintune package p --rpm pg.spec
        cmp before pg.spec
        [[ ! -e pg_spintune.patch ]]
    }
    refused '/^%setup/d' 'no %setup'
    refused 's/^%setup -q/%if 1\n&\n%endif/' 'inside an %if'
    refused 's/^%setup -q/%autosetup -p0/' 'not with -p1'
    refused 's,^./configure.*,%meson,' 'does not run configure'
    refused 's/^%pre server/& -p <lua>/' 'not a plain shell script'
    refused '/^Release/d' 'no Release'
    refused d 'no %description'
}

run_tests
