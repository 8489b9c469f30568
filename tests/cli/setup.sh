#!/bin/bash
# --setup: SQL and dumps, on the distribution's server.
# shellcheck source=tests/cli/dump_lib.sh
. "$(dirname "$0")/dump_lib.sh"

long_test_each_form_of_dump_loads_with_its_roles_and_tablespace() {
    start_production
    shop 20000
    dump_each_form
    sed 's/$/\r/; 1s/^/\xef\xbb\xbf/' dumps/create >dumps/crlf
    production pg_dumpall --no-tablespaces -f dumps/all
    for dump in dumps/*; do assert_status 0 compare_self --setup "$dump" --script check.sql; done
    assert_status 0 compare_self --setup <(production pg_dump -Fc shop) --script check.sql
    is_empty_directory "$TMPDIR"
}

long_test_dump_of_pgbenchs_tables_keeps_them_and_their_scale() {
    start_production
    production pgbench --initialize --quiet --scale=2
    production pg_dump --format=custom postgres -f dump
    echo 'SELECT 1 / (:scale = 2)::int' >q.sql
    assert_status 0 spintune compare "$INSTALLED" "$INSTALLED" --rounds 5 --seconds 0.01 --setup dump --script q.sql --workload tpcb --json
    assert_json out '.scale == 2 and (.cells | length == 2)'
}

long_test_written_sql_has_owners_variables_files_and_a_database_of_its_own() {
    require_server
    mkdir -m 700 mine
    seq 3 >mine/rows.txt
    cat >mine/setup.sql <<'END'
CREATE TABLE uses_ours AS SELECT * FROM pgbench_branches;
CREATE ROLE made;
CREATE DATABASE "my shop";
\connect "my shop"
CREATE TABLE note AS SELECT generate_series(1, 100 * :scale + :more) AS id;
\copy note FROM 'rows.txt'
alter table note
    owner to Postgres;
GRANT SELECT ON note TO made, missing;
END
    echo 'SELECT 1 / (count(*) = 208)::int FROM note, pgbench_branches WHERE bid = 1' >q.sql
    assert_status 0 compare_self --scale 2 --setup mine/setup.sql -D more=5 --script q.sql
    mv mine/rows.txt .
    assert_status 0 compare_self --scale 2 --setup mine/setup.sql -D more=5 --script q.sql
}

# Else each server would plan by a sample of its own.
long_test_servers_get_the_same_rows_and_statistics() {
    require_server
    echo 'CREATE TABLE t AS SELECT random() AS x FROM generate_series(1, 50000)' >setup.sql
    compare_self --setup setup.sql --seconds 20 --load "psql -Atc \"SELECT md5(histogram_bounds::text) FROM pg_stats WHERE tablename = 't'\" >>seen"
    [[ $(wc -l <seen) -gt 10 && $(sort -u seen | wc -l) == 1 ]]
}

long_test_indexes_are_warm() {
    require_server
    echo 'CREATE EXTENSION pg_buffercache; CREATE TABLE big AS SELECT generate_series(1, 100000) AS n; CREATE INDEX by_n ON big (n);' >setup.sql
    echo "SELECT 1 / (count(*) = pg_relation_size('by_n') / 8192)::int FROM pg_buffercache WHERE relfilenode = pg_relation_filenode('by_n')" >q.sql
    assert_status 0 compare_self --setup setup.sql --script q.sql
}

long_test_more_tables_than_one_transaction_can_lock() {
    require_server
    printf '%s\n' 'max_locks_per_transaction = 10' 'autovacuum_max_workers = 1' 'max_wal_senders = 0' >few.conf
    seq -f 'CREATE TABLE t%g (n int PRIMARY KEY);' 1500 | sed 's/^CREATE TABLE \(t[0-9]*\).*/& INSERT INTO \1 VALUES (1);/' >setup.sql
    assert_status 0 compare_self --setup setup.sql --settings few.conf --workload spinlock-storm
}

test_error_names_the_file_the_line_and_the_server() {
    require_server
    { printf '%s\n' 'DROP TABLE IF EXISTS absent;' '' 'SELECT * FROM absent;'; seq -f 'SELECT %g;' 100000; } | gzip >setup.gz
    assert_error 1 "line 3 of \"setup.gz\" failed on server A ($INSTALLED)" compare_self --setup setup.gz
    assert_contains err 'relation "absent" does not exist'
    assert_not_contains err "$TMPDIR"
    is_empty_directory "$TMPDIR"
}

test_truncated_dumps_are_errors() {
    start_production
    shop 5000
    dump_each_form
    head -n 2000 dumps/plain >at-line-end
    head -n -12 dumps/plain >after-data
    grep -v '^--' at-line-end >without-comments
    for form in tar custom compressed; do head -c $(($(stat -c %s dumps/$form) * 2 / 3)) dumps/$form >cut-$form; done
    production pg_dump shop --format=directory --compress=0 -f cut-directory
    truncate -s 100000 cut-directory/[0-9]*.dat
    for dump in at-line-end after-data without-comments cut-*; do
        assert_error 1 "\"$dump\" is truncated" timeout 20 "$SPINTUNE" compare "$INSTALLED" "$INSTALLED" --setup "$dump"
    done
}

long_test_each_compressor_is_recognised_at_any_level() {
    require_server
    require_programs bzip2 xz
    echo 'SELECT 1 / 0;' >setup.sql
    for compressor in 'bzip2 -1' 'xz -0' 'gzip -9'; do
        $compressor <setup.sql >compressed
        assert_error 1 'division by zero' compare_self --setup compressed
    done
}

long_test_a_newer_dump_loads_or_gets_a_hint() {
    start_production
    shop 10
    production pg_dump shop --create | sed 's/^SET lock_timeout = 0;/&\nSET transaction_timeout = 0;/' >newer
    [[ $(grep -c ' transaction_timeout' newer) -ge 2 ]]
    assert_status 0 compare_self --setup newer --script check.sql
    production pg_dump shop --clean -f clean
    assert_error 1 'or with --if-exists' compare_self --setup clean
    production pg_dump shop --format=custom | sed '1s/^PGDMP\x01./PGDMP\x01\x63/' >too-new
    assert_error 1 'A newer pg_dump wrote it' compare_self --setup too-new
}

test_what_is_no_setup_is_refused() {
    require_server
    mkdir directory
    assert_error 1 'no toc.dat' compare_self --setup directory
    assert_error 1 'NUL bytes' compare_self --setup /dev/zero
    assert_error 1 'is empty' compare_self --setup <(echo)
    assert_error 1 'No such file' compare_self --setup absent
    seq -f 'SELECT %g;' 50000 | gzip | head -c -100 >cut.gz
    assert_error 1 '"cut.gz" is truncated' compare_self --setup cut.gz
    echo PGDMP, but no more >dump
    assert_error 1 'cannot read "dump"' compare_self --setup dump
}

run_tests
