#!/bin/bash
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=tests/cli/profile_lib.sh
. "$(dirname "$0")/profile_lib.sh"

if [[ $ARCH == x86_64 ]]; then DUMP=$DATA/cpuinfo/zen4.txt; else DUMP=$DATA/cpuinfo/v2.txt; fi

# Every release must pass this with the fixture unchanged.
test_format_1_opens_whole_and_regenerates_to_the_byte() {
    local fixture=$DATA/profile-format-1
    spintune report "$fixture" --json | cmp - "$fixture/profile.json"
    mkdir p
    cp "$fixture/profile.json" p
    assert_status 0 spintune report p --regenerate
    assert_contains out 'Verdict: tuned'
    cmp p/pg_config_spin.h "$fixture/pg_config_spin.h"
    cmp p/cflags "$fixture/cflags"
    spintune decide "$fixture" --json >again
    assert_json again ".verdict == \"tuned\" and .winner == $(jq .winner p/profile.json)"
}

test_only_an_earlier_profile_is_replaced() {
    spintune tune -o p --cpuinfo "$DUMP"
    spintune tune -o p/ --cpuinfo "$DUMP" --portable
    assert_json p/profile.json .portable
    echo mine >p/notes
    cp -r p before
    assert_error 1 '"notes"' spintune tune -o p --cpuinfo "$DUMP"
    diff -r before p
    mkdir other
    echo '{"name": "mine"}' >other/profile.json
    assert_error 1 'no part of an earlier profile' spintune tune -o other --cpuinfo "$DUMP"
    assert_error 1 'Not a directory' spintune tune -o p/notes --cpuinfo "$DUMP"
    spintune tune -o new/deep/p --cpuinfo "$DUMP"
    [[ $(ls -A new/deep) == p ]]
}

changed() {
    rm -rf p
    cp -r "$DATA/profile-format-1" p
    jq "$1" "$DATA/profile-format-1/profile.json" >p/profile.json
}

test_changed_field_cannot_reach_code() {
    make_lock_tree tree
    cp -r tree before
    refused() { changed "$1"; assert_error 1 "$2" spintune apply p tree; }
    refused '.format = 4' 'it has format 4'
    refused '.lock.delay = "pause\"); evil(\""' lock.delay
    refused '.lock.count = "1; evil()"' lock.count
    refused '.lock.num_delays = 3' lock.num_delays
    refused '.arch = "x86_64\n#error"' '"arch"'
    refused '.id = "*/ evil"' 'changed after it was written'
    refused '.cflags += " -fplugin=evil.so"' 'changed after it was written'
    refused '.required_features = []' 'changed after it was written'
    refused '.required_features += ["a;b"]' 'not the name of a feature'
    refused '.added_flags = "-m;reboot"' 'not a flag that pg_spintune adds'
    refused '.verdict = "stock"' 'does not agree'
    refused '.verdict = "picked"' 'format 1 does not have'
    diff -r before tree
}

test_any_text_stays_text_in_reports() {
    local keep='del(.format, .id, .arch, .atomics, .lock, .cflags, .added_flags, .required_features, .verdict)'
    for value in '"<script>\u001b[2J\"&"' '[1]' '-1e300' null; do
        changed ". + ($keep | (.. | scalars) |= $value)"
        assert_status 0 spintune report p --regenerate
        assert_not_contains p/report.html '<script'
        assert_not_contains out $'\e'
    done
}

test_edited_header_is_refused_but_saved_copies_are_not() {
    changed .
    sed -i 's/$/\r/' p/*
    sed -i '1i me@db1:~$ cat profile.json' p/profile.json
    printf '%s\n' '```' 'me@db1:~$ ls {a,b}' 'Connection to db1 closed.' >>p/profile.json
    # shellcheck disable=SC2016 # as it was typed
    sed -i '1i me@db1:~$ cd ${HOME}' p/profile.json
    assert_status 0 spintune report p
    sed -i 's/define MIN_DELAY_USEC .*/define MIN_DELAY_USEC 1/' p/pg_config_spin.h
    assert_error 1 'not what profile.json describes' spintune report p
}

test_two_pasted_profiles_are_refused() {
    cat "$DATA"/profile-format-{1,2}/profile.json >both.json
    assert_error 1 'more than one profile' spintune report both.json
}

test_measured_profile_is_kept_when_it_is_replaced() {
    copy_fixture 1 p
    assert_status 0 spintune tune -o p --cpuinfo "$DUMP"
    assert_contains out "kept as $PWD/p.kept-1"
    diff -r "$DATA/profile-format-1" p.kept-1

    # The unmeasured one is not worth keeping, and the first kept one is never overwritten.
    assert_status 0 spintune tune -o p --cpuinfo "$DUMP"
    assert_not_contains out kept
    copy_fixture 1-burst p
    assert_status 0 spintune tune -o p/ --cpuinfo "$DUMP" --json
    cmp out p/profile.json
    assert_contains err "kept as $PWD/p.kept-2"
    diff -r "$DATA/profile-format-1" p.kept-1
    diff -r "$DATA/profile-format-1-burst" p.kept-2
    [[ $(echo p*) == 'p p.kept-1 p.kept-2' ]]
}

test_merge_onto_a_member_keeps_the_member() {
    copy_fixture 1 p
    assert_status 0 spintune merge -o p p "$DATA/profile-format-1"
    assert_contains out p.kept-1
    diff -r "$DATA/profile-format-1" p.kept-1
}

test_edits_to_an_unmeasured_profile_are_kept_when_it_is_replaced() {
    local file
    for file in cflags pg_config_spin.h report.html samples.jsonl; do
        spintune tune -o "$file.d" --cpuinfo "$DUMP"
        echo mine >>"$file.d/$file"
        spintune tune -o "$file.d" --cpuinfo "$DUMP"
        assert_contains "$file.d.kept-1/$file" mine
    done
}

test_regenerate_keeps_edited_files_and_no_others() {
    spintune tune -o p --cpuinfo "$DUMP"
    cp -r p before
    sed -i 's/$/\r/' p/*
    assert_status 0 spintune report p --regenerate
    assert_not_contains out kept
    echo '/* mine */' | tee -a p/pg_config_spin.h >>p/report.html
    assert_status 0 spintune report p --regenerate
    assert_contains out 'kept as p/pg_config_spin.h.kept-1'
    assert_contains p/report.html.kept-1 mine
    echo '/* more */' >>p/pg_config_spin.h
    assert_status 0 spintune report p --regenerate --json
    assert_contains err 'kept as p/pg_config_spin.h.kept-2'
    assert_contains p/pg_config_spin.h.kept-1 mine
    cmp p/pg_config_spin.h before/pg_config_spin.h
    cmp p/report.html before/report.html
    spintune tune -o p --cpuinfo "$DUMP"
    assert_contains p.kept-1/pg_config_spin.h.kept-2 more
}

# The manifest shows that it is as its release wrote it.
test_page_that_another_release_worded_is_no_edit() {
    variant p ".files[\"report.html\"].sha256 = \"$(echo older | sha256sum | cut -c1-64)\""
    echo older >p/report.html
    assert_status 0 spintune report p --regenerate
    assert_not_contains out kept
    assert_contains p/report.html '<html'
}

test_named_file_is_the_one_that_is_read() {
    copy_fixture 1 p
    local name id
    id=$(jq -r .id "$DATA/profile-format-1-burst/profile.json")
    for name in p/db7-profile.json p/saved; do
        cp "$DATA/profile-format-1-burst/profile.json" $name
        assert_status 0 spintune check $name --cpuinfo "$DATA/cpuinfo/n1.txt" --json
        assert_json out ".id == \"$id\""
        assert_status 0 spintune merge -o m $name --json
        assert_json out ".members[0].id == \"$id\""
        [[ -f m/samples.jsonl && ! -s m/samples.jsonl ]]
        assert_status 0 spintune report $name
        assert_contains out "CFLAGS='$(<"$DATA/profile-format-1-burst/cflags")'"
        assert_not_contains out report.html
        assert_error 1 'no directory of its own' spintune report $name --regenerate
    done
    cmp p/cflags "$DATA/profile-format-1/cflags"
}

# An empty CFLAGS would build with no optimisation.
test_hint_names_no_cflags_file_that_is_not_there() {
    copy_fixture 1 p
    assert_status 0 spintune report p/profile.json
    assert_contains out "CFLAGS=\"\$(cat $PWD/p/cflags)\""
    rm p/cflags
    assert_status 0 spintune report p
    assert_contains out "CFLAGS='$(<"$DATA/profile-format-1/cflags")'"
}

test_merge_of_a_named_profile_json_keeps_its_samples() {
    spintune merge -o m "$DATA/profile-format-1/profile.json"
    cmp m/samples.jsonl "$DATA/profile-format-1/samples.jsonl"
}

test_changed_samples_are_not_passed_on() {
    spintune merge -o p "$DATA/profile-format-1"
    sed -i 's/$/\r/' p/*
    spintune merge -o m p
    cmp m/samples.jsonl "$DATA/profile-format-1/samples.jsonl"
    sed -i 5d p/samples.jsonl
    assert_status 0 spintune report p
    assert_contains out 'samples.jsonl was changed'
    assert_error 1 'not what profile.json describes' spintune merge -o m p
    rm p/samples.jsonl
    spintune merge -o m p
}

test_gain_only_in_an_artificial_load_is_a_warning() {
    local warning='only gain was in saturated'
    copy_fixture 1 p
    assert_status 0 spintune report p
    assert_contains out "$warning"
    assert_status 0 spintune report p --json
    assert_contains err "$warning"
    cmp out p/profile.json

    # Noise lifts the mean past the rule's 2% in the first, and the second gain is real.
    variant p "$(cells saturated:2:0.1 lwlock:1.03:0.1 wal-insert:1.03:0.1)"
    assert_status 0 spintune report p
    assert_contains out "$warning"
    variant p "$(cells saturated:2:0.1 lwlock:1.2:0.05 wal-insert:1:0.05)"
    assert_status 0 spintune report p
    assert_not_contains out Warning
    variant p "$(cells saturated:2:0.1 lwlock:1.03:0.1) | .cells[0].guard_only = true"
    assert_status 0 spintune report p
    assert_not_contains out Warning
}

test_next_step_follows_the_evidence() {
    local offer='tune --server --pg-source PGSOURCE --candidate p/ -o p-server'
    copy_fixture 1 p
    edit_json p/profile.json '.evidence = "server" | .is_from_server = true'
    assert_status 0 spintune report p/
    assert_contains out 'a gain in lock kernels'
    assert_contains out "$offer"
    assert_not_contains out 'evidence is a real server'
    variant p '.evidence = "server"'
    assert_status 0 spintune report p/
    assert_contains out 'evidence is a real server'
    assert_not_contains out 'tune --server'
    variant p "$PICKED"
    assert_status 0 spintune report p/
    assert_contains out 'picked by name and is unproven'
    assert_contains out "$offer"
    assert_not_contains out 'a gain'
}

test_hint_for_another_architecture_cross_compiles() {
    local other=aarch64 foreign=1-burst native=1
    [[ $ARCH == x86_64 ]] || other=x86_64 foreign=1 native=1-burst
    copy_fixture $foreign p
    assert_status 0 spintune report p
    assert_contains out "./configure --host=$other-linux-gnu CC=$other-linux-gnu-gcc CFLAGS="
    edit_json p/profile.json '.compiler.id = "clang"'
    assert_status 0 spintune report p
    assert_contains out "CC='clang --target=$other-linux-gnu'"
    assert_status 0 spintune report "$DATA/profile-format-$native"
    assert_contains out './configure CFLAGS='
}

run_tests
