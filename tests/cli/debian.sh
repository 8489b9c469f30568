#!/bin/bash
# package --debian, run again on a source package that its user has worked on.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"

HEADER=src/include/storage/pg_config_spin.h

setup() {
    make_tuned_profile p "$EVERY_AXIS"
    make_tuned_profile q no-delay
    Q=$(jq -r .id q/profile.json)
    make_debian_source source
    spintune package p --debian source
}

quilt() { (cd source && QUILT_PATCHES=debian/patches command quilt --quiltrc=- "$@"); }

# later_patch FILE SED-SCRIPT: a patch of the user's after ours.  Both are left applied.
later_patch() {
    quilt push -a
    quilt new mine.patch
    quilt add "$1"
    sed -i "$2" "source/$1"
    quilt refresh
}

refused_unchanged() {
    rm -rf before; cp -r source before
    assert_error 1 "$1" spintune package q --debian source
    diff -r before source
}

test_lines_in_our_changelog_entry_stay() {
    setup
    sed -i -e '1s/stable/local/' -e '3s/with profile/with\n    profile/' -e '3s/$/ Ticket 7.\n  * My own fix./' \
        -e 's/pg_spintune <.*>/Me <me@example.org>/' source/debian/changelog
    assert_status 0 spintune package q --debian source --revision 2 --json
    assert_json out ".version == \"15.1-1+spin2.$Q\""
    printf '%s\n' "postgresql-15 (15.1-1+spin2.$Q) local; urgency=medium" '' \
        "  * Tuned by pg_spintune with profile $Q. Ticket 7." '  * My own fix.' '' \
        ' -- Me <me@example.org>  Mon, 01 Jan 2024 00:00:00 +0000' '' 'postgresql-15 (15.1-1) stable; urgency=low' |
        cmp - <(head -8 source/debian/changelog)
}

test_later_patches_keep_their_place_applied_or_not() {
    require_programs quilt
    setup
    later_patch "$S_LOCK_C" 's,^#include "storage/pg_config_spin.h".*,&\n#define MINE 1,'
    cp source/debian/patches/series series
    assert_status 0 spintune package q --debian source
    assert_not_contains out kept
    assert_contains "source/$S_LOCK_C" MINE
    cmp q/pg_config_spin.h "source/$HEADER"
    quilt pop -a -R # fails unless each patch comes out cleanly
    make_lock_tree stock
    diff -r stock/src source/src
    spintune package p --debian source
    cmp series source/debian/patches/series
    quilt push -a --fuzz=0
    assert_contains "source/$S_LOCK_C" MINE
    cmp p/pg_config_spin.h "source/$HEADER"
}

test_later_patch_of_the_header_needs_its_profile() {
    require_programs quilt
    setup
    later_patch "$HEADER" 's/^\(#define MIN_DELAY_USEC\).*/\1 77L/'
    spintune package p --debian source --revision 2
    assert_contains "source/$HEADER" 77L
    refused_unchanged "mine.patch changes the earlier profile's"
}

test_change_refreshed_into_our_patch_is_refused() {
    require_programs quilt
    setup
    quilt push -a
    quilt add src/mine.c
    echo 'int mine;' >source/src/mine.c
    quilt refresh
    refused_unchanged 'also changes "src/mine.c"'
}

test_edited_files_of_ours_are_kept() {
    setup
    patch -d source -p1 -F0 <source/debian/patches/pg_spintune.patch
    for file in "$HEADER" src/Makefile.custom debian/patches/pg_spintune.patch debian/postgresql-15-spintune-guard.preinst; do
        echo '# mine' >>"source/$file"
    done
    assert_status 0 spintune package q --debian source
    for copy in pg_config_spin.h Makefile.custom patches/pg_spintune.patch postgresql-15-spintune-guard.preinst; do
        assert_contains "source/debian/$copy.kept-1" '# mine'
        assert_contains out "source/debian/$copy.kept-1"
    done
}

test_lines_in_a_block_are_refused_and_those_after_it_stay_there() {
    setup
    for file in rules control; do
        cp source/debian/$file saved
        sed -i '$i X-Mine: 1' source/debian/$file
        refused_unchanged 'is yours'
        { cat saved; echo 'X-Mine: 1'; } >source/debian/$file
    done
    spintune package q --debian source
    for file in rules control; do
        assert_contains source/debian/$file "$Q"
        [[ $(tail -2 source/debian/$file) == $'# pg_spintune end\nX-Mine: 1' ]]
    done
}

test_form_of_each_file_stays() {
    make_tuned_profile p no-delay
    make_debian_source source
    sed -i 's/$/\r/' source/debian/{control,patches/series}
    sed -i '1s/^/\xef\xbb\xbf/' source/debian/changelog
    printf '\nme@host:~$ ' >>source/debian/changelog
    tail -c +4 source/debian/changelog >old
    spintune package p --debian source
    spintune package p --debian source
    [[ $(cat source/debian/{control,patches/series} | grep -cv $'\r$') == 0 ]]
    [[ $(grep -c spintune-guard source/debian/control) == 2 ]]
    [[ $(head -1 source/debian/changelog) == $'\xef\xbb\xbfpostgresql-15 (15.1-1+spin1'* ]]
    tail -n +7 source/debian/changelog | cmp - old
}

run_tests
