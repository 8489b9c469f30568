#!/bin/bash
# --settings on a lesser host, --set and --vary, on the distribution's server.
# shellcheck source=tests/cli/dump_lib.sh
. "$(dirname "$0")/dump_lib.sh"

# Sets CURES to the options in the hint of ./err.
read_cures() { eval "CURES=($(sed -n 's/.*To apply the cures, add://p' err))"; }

test_one_error_lists_every_problem_and_its_cures_make_the_file_run() {
    require_server
    mkdir -p conf.d/directory.conf
    echo 'work_mem = 5MB' >conf.d/memory.conf
    printf '%s\r\n' "include = 'no such.conf'" "include_dir 'absent.d'" 'shared_buffers = 4TB' 'Huge_Pages = ON' "lc_time = 'xx_YY'" \
        "shared_preload_libraries = 'absent_a, \"\$libdir/auto_explain\", absent_b'" 'no_such = 1' 'nor_this = 2' 'jit = perhaps' \
        'geqo_effort = 99' "include_dir 'conf.d'" "search_path = 'app'" 'default_transaction_read_only = on' >production.conf
    cat >check.sql <<'END'
SELECT 1 / (current_setting('work_mem') = '5MB' AND current_setting('search_path') = 'app' AND current_setting('transaction_read_only') = 'on'
    AND current_setting('shared_preload_libraries') = '$libdir/auto_explain')::int;
END
    assert_error 1 'have 10 problems' compare_self --settings production.conf
    for line in {1..10}; do grep "line $line of \"production.conf\": .* Cure: --set " err; done
    assert_contains err 'lacks absent_a, absent_b'
    assert_not_contains err 'making the clusters'
    read_cures
    assert_status 0 compare_self --settings production.conf "${CURES[@]}" --set shared_buffers=32MB --set fsync=off --script check.sql --workload sequence --json
    assert_json out '(.cells | length) == 2 and (.settings.applied | index("no_such") == null)'
}

test_a_tree_is_checked_before_it_is_built() {
    make_lock_tree tree
    write_script tree/configure <<<"touch '$PWD/configured'; echo \"\$@\" >'$PWD/arguments'; exit 1"
    echo 'AC_INIT([PostgreSQL], [14.9],' >tree/configure.ac
    install -D /dev/null tree/contrib/cube/cube.control
    install -D /dev/null tree/contrib/uuid-ossp/uuid-ossp.control
    install -D /dev/stdin tree/src/backend/utils/misc/guc.c <<<'{"wal_compression"}, {"session_preload_libraries"}, {"DateStyle"}'
    printf '%s\n' 'wal_compression = zstd' 'io_method = sync' 'datestyle = iso' 'session_preload_libraries = audit' >production.conf
    printf '%s\n' 'CREATE EXTENSION Cube; create extension if not exists "postgis";' 'CREATE EXTENSION vector;' '\i more.sql' >setup.sql
    printf '%s\n' 'CREATE EXTENSION "uuid-ossp";' "CREATE COLLATION c (provider = icu, locale = 'de');" 'CREATE TABLE t (a text COMPRESSION lz4);' >more.sql
    export XDG_CACHE_HOME=$PWD/cache
    for command in 'tune --server -o p' 'compare --locks no-delay' 'build --prefix prefix --pgo'; do
        # shellcheck disable=SC2086 # a command and its options
        assert_error 1 'have 4 problems' spintune $command --pg-source tree --settings production.conf --setup setup.sql --no-sandbox
        assert_contains err 'PostgreSQL 14.9 lacks: postgis, vector.'
        assert_contains err '--extension DIR'
    done
    [[ ! -e configured ]]
    read_cures
    assert_error 1 'the packages libicu-dev liblz4-dev uuid-dev' spintune compare --locks no-delay --pg-source tree \
        --settings production.conf "${CURES[@]}" --setup more.sql --no-sandbox
    grep -e '--without-icu.*--with-icu --with-lz4 --with-uuid=e2fs' arguments
}

# The setup sets the same setting in three ways, each of which would make the sides equal.
test_vary_gives_each_side_its_value_and_set_gives_all_theirs() {
    require_server
    printf '%s\n' 'ALTER SYSTEM SET commit_siblings = 3;' 'ALTER DATABASE postgres SET commit_siblings = 3;' \
        'ALTER ROLE ALL SET commit_siblings = 3;' "ALTER SYSTEM SET work_mem = '1MB';" >setup.sql
    cat >nap.sql <<'END'
SELECT pg_sleep(current_setting('commit_siblings')::int / 1000.0),
    1 / (current_setting('work_mem') = '9MB' AND current_setting('app.key') = 'it''s a_secret' AND current_setting('jit') = 'off')::int
END
    assert_status 0 spintune compare "$INSTALLED" "${QUICK[@]}" --setup setup.sql --script "$PWD/nap.sql" --vary 'Commit_Siblings=1, 9' \
        --set work_mem=9MB --set "app.key=it's a_secret" --html page --samples samples --json
    assert_json out '.a.name == "commit_siblings=1" and .b.name == "commit_siblings=9" and .durability.fsync == "on"'
    assert_json out '.cells[0] | .p50_ms_a < 8 and .p50_ms_b > 8.5'
    jq -r .markdown out >markdown
    for text in '- Host: ' '- Compiler: ' '- CFLAGS: ' ' work_mem=9MB' '--script nap.sql' '--set work_mem=9MB --set app.key=VALUE' '| commit_siblings=1, tps |'; do
        assert_contains markdown "$text"
    done
    assert_no_match -e a_secret -e "$PWD" markdown page
    spintune decide samples | grep commit_siblings=9
}

test_options_that_could_not_take_effect_are_refused() {
    require_server
    assert_error 2 'NAME=VALUE' compare_self --set work_mem
    assert_error 2 'exactly one installation' compare_self --vary jit=on,off
    assert_error 2 'needs 2 to 64 values' spintune compare "$INSTALLED" --vary "search_path='a,b'"
    assert_error 2 '"on" twice' spintune compare "$INSTALLED" --vary jit=on,on
    assert_error 2 'cannot change ssl' spintune compare "$INSTALLED" --vary ssl=on,off
    assert_error 2 'both --set and --vary' spintune compare "$INSTALLED" --vary jit=on,off --set JIT=on
    assert_error 2 'cannot include' compare_self --set include=other.conf
    assert_error 1 '--vary: jit: PostgreSQL' spintune compare "$INSTALLED" --vary jit=on,perhaps
    assert_not_contains err Cure
    assert_error 1 'have 1 problem on' spintune compare "$INSTALLED" --set no_such=1 \
        --vary "shared_buffers=1MB,$(($(getconf _PHYS_PAGES) * $(getconf PAGESIZE) / 2 >> 20))MB" # which would not fit three times
    assert_error 2 'the clients need more' spintune compare "$INSTALLED" --vary max_connections=10,200
    assert_error 2 'go with --server' spintune tune -o p --set jit=on
    echo "include 'absent.conf'" >production.conf
    assert_error 1 'include_if_exists=' spintune tune --server --pg-source . --dry-run --settings production.conf
}

long_test_a_dump_with_its_own_defaults_leaves_our_tables_usable() {
    require_server
    printf '%s\n' '-- PostgreSQL database dump' 'DROP SCHEMA public;' 'CREATE SCHEMA app;' 'CREATE TABLE app.item AS SELECT 1 AS id;' \
        'ALTER DATABASE postgres SET search_path = pg_catalog, app;' 'ALTER DATABASE postgres SET default_transaction_read_only = on;' \
        '-- PostgreSQL database dump complete' >dump.sql
    echo 'SELECT FROM item, pgbench_branches' >both.sql
    assert_status 0 compare_self --setup dump.sql --script both.sql --workload tpcb,hash-insert --json
    assert_json out '[.cells[] | .succeeded_b > 0] == [true, true, true]'
    echo 'ALTER SYSTEM SET search_path = app' >setup.sql
    assert_status 0 compare_self --setup setup.sql --workload sequence
}

run_tests
