#!/bin/bash
# Scripts, --settings and --load, on the distribution's server.
# shellcheck disable=SC2016 # a load's shell expands its own words
# shellcheck source=tests/cli/dump_lib.sh
. "$(dirname "$0")/dump_lib.sh"

# expect NAME=VALUE...: a script that fails unless the server has these.
expect() {
    for pair; do echo "SELECT 1 / (current_setting('${pair%%=*}') = '${pair#*=}')::int;"; done >expect.sql
}

long_test_weights_make_one_mix_with_variables_and_a_protocol() {
    require_server
    printf '%s\n' '\set n random(1, :top)' 'SELECT 1 / (count(*) > 0)::int FROM pg_prepared_statements WHERE :n <= 9;' >a.sql
    echo 'SELECT 1 / 0' >never.sql
    echo 'SELECT 1' >b@2
    assert_status 0 compare_self --script a.sql@3 --script never.sql@0 --script b@2 -D top=9 --protocol Prepared --json
    assert_json out '[.cells[].workload] == ["a.sql+never.sql+b@2"]'
    assert_error 2 'not a weight' compare_self --script a.sql@many
    assert_error 2 'none would run' compare_self --script a.sql@0
    assert_error 2 'NAME=VALUE' compare_self -D top
    assert_error 2 'no protocol "fast"' compare_self --protocol fast
    assert_error 2 'go with --server' spintune tune -o p -D top=9
}

long_test_script_errors_name_the_line_and_the_server() {
    require_server
    cat >q.sql <<'END'
-- A comment; with a semicolon.
\set n 1
SELECT ';' AS text, $x$;
$x$ AS more \gset
/* ; */ SELECT 1 \; SELECT 2;

SELECT 1 / coalesce(current_setting('app.divisor', true), '1')::int;
END
    make_server_with other app.divisor=0
    echo 'SELECT 1' >fine.sql
    assert_error 1 'line 7 of "q.sql" failed on server B (other)' spintune compare "$INSTALLED" other "${QUICK[@]}" --script fine.sql@1 --script q.sql
    printf '%s\n' 'SELECT 1;' '\set n 1 +' >syntax.sql
    assert_error 1 'line 2 of "syntax.sql" failed on server A' compare_self --script syntax.sql
    assert_not_contains err "$TMPDIR"
}

long_test_settings_take_effect_and_productions_own_are_listed() {
    require_server
    mkdir -m 777 conf.d archive
    printf '%s\r\n' "data_directory = '/var/lib/live'  # here" 'port 5433' "listen_addresses = '*'" 'ssl = on' 'archive_mode = on' \
        "archive_command = 'cp %p $PWD/archive'" "primary_conninfo = 'password=a_secret'" "synchronous_standby_names = '*'" '' \
        'Work_Mem = 77MB' 'jit = off' "app.key = 'it''s a_secret'" 'max_connections = 3' "search_path = 'public, x'" \
        "include_dir 'conf.d'" "include_if_exists = 'absent'" >postgresql.conf
    echo 'jit = on' >conf.d/later.conf
    expect work_mem=77MB jit=on "app.key=it''s a_secret" 'search_path=public, x' listen_addresses= archive_mode=off ssl=off
    assert_status 0 compare_self --settings postgresql.conf --script expect.sql --html page --json
    assert_json out '(.settings.applied | sort) == ["app.key", "jit", "search_path", "work_mem"]'
    assert_json out '[.settings.kept_ours[].names[]] | length == 9 and index("max_connections") != null'
    assert_contains page archive_command
    assert_no_match a_secret out err page
    is_empty_directory archive
}

long_test_alter_system_takes_effect_beside_our_own_module() {
    require_server
    printf 'ALTER SYSTEM SET %s;\n' jit=on max_parallel_workers_per_gather=4 "shared_buffers='64MB'" \
        shared_preload_libraries=auto_explain archive_mode=on >setup.sql
    expect jit=on max_parallel_workers_per_gather=4 shared_buffers=64MB shared_preload_libraries=pg_stat_statements,auto_explain archive_mode=off
    assert_status 0 compare_self --setup setup.sql --script expect.sql --workload track-planning
    grep 'archives and restores nothing: archive_mode' out
}

long_test_bad_setting_is_named_with_its_place() {
    require_server
    for setting in 'no_such = 1' 'work_mem = much' "shared_preload_libraries = 'auto_explain,absent'"; do
        printf '%s\n' 'jit = on' "$setting" >bad.conf
        assert_error 1 "line 2 of \"bad.conf\": ${setting%% *}: " compare_self --settings bad.conf
        assert_not_contains err "$TMPDIR"
    done
    echo "ALTER SYSTEM SET shared_preload_libraries = absent" >setup.sql
    assert_error 1 'from ALTER SYSTEM in "setup.sql"' compare_self --setup setup.sql --workload spinlock-storm
    echo 'work_mem = 1 GB' >bad.conf
    assert_error 1 'line 1 of "bad.conf" is not a setting' compare_self --settings bad.conf
    echo "include 'bad.conf'" >bad.conf
    assert_error 1 'includes itself' compare_self --settings bad.conf
}

long_test_load_that_never_ends_shows_a_slower_server() {
    require_server
    make_server_with slow app.nap=0.01
    echo "SELECT pg_sleep(coalesce(current_setting('app.nap', true), '0.001')::float)" >nap.sql
    PGHOST=/nonexistent assert_status 0 spintune compare "$INSTALLED" slow --rounds 5 --seconds 0.2 --clients 2 --json \
        --load 'pgbench -n -T 600 -c $SPINTUNE_CLIENTS -f nap.sql | cat # a_secret'
    assert_json out '.speedup.high < 0.7 and (.cells[0] | .workload == "load" and .succeeded_a > .succeeded_b and .p50_ms_a == null)'
    assert_not_contains out a_secret
    wait_until has_no_processes
    ! pgrep -f 'pgbench -n -T 600' || fail "the load is left"
}

long_test_load_has_its_rollbacks_counted() {
    require_server
    assert_status 0 compare_self --seconds 20 --load 'psql -c "SELECT 1 / 0" -c "SELECT 1"' --json
    assert_json out '.cells[0] | .failed_a == 5 and .failed_b == 5'
}

long_test_load_that_fails_or_goes_elsewhere_is_an_error() {
    require_server
    assert_error 1 'made no transaction' compare_self --seconds 20 --load true
    assert_error 1 'made no transaction' compare_self --load 'sleep 600'
    assert_error 1 'on server A' compare_self --seconds 20 --load 'echo "error: no licence"; exit 4'
    assert_contains err 'no licence'
}

run_tests
