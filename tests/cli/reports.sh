#!/bin/bash
# A stored profile as Markdown and as a page.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"

test_markdown_of_every_format_has_the_host_and_the_patch() {
    for format in 1 2; do
        assert_status 0 spintune report "$DATA/profile-format-$format" --markdown
        grep -E '^- Host: (x86_64|aarch64) ' out
        grep -E '^- Compiler: gcc [0-9]' out
        sed -n '/^@@ -0,0 /,/^--- /s/^+//p' out | cmp - "$DATA/profile-format-$format/pg_config_spin.h"
        assert_contains out "+++ b/$S_LOCK_C"
    done
    spintune report "$DATA/profile-format-1" --markdown | grep -E '^\| scenario .* control \|$'
    assert_error 2 'not both' spintune report "$DATA/profile-format-2" --markdown --json
}

test_a_name_stays_text_in_markdown() {
    jq '.cells[0].scenario = "a|*b*_<c>" | .command = "x ``` y"' "$DATA/profile-format-2/profile.json" >edited.json
    assert_status 0 spintune report edited.json --markdown
    assert_contains out '| a\|\*b\*\_\<c\>'
    assert_contains out '````sh'
}

test_page_has_a_row_for_each_cell_and_lines_only_for_several_counts() {
    mkdir p
    jq '.cells = [{scenario: "gain", workers: 2, speedup: {estimate: 1.5, low: 1.4, high: 1.6}},
            {scenario: "gain", workers: 8, speedup: {estimate: 0.8, low: 0.7, high: 0.9}},
            {scenario: "noise", workers: 2, speedup: {estimate: 1.2, low: 0.9, high: 1.5}}]
        | .speedup = {estimate: 1.1, low: 0.9, high: 1.3}' "$DATA/profile-format-2/profile.json" >p/profile.json
    spintune report p --regenerate
    [[ $(grep -oP '<g class="\K(gain|loss|even)' p/report.html | xargs) == 'gain loss even even' ]]
    [[ $(grep -oP '<figcaption>\K[^<]*' p/report.html) == 'gain: ratio' ]]
}

run_tests
