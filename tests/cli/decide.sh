#!/bin/bash
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"

# Thirty rounds drawn, with 3% noise, around the published no-ISB ratios of a 64-core Graviton3.
graviton3() {
    awk 'BEGIN {
        srand(1)
        split("1 2 4 8 16 32 64 128 256", workers)
        split("0.94 1.00 0.92 0.88 0.86 1.78 3.93 6.65 8.76", ratio)
        row = "{\"round\":%d,\"candidate\":\"%s\",\"scenario\":\"stress\",\"workers\":%d,\"throughput\":%f}\n"
        for (round = 1; round <= 30; round++)
            for (i = 1; i <= 9; i++) {
                printf row, round, "stock", workers[i], 1e6 * (0.95 + rand() / 10)
                printf row, round, "no-isb", workers[i], 1e6 * ratio[i] * (0.95 + rand() / 10)
            }
    }' >samples
}

test_graviton3_keeps_stock_and_names_the_cell() {
    graviton3
    assert_status 0 spintune decide samples --json
    assert_json out '.verdict == "stock" and .winner == "stock" and (.reason | contains("stress at 16 workers"))'
    assert_status 0 spintune decide samples
    assert_contains out 'decide samples --workers 1,2,4,32,64,128,256'
    assert_contains out 'It loses at 16 workers, and has 4.'
    assert_contains out 'decide samples --workers 32,64,128,256'
    assert_contains out 'decide samples --workers 1,2,4,8,16'
}

# With 191 of 192 workers starved, the tail is no longer than with one.
test_starving_workers_blocks_a_lock_whose_tail_is_stocks() {
    graviton3
    sed -i '/no-isb/s/}/,"tail_ns":25e6,"fairness":0.005}/; /stock/s/}/,"tail_ns":25e6,"fairness":0.99}/' samples
    assert_status 0 spintune decide samples --workers 256 --json
    assert_json out '.verdict == "stock" and (.reason | contains("fairness"))'
}

test_a_loss_in_one_state_of_the_host_blocks() {
    graviton3
    jq -c 'select(.workers == 32) | (.round % 5 == 0) as $far | .trip_ns = if $far then 200 else 50 end
        | if $far and .candidate != "stock" then .throughput *= 0.4 else . end' samples >states
    assert_status 0 spintune decide states --json
    assert_json out '.verdict == "stock" and .speedup.low > 1.2 and (.reason | contains("6 rounds where inter-core cache line latency"))'
}

test_graviton3_at_high_concurrency_drops_isb() {
    graviton3
    assert_status 0 spintune decide samples --json --workers 32,64,128,256
    assert_json out '.verdict == "tuned" and .winner == "no-isb" and .speedup.estimate > 4.4 and .speedup.estimate < 4.6'
    assert_status 0 spintune decide samples --json --max-regression 20%
    assert_json out '.verdict == "tuned"'
    assert_error 2 'no sample has --workers 3' spintune decide samples --workers 3
}

test_only_confirming_rows_count() {
    graviton3
    spintune decide samples --json >clean
    sed 's/{/{"phase":"race",/; s/"throughput":/&9/; 7q' samples >race
    cat race samples | spintune decide - --json | cmp - clean
}

test_names_and_keys_are_read_in_any_letter_case() {
    graviton3
    sed -i '/no-isb/s/}/,"tail_ns":9}/; /stock/s/}/,"tail_ns":1}/' samples
    spintune decide samples --workers 256 --json >clean
    assert_json clean '.reason | contains("tail")'
    sed '1,90s/{/{"phase":"Confirm",/; s/tail_ns/Tail_ns/; s/"stock"/"Stock "/' samples | spintune decide - --workers 256 --json | cmp - clean
    sed '3s/{/{"phase":"confirmed",/' samples >bad
    assert_error 1 'line 3: the phase "confirmed"' spintune decide bad
}

test_a_guard_counts_as_gain_only_where_it_is_named() {
    graviton3
    sed -i -n '/"workers":2,/p; /"workers":256,/{s/stress/saturated/; s/{/{"guard_only":true,/; p}' samples
    assert_status 0 spintune decide samples --json
    assert_json out '.verdict != "tuned" and .speedup.estimate < 1.05'
    assert_status 0 spintune decide samples --json --scenario stress,saturated
    assert_json out '.verdict == "tuned"'
}

test_samples_as_people_save_them() {
    graviton3
    spintune decide samples --json >clean
    { printf '\xef\xbb\xbfme@db1:~$ cat samples\r\n'; sed 's/$/\r\n/' samples; printf 'me@db1:~$ '; } >saved
    spintune decide saved --json | cmp - clean
    sed '5a me in ~/bench > ./measure --again' samples | spintune decide - --json | cmp - clean
}

test_faults_are_given_with_their_line() {
    graviton3
    broken() { sed "$1" samples >bad; assert_error 1 "$2" spintune decide bad; }
    broken 's/"stock"/"old"/' 'line 1: there is no baseline'
    broken 7d 'line 7: round 1 is unpaired'
    broken 8d 'line 7: round 1 is unpaired'
    broken 5p 'line 6: it repeats'
    broken 19,20d 'line 19: rounds 1 and 2 have different cells'
    broken '9s/"throughput":[0-9.]*/"throughput":0/' 'line 9: "throughput"'
    broken '9s/"throughput":[0-9.]*/"throughput":"fast"/' 'line 9: "throughput"'
    broken '4s/"workers":2/"workers":2.5/' 'line 4: "workers"'
    broken '3s/}//' 'line 3: it is not a JSON object'
    broken /no-isb/d 'no candidate besides stock'
    broken d 'no samples'
}

test_few_rounds_are_inconclusive() {
    graviton3
    for lines in 18 54; do
        head -$lines samples >few
        assert_status 0 spintune decide few --json --workers 256
        assert_json out '.verdict == "inconclusive" and (.reason | contains("measure for longer"))'
    done
}

run_tests
