#!/bin/bash
# Every release must pass these with the fixtures unchanged.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=tests/cli/profile_lib.sh
. "$(dirname "$0")/profile_lib.sh"

test_fixtures_open_whole_and_regenerate_to_the_byte() {
    local name fixture
    for name in 1-{unmeasured,merged,fixed,backoff,burst} 2 3 3-lwlock; do
        fixture=$DATA/profile-format-$name
        spintune report "$fixture" --json | cmp - "$fixture/profile.json"
        install -Dm644 "$fixture/profile.json" "$name/profile.json"
        assert_status 0 spintune report "$name" --regenerate
        assert_contains out "Verdict: $(jq -r .verdict "$fixture/profile.json")"
        diff -r -x report.html -x samples.jsonl "$fixture" "$name"
    done
}

test_new_profile_names_its_evidence_compiler_and_files() {
    require_programs aarch64-linux-gnu-gcc
    spintune tune -o p --cpuinfo "$DATA/cpuinfo/n1.txt"
    assert_json p/profile.json '.format == 3 and .evidence == "none" and .compiler.id == "gcc"
        and (.files | keys) == ["cflags", "pg_config_spin.h", "report.html", "samples.jsonl"]'
    jq -r '.files | to_entries[] | "\(.value.sha256)  p/\(.key)"' p/profile.json | sha256sum -c
}

test_header_takes_its_numbers_and_instruction_from_the_recipe() {
    variant p '.lock += {delay: "other", instruction: "dmb ishld", delay_needs: null, count: 65536, burst_tries: 7,
        burst_growth: 3, min_spins: 5, default_spins: 6, max_spins: 21}'
    spintune report p --regenerate
    local text
    for text in 'written by pg_spintune' '("dmb ishld") /* other */' 'spins % 7 == 1' 'pg_spintune_rest * 3 : 65536' \
        'MIN_SPINS_PER_DELAY 5' 'DEFAULT_SPINS_PER_DELAY 6' 'MAX_SPINS_PER_DELAY 21'; do
        assert_contains p/pg_config_spin.h "$text"
    done
}

test_edited_field_is_refused() {
    local edit
    for edit in '.lock.'{count,burst_tries,burst_growth,min_spins,default_spins,max_spins,sleep_us,num_delays}' += 1' \
        '.lock.instruction = "isb"' '.lock.delay_needs = null' "$PICKED" '.evidence = "server"' '.format = 1' \
        '.cpu.features += ["sve3"]' '.cpu.misreported_features = ["atomics"]' 'del(.findings_digest)'; do
        jq "$edit" "$DATA/profile-format-2/profile.json" >p.json
        assert_error 1 'changed after it was written' spintune report p.json
    done
}

test_bad_value_is_refused_though_the_digests_match() {
    refused() { variant p "$1"; assert_error 1 "$2" spintune report p; }
    refused '.lock.instruction = "isb\"); evil(\""' lock.instruction
    refused '.lock.instruction = "isb\n"' lock.instruction
    refused '.lock.delay = "*/ evil"' lock.delay
    refused '.lock.delay_needs = "sve3"' 'leaves out'
    refused '.lock.count = 65537' lock.count
    refused '.lock.burst_tries = 0' lock.burst_tries
    refused '.lock.burst_growth = 40000' lock.burst_growth
    refused '.lock.max_spins = 1' lock.max_spins
    refused '.lock.min_spins = 101' 'not between'
    refused '.lock.num_delays = 999' lock.num_delays
    refused '.evidence = "hearsay"' '"evidence" is missing or not known'
    refused '.evidence = "none"' 'does not agree'
    refused '.verdict = "picked"' 'does not agree'
    refused '.lock = null' 'does not agree'
}

test_fields_and_files_of_a_later_release_are_tolerated() {
    copy_fixture 2 p
    echo later >p/trace.bin
    edit_json p/profile.json '.later = {a: 1} | .lock.later = 2 | .files["trace.bin"] = {sha256: "0", more: 1}'
    spintune merge -o p p
    assert_json p/profile.json '.verdict == "tuned"'
    assert_contains p.kept-1/trace.bin later
}

test_picked_header_says_so_with_or_without_a_lock() {
    local lock
    for lock in .lock null; do
        variant p "$PICKED | .lock = $lock"
        assert_status 0 spintune report p --regenerate
        assert_contains out 'picked by name and is unproven'
        assert_contains p/pg_config_spin.h 'picked by name and are unproven'
    done
}

test_header_compiles_under_strict_flags() {
    require_programs cc c++
    cat >use.c <<'EOF'
#include "p/pg_config_spin.h"
#define PG_SPINTUNE_IN_S_LOCK_C
#include "p/pg_config_spin.h"
struct Status { int spins; };
int use(volatile int *lock, struct Status *status) { PG_SPINTUNE_WAIT(status); return TAS_SPIN(lock); }
EOF
    local shape compiler
    for shape in '{shape: "'{fixed,backoff}'", burst_tries: 0, burst_growth: 0}' '{}'; do
        variant p "$PICKED | .arch = \"$ARCH\" | .lock += $shape + {delay: \"none\", instruction: \"\", delay_needs: null,
            count: 65536, min_spins: 2, default_spins: 2, max_spins: 2}"
        spintune report p --regenerate
        for compiler in 'cc -std='{c99,gnu11,gnu17} 'c++ -x c++'; do
            $compiler -O2 -Wall -Wextra -Wpedantic -Werror -c use.c
        done
    done
}

# Merging one profile gives its lock in the newest format that has its shape.
test_all_formats_give_the_same_machine_code() {
    require_programs aarch64-linux-gnu-gcc
    local shape side
    for shape in fixed backoff burst; do
        copy_fixture "1-$shape" old
        spintune merge -o new old
        assert_json new/profile.json ".format == (if .lock.shape == \"burst\" then 2 else 3 end) and .lock.shape == \"$shape\""
        for side in old new; do
            rm -rf tree
            make_lock_tree tree
            spintune apply $side tree
            CC=aarch64-linux-gnu-gcc compile_lock tree -S -o - | sed "s/$(jq -r .id $side/profile.json)/ID/" >$side.s
        done
        assert_contains new.s 'pg_spintune profile ID'
        cmp old.s new.s
    done
}

run_tests
