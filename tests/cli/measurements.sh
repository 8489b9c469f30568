#!/bin/bash
# What a comparison counts, the data that it starts from, and the settings that it states.
# shellcheck disable=SC2016 # a load's shell expands its own words
# shellcheck source=tests/cli/dump_lib.sh
. "$(dirname "$0")/dump_lib.sh"

# Each turn records the state that it finds, then changes rows, tables, files and settings.
long_test_every_turn_starts_from_the_same_data() {
    require_server
    echo 'CREATE TABLE t AS SELECT generate_series(1, 20000) AS n; CREATE UNLOGGED TABLE u AS TABLE t; CREATE TABLE doomed ();' >setup.sql
    cat >turn.sql <<'END'
SELECT count(*), sum(n), (SELECT sum(n) FROM u), to_regclass('added'), current_setting('work_mem') FROM t;
UPDATE t SET n = n + 1 WHERE n % 100 = 0;
INSERT INTO t SELECT generate_series(1, 1000);
TRUNCATE u;
DROP TABLE doomed;
CREATE TABLE added ();
ALTER SYSTEM SET work_mem = '5MB';
CHECKPOINT;
END
    assert_status 0 compare_self --setup setup.sql --seconds 20 --clients 1,2 --load 'psql -qAtv ON_ERROR_STOP=1 -f turn.sql >>seen # $SPINTUNE_CLIENTS'
    [[ $(wc -l <seen) -ge 36 && $(sort -u seen) == '20000|200010000|200010000||4MB' ]]
}

# The row stays if the data is not restored, and the first transaction of the next load then fails.
long_test_every_load_of_a_script_starts_from_the_same_data() {
    require_server
    echo 'CREATE TABLE sessions (started timestamptz PRIMARY KEY)' >setup.sql
    printf '%s\n' 'INSERT INTO sessions SELECT backend_start FROM pg_stat_activity WHERE pid = pg_backend_pid() ON CONFLICT DO NOTHING;' \
        'SELECT 1 / (count(*) = 1)::int FROM sessions;' | tee first.sql >second.sql
    assert_status 0 compare_self --setup setup.sql --script first.sql --script second.sql
}

long_test_restoring_follows_no_planted_link() {
    require_server
    echo mine >victim
    echo "COPY (SELECT 1) TO PROGRAM 'cat >/dev/null; ln -sf $PWD/victim pg_ident.conf'" >plant.sql
    assert_status 0 compare_self --script plant.sql
    [[ $(<victim) == mine ]]
}

# With the server on the client's CPU, pgbench finds most results there before it waits for them.
long_test_every_short_transaction_counts() {
    require_server
    echo 'SELECT 1' >short.sql
    assert_status 0 on_one_cpu "$SPINTUNE" compare "$INSTALLED" "$INSTALLED" "${QUICK[@]}" --script short.sql --samples samples --json
    assert_json out '.cells[0].p50_ms_a > 0.002'
    jq -s '(map(.throughput * 0.012) | add) / (map(.succeeded) | add)' samples >share
    assert_json share '. > 0.95'
}

long_test_a_load_whose_queries_all_fail_has_no_throughput() {
    require_server
    assert_error 1 'every transaction of the --load command failed' compare_self --seconds 0.3 --load 'while :; do psql -c "TABLE absent"; done'
    assert_contains err 'relation "absent" does not exist'
    assert_error 1 'made no transaction' compare_self --seconds 20 --load 'psql </dev/null'
    assert_status 0 compare_self --seconds 20 --load 'psql -c "SELECT 1"; psql -c "SELECT 2"' --json
    assert_json out '.cells[0].succeeded_a == 10'
}

test_training_on_a_load_that_commits_nothing_fails() {
    make_small_release
    assert_error 1 'made no transaction' spintune build --pg-source tree --prefix prefix --pgo --seconds 0.1 --load 'sleep 600'
}

long_test_results_state_the_durability_settings() {
    require_server
    make_server_with relaxed synchronous_commit=off
    assert_status 0 spintune compare "$INSTALLED" relaxed "${QUICK[@]}" --workload spinlock-storm --html page --samples samples
    spintune decide samples >decided
    for file in out page decided; do
        assert_contains $file 'Timed with fsync=off synchronous_commit=on full_page_writes=on'
        assert_contains $file '; B with fsync=off synchronous_commit=off'
    done
}

long_test_what_a_settings_file_leaves_unset_has_postgresqls_default() {
    require_server
    echo 'work_mem = 5MB' >minimal.conf
    cat >defaults.sql <<'END'
SELECT 1 / (count(*) = 0)::int FROM pg_settings WHERE source = 'command line'
    AND name !~ '^(listen_addresses|port|unix_socket_.*|restart_after_crash|max_logical_replication_workers)$'
END
    assert_status 0 compare_self --settings minimal.conf --script defaults.sql --workload hot-buffer --json
    assert_json out '.durability.fsync == "on" and (.markdown | contains("Timed with fsync=on"))'
}

test_no_output_replaces_an_input() {
    require_server
    mkdir dump
    for file in mine.sql part.sql used.sql dump/toc.dat; do echo 'SELECT 1' >$file; done
    echo '\i part.sql' >setup.sql
    echo "include 'more.conf'" >main.conf
    echo 'jit = on' >more.conf
    ln -s mine.sql link
    cp -r . ../before
    for output in mine.sql ./link setup.sql part.sql main.conf more.conf used.sql; do
        assert_error 2 'would replace the input' compare_self --script mine.sql --setup setup.sql --settings main.conf \
            --load 'pgbench -f used.sql' --samples $output
    done
    assert_error 2 'would replace the input' compare_self --setup dump --html dump/toc.dat
    assert_error 2 'would replace the input' spintune diagnose --perf-data mine.sql --html mine.sql
    diff -r -x out -x err ../before .
}

run_tests
