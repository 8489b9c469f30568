#!/bin/bash
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=tests/cli/profile_lib.sh
. "$(dirname "$0")/../cli/profile_lib.sh"

test_old_and_new_arm_share_outline_atomics() {
    require_programs aarch64-linux-gnu-gcc
    for cpu in a72 n1 v2; do make_tuned_profile $cpu no-delay "$DATA/cpuinfo/$cpu.txt"; done
    assert_status 0 spintune merge -o all a72 v2
    assert_contains out 'gives up its lock (1.50 times stock in kernels); lse atomics for outline'
    assert_json all/profile.json '.cflags == "-O2 -march=armv8-a+crc -moutline-atomics" and .verdict == "stock"'
    spintune merge -o new n1 v2
    assert_json new/profile.json '.atomics == "lse" and .verdict == "tuned" and (.cflags | test("sve|mtune") | not)'
    spintune merge -o all all new
    for cpu in a72 n1 v2; do spintune check all --cpuinfo "$DATA/cpuinfo/$cpu.txt"; done
    assert_status 3 spintune check new --cpuinfo "$DATA/cpuinfo/a72.txt"
}

long_test_lock_stays_only_if_it_passed_everywhere() {
    require_programs aarch64-linux-gnu-gcc
    make_tuned_profile a sb "$DATA/cpuinfo/v2.txt"
    make_tuned_profile b yield "$DATA/cpuinfo/v2.txt"
    spintune tune -o unmeasured --cpuinfo "$DATA/cpuinfo/v2.txt"
    spintune merge -o same a a
    cmp a/pg_config_spin.h same/pg_config_spin.h
    for other in b unmeasured; do
        assert_status 0 spintune merge -o m a $other --json
        assert_json out '.winner == "stock" and .lock == null and (.required_features | index("sb") | not)'
    done
}

test_unlike_members_are_refused() {
    require_programs aarch64-linux-gnu-gcc
    spintune tune -o arm --cpuinfo "$DATA/cpuinfo/n1.txt"
    spintune tune -o debug --cpuinfo "$DATA/cpuinfo/n1.txt" --cflags=-g
    assert_error 1 'different architectures' spintune merge -o m arm "$DATA/profile-format-1"
    assert_error 1 'different --cflags' spintune merge -o m arm debug
    [[ ! -e m ]]
}

test_one_lock_merges_across_formats_with_the_weakest_evidence() {
    local old=$DATA/profile-format-1-burst
    spintune merge -o new "$old"
    assert_json new/profile.json '.format == 2 and .evidence == "kernels" and (.lock | .burst_tries == 64 and .burst_growth == 4
        and .min_spins == 10 and .default_spins == 100 and .instruction == "isb")'
    variant server ".lock = $(jq -c .lock new/profile.json) | .evidence = \"server\" | .speedup.estimate = 1.1"
    spintune merge -o m server "$old"
    assert_json m/profile.json '.verdict == "tuned" and .evidence == "kernels" and .speedup.estimate == 1.5'
    spintune merge -o m server server
    assert_json m/profile.json '.verdict == "tuned" and .evidence == "server"'
    spintune merge -o m server "$DATA/profile-format-1-unmeasured"
    assert_json m/profile.json '.verdict == "stock" and .evidence == "none"'
}

test_locks_that_differ_in_any_number_are_not_one_lock() {
    local field
    for field in count burst_tries burst_growth min_spins default_spins max_spins sleep_us num_delays; do
        variant other ".lock.$field += 1"
        spintune merge -o m "$DATA/profile-format-2" other
        assert_json m/profile.json '.lock == null'
    done
}

test_picked_members_never_make_a_tuned_profile() {
    variant picked "$PICKED"
    variant other "$PICKED | .lock.count = 3"
    for second in picked "$DATA/profile-format-2"; do
        assert_status 0 spintune merge -o m "$second" picked
        assert_contains out unproven
        assert_json m/profile.json '.verdict == "picked" and .evidence == "none" and .lock.count == 128'
        assert_contains m/pg_config_spin.h unproven
    done
    spintune merge -o m picked other
    assert_json m/profile.json '.verdict == "unmeasured" and .lock == null'
}

test_picked_atomics_stay_picked_when_the_fleet_gets_them() {
    variant llsc "$PICKED"' | .lock = null | .atomics = "llsc" | .required_features = ["crc32"]
        | .added_flags = "-march=armv8-a+crc -mno-outline-atomics" | .cflags = "-O2 " + .added_flags'
    assert_status 0 spintune merge -o m llsc "$DATA/profile-format-2"
    assert_json m/profile.json '.atomics == "llsc" and .verdict == "picked" and .lock == null'
    assert_contains out unproven
}

# The member with the warning has the larger gain, so its cells are not the ones that are shown.
test_warning_of_any_member_outlasts_merging() {
    variant valid "$(cells lwlock:1.2:0.02) | .speedup.estimate = 1.2"
    variant doubtful "$(cells saturated:3:0.1 lwlock:1:0.02)"
    spintune merge -o m valid doubtful
    assert_status 0 spintune merge -o again m valid
    assert_contains out 'only gain was in saturated'
}

test_fields_that_are_only_shown_decide_nothing() {
    copy_fixture 1-burst a
    copy_fixture 1-burst b
    edit_json b/profile.json '.lock.note = "mine" | .evidence = "server"'
    edit_json a/profile.json '.evidence = "server"'
    spintune merge -o m a b
    assert_json m/profile.json '.verdict == "tuned" and .evidence == "kernels"'
    for damage in '.cpu.misreported_features = "atomics"' '.cpu.features = [1]' 'del(.cpu)'; do
        jq "$damage" a/profile.json >b/profile.json
        assert_error 1 'its CPU is not known' spintune merge -o m a b
    done
}

# The merged flags are put to a real compiler, which must not take them to need more than is recorded.
test_random_fleets_of_real_dumps_run_everywhere() {
    [[ -n ${TEST_CPUINFO-} ]] || skip "no directory of dumps; set -Dtest_cpuinfo"
    require_programs aarch64-linux-gnu-gcc
    local dumps members member
    mapfile -t dumps < <(awk '$2 == "aarch64" { print $1 }' "$TEST_CPUINFO/index.tsv")
    for member in "${dumps[@]}"; do spintune tune -o "$member" --cpuinfo "$TEST_CPUINFO/$member"; done
    RANDOM=3
    for _ in {1..40}; do
        members=()
        for ((n = RANDOM % 3 + 2; n > 0; n--)); do members+=("${dumps[RANDOM % ${#dumps[@]}]}"); done
        spintune merge -o m "${members[@]}"
        for member in "${members[@]}"; do spintune check m --cpuinfo "$TEST_CPUINFO/$member"; done
        assert_status 0 spintune probe --json --cpuinfo "$TEST_CPUINFO/$member" --cflags "$(<m/cflags)"
        assert_json out ".atomics == $(jq .atomics m/profile.json) and .required_features - $(jq -c .required_features m/profile.json) == []"
    done
}

run_tests
