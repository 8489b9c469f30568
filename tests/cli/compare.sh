#!/bin/bash
# compare, on the distribution's.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"

long_test_own_script_with_hostile_variables() {
    require_server
    printf '\\set n random(1, :scale)\r\nSELECT :n FROM mine;\r\n' >'<b>q.sql'
    echo "CREATE TABLE mine AS SELECT 1 / (current_setting('listen_addresses') = '')::int" >setup.sql
    mkdir their-data
    PGHOST=/nonexistent PGDATA=$PWD/their-data PGOPTIONS='-c nonsense=1' PGSERVICE=none PGSSLMODE=nonsense PGUSER=none \
        assert_status 0 spintune compare "$INSTALLED" "$INSTALLED/bin" --script '<b>q.sql' --setup setup.sql --rounds 5 --clients 1 --html r.html --json
    assert_json out '.rounds == 5 and .speedup.low < .speedup.high and (.cells | length == 1 and .[0].tps_a > 0 and .[0].latency.estimate > 0)'
    assert_contains r.html '&lt;b&gt;q.sql'
    is_empty_directory their-data
    is_empty_directory "$TMPDIR"
}

long_test_three_sides_with_a_control_and_samples_that_decide_reads() {
    require_server
    make_server_with slow app.nap=0.004
    echo "SELECT pg_sleep(coalesce(current_setting('app.nap', true), '0.001')::float)" >nap.sql
    assert_status 3 spintune compare "$INSTALLED" "$INSTALLED" slow --script nap.sql --rounds 5 --samples s --require not-slower --json
    assert_json out '[.others[].b.name] == ["B", "C"] and .cells == .others[0].cells and .control.rounds == 5 and (.b | has("profile_id"))'
    assert_json out '.others[1] | .speedup.high < 0.9 and .cells[0].p50_ms_b > 4 and .cells[0].p50_ms_a < 4'
    spintune decide s --json >again
    assert_json again "[.differences[] | [.name, .difference]] | sort == $(jq -c '[.others[] | [.b.name, .verdict]]' out)"
}

# The other server claims to be one release older, and its own pgbench fails.
long_test_different_releases_are_driven_by_the_newest_pgbench() {
    require_server
    make_server_with older app.unused=1
    sed -i "1a [[ \$1 != --version ]] || exec echo 'postgres (PostgreSQL) $((${INSTALLED##*/} - 1)).1'" older/bin/postgres
    ln -sf /bin/false older/bin/pgbench
    assert_status 0 spintune compare older "$INSTALLED" --workload sequence --clients 1 --rounds 5 --seconds 0.01 --json
    assert_json out '.a.version != .b.version and .cells[0].succeeded_a > 0 and (.notes[0] | contains("the releases differ"))'
}

# The mean is near 1 ms, which clients over tps would give for every percentile.
long_test_percentiles_come_from_single_transactions() {
    require_server
    printf '%s\n' '\set n random(1, 20)' 'SELECT CASE WHEN :n = 1 THEN pg_sleep(0.02) END' >rare.sql
    assert_status 0 spintune compare "$INSTALLED" "$INSTALLED" --script rare.sql --rounds 5 --json
    assert_json out '.cells[0] | .p50_ms_a < 5 and .p99_ms_a >= 19.8 and .p99_ms_b >= 19.8 and .p999_ms_b >= .p99_ms_b and .failed_a == 0'
}

long_test_failures_are_counted_and_unequal_ones_get_no_verdict() {
    require_server
    ((${INSTALLED##*/} >= 15)) || skip "pgbench counts failures from release 15"
    cat >setup.sql <<'END'
CREATE FUNCTION conflict() RETURNS void LANGUAGE plpgsql AS 'BEGIN RAISE serialization_failure; END';
END
    echo "SELECT CASE WHEN random() < coalesce(current_setting('app.share', true), '0.1')::float THEN conflict() END" >q.sql
    make_server_with other app.share=0.6
    assert_status 0 spintune compare "$INSTALLED" "$INSTALLED" other --script q.sql --setup setup.sql --rounds 5 --json
    assert_json out '.cells[0] | .failed_a > 0 and .failed_b > 0 and (.unequal_failures | not)'
    assert_json out '.others[1] | .verdict == "inconclusive" and (.cells[0] | .unequal_failures and .verdict == "inconclusive" and .failed_b > .succeeded_b)'
}

long_test_a_busy_host_is_inconclusive() {
    require_server
    for _ in $(seq "$(nproc)"); do timeout 120 sh -c 'while :; do :; done' & done
    # shellcheck disable=SC2064 # these jobs, now
    trap "kill $(jobs -p | xargs)" EXIT
    assert_status 3 spintune compare "$INSTALLED" "$INSTALLED" --workload spinlock-storm --rounds 5 --require not-slower
    grep 'Verdict: inconclusive: .* the host was busy' out
}

long_test_setup_keeps_its_last_line_and_its_tables_are_warm() {
    require_server
    printf '%s\n' 'CREATE EXTENSION pg_buffercache;' \
        "CREATE TABLE big AS SELECT n, repeat('x', 200) AS pad FROM generate_series(1, 100000) AS n;" \
        'CREATE TABLE share AS SELECT n AS part, 10.0 AS total FROM generate_series(1, 10) AS n;' \
        'DELETE FROM share WHERE part' '  /total > 0.5;' >setup.sql
    echo "SELECT 1 / (count(*) = 5)::int, 1 / (SELECT (count(*) >= pg_relation_size('big') / 8192)::int
        FROM pg_buffercache WHERE relfilenode = pg_relation_filenode('big')) FROM share" >q.sql
    # A server that starts for the built-in workload has not read "big" yet.
    assert_status 0 spintune compare "$INSTALLED" "$INSTALLED" --script q.sql --workload select-only --setup setup.sql --rounds 5 --clients 1
}

long_test_sysbench_is_timed_like_pgbench() {
    require_server
    require_programs sysbench
    assert_status 0 spintune compare "$INSTALLED" "$INSTALLED" --workload sysbench-write-only --rounds 5 --json
    assert_json out '.cells[0] | .tps_a > 0 and .p50_ms_b > 0 and .p99_ms_b > .p50_ms_b'
}

test_failing_script_is_named_and_nothing_is_left() {
    require_server
    echo 'SELECT * FROM absent' >bad.sql
    assert_error 1 'relation "absent" does not exist' spintune compare "$INSTALLED" "$INSTALLED" --script bad.sql
    is_empty_directory "$TMPDIR"
    ! pgrep -f "$TMPDIR" || fail "a server is left"
}

test_what_cannot_be_compared_is_refused() {
    require_server
    assert_error 1 'not an installation' spintune compare "$INSTALLED" .
    assert_error 2 'Choose from' spintune compare "$INSTALLED" "$INSTALLED" --workload nothing
    assert_error 1 'lacks test_shm_mq' spintune compare "$INSTALLED" "$INSTALLED" --workload shm-mq
    assert_error 2 'an argument is missing' spintune compare "$INSTALLED"
    assert_error 2 'must be faster or not-slower' spintune compare "$INSTALLED" "$INSTALLED" --require better
    assert_error 2 'go with --pg-source' spintune compare "$INSTALLED" "$INSTALLED" --locks no-delay
    assert_error 2 'needs --locks' spintune compare --pg-source .
    assert_error 2 'no candidate "nothing"' spintune compare --pg-source . --locks nothing
    assert_error 2 'besides stock' spintune compare --pg-source . --locks stock
    assert_error 2 'cannot switch' spintune compare --pg-source . --one-server --locks "$DELAY-fixed1-tries10-sleep100-cas"
}

run_tests
