#!/bin/bash
# A throwaway server, its clients and a --load command must not reach the mock of a production server.
# shellcheck disable=SC2016 # a load's shell expands its own words
# shellcheck source=tests/cli/dump_lib.sh
. "$(dirname "$0")/dump_lib.sh"

FOREIGN_TABLE="CREATE EXTENSION postgres_fdw;
CREATE SERVER live FOREIGN DATA WRAPPER postgres_fdw OPTIONS (host :'mock', dbname 'postgres');
CREATE USER MAPPING FOR PUBLIC SERVER live OPTIONS (user 'postgres');
CREATE FOREIGN TABLE orders (id int) SERVER live;"

list_production_files() { find production -path production/data -prune -o -printf '%p %s %T@\n' | sort; }

# The mock's directory is open to the throwaway server's user, so only the sandbox can protect it.
start_mock() {
    start_production
    MOCK=$PWD/production
    production psql -qXc 'CREATE TABLE orders AS SELECT 1 AS id' -c 'CREATE PUBLICATION orders' 2>/dev/null
    as_user mkdir production/space
    as_user cp production/data/PG_VERSION production/orders.csv
    echo 'SELECT 1' >select.sql
}

# The connection log is among the files.
record_mock() { list_production_files >files-before; }
assert_mock_is_untouched() { list_production_files | diff files-before -; }

# assert_stopped LOCATION ARGUMENT...
assert_stopped() {
    assert_error 1 "$1" "${COMPARE[@]}" -D "mock=$MOCK" "${@:2}"
    assert_contains err 'The sandbox stopped this'
    assert_mock_is_untouched
}
COMPARE=(compare_self)

assert_sql_is_stopped() {
    local statement
    record_mock
    while read -r statement; do
        printf '%s\n' '\set file :mock /orders.csv' '\set space :mock /space' \
            "\\set conninfo 'user=postgres host=' :mock" "$statement" >setup.sql
        assert_stopped 'line 4 of "setup.sql"' --setup setup.sql
    done <<'END'
\connect postgres postgres :mock 5432
CREATE SUBSCRIPTION reporting CONNECTION :'conninfo' PUBLICATION orders;
COPY (SELECT 1) TO :'file';
CREATE TABLESPACE fast LOCATION :'space';
\o :file
END
    printf '%s\n' "$FOREIGN_TABLE" 'INSERT INTO orders VALUES (2);' >schema.sql
    echo '\i schema.sql' >setup.sql
    assert_stopped 'line 5 of "schema.sql", which "setup.sql" includes' --setup setup.sql
}

test_setup_reaches_no_socket_and_no_file() {
    start_mock
    assert_sql_is_stopped
}

long_test_an_ordinary_users_setup_reaches_nothing() {
    ((EUID == 0)) || skip "the other tests run as an ordinary user"
    start_mock
    cp "$SPINTUNE" .
    COMPARE=(as_user ./pg_spintune compare "$INSTALLED" "$INSTALLED" "${QUICK[@]}")
    assert_sql_is_stopped
    assert_status 0 "${COMPARE[@]}" --seconds 20 \
        --load "psql -h '$MOCK' -U postgres -c 'SELECT 1' postgres; kill -QUIT $(head -1 production/data/postmaster.pid); pgbench -nf select.sql -t 99"
    assert_mock_is_untouched
}

test_scripts_triggers_and_programs_reach_nothing() {
    start_mock
    record_mock
    cat >setup.sql <<END
$FOREIGN_TABLE
CREATE TABLE audited (n int);
CREATE FUNCTION export() RETURNS trigger LANGUAGE plpgsql AS \$\$BEGIN COPY audited TO '$MOCK/orders.csv'; RETURN NULL; END\$\$;
CREATE TRIGGER export AFTER INSERT ON audited EXECUTE FUNCTION export();
\\! psql -h $MOCK -U postgres -c 'DROP TABLE orders' postgres; touch $MOCK/by-psql
COPY audited TO PROGRAM 'kill -QUIT $(head -1 production/data/postmaster.pid); touch $MOCK/by-server; true';
END
    for table in orders audited; do
        printf '%s\n' "\\shell touch $MOCK/by-pgbench || true" "INSERT INTO $table VALUES (2);" >insert.sql
        assert_stopped 'line 2 of "insert.sql"' --setup setup.sql --script insert.sql
    done
}

test_dumps_reach_nothing() {
    start_mock
    production psql -qXv ON_ERROR_STOP=1 -v "mock=$MOCK" <<END
${FOREIGN_TABLE/CREATE FOREIGN*/}
CREATE TABLE parent (id int) PARTITION BY LIST (id);
CREATE FOREIGN TABLE part PARTITION OF parent DEFAULT SERVER live OPTIONS (table_name 'orders');
CREATE TABLESPACE elsewhere LOCATION '';
END
    production pg_dump postgres -f dump
    production pg_dumpall | sed "s,LOCATION '.*',LOCATION '$MOCK/space'," >all
    record_mock
    echo 'INSERT INTO parent VALUES (1)' >insert.sql
    assert_stopped 'line 1 of "insert.sql" failed' --setup dump --script insert.sql
    assert_stopped 'of "all" failed' --setup all --script insert.sql
    assert_contains err --no-tablespaces
}

# The port is the mock's own, on the loopback interface.
long_test_nothing_reaches_a_tcp_port() {
    start_mock
    local port=$((20000 + RANDOM % 10000))
    as_user "$INSTALLED/bin/pg_ctl" -D production/data -l production/log -sw restart \
        -o "-k $MOCK -p $port -c listen_addresses=127.0.0.1 -c log_connections=on"
    "$INSTALLED/bin/psql" -h 127.0.0.1 -p $port -U postgres -c 'SELECT 1'
    record_mock
    echo "\\connect postgres postgres 127.0.0.1 $port" >setup.sql
    assert_stopped 'line 1 of "setup.sql"' --setup setup.sql
    assert_stopped 'workload "load"' --seconds 20 --load "psql -h 127.0.0.1 -p $port -U postgres -c 'SELECT 1'"
}

long_test_load_keeps_its_files_and_gets_our_server() {
    start_mock
    record_mock
    assert_stopped 'workload "load"' --seconds 20 --load "psql -h '$MOCK' -U postgres -c 'DROP TABLE orders' postgres"
    DATABASE_URL="postgresql://postgres@/postgres?host=$MOCK" \
        assert_status 0 compare_self --seconds 20 --load 'psql "$DATABASE_URL" -Atc "SELECT current_user" >user'
    [[ $(<user) == spintune ]]
    assert_mock_is_untouched
}

long_test_a_socket_beside_the_users_files_is_out_of_reach() {
    start_mock
    chmod 666 production/log
    echo 'SELECT 1' >production/part.sql
    printf '%s\n' '\ir part.sql' '\connect postgres postgres :mock 5432' >production/setup.sql
    record_mock
    assert_stopped 'line 2 of "production/setup.sql"' --setup production/setup.sql
    assert_error 1 'The sandbox stopped this' env -C production "$SPINTUNE" compare "$INSTALLED" "$INSTALLED" "${QUICK[@]}" \
        --seconds 20 --load "cat part.sql && psql -h '$MOCK' -U postgres -f part.sql postgres"
    grep -v '^production ' files-before | diff - <(list_production_files | grep -v '^production ')
}

long_test_named_files_can_be_read() {
    require_server
    mkdir -p sql/parts data
    seq 3 >'data/some rows'
    seq 4 | gzip >data/more.gz
    printf '%s\n' 'CREATE TABLE t (n int);' '\ir parts/load.sql' '\set path :data /more.gz' \
        "COPY t FROM '$PWD/data/some rows';" >sql/setup.sql
    printf '%s\n' "\\copy t FROM '../data/some rows'" "\\copy t FROM PROGRAM 'gzip -dc ../data/more.gz'" >sql/parts/load.sql
    echo "SELECT 1 / (count(*) = 10 AND current_setting('cron.launch_active_jobs') = 'off')::int FROM t" >count.sql
    echo 'cron.launch_active_jobs = on' >cron.conf
    assert_status 0 compare_self --setup sql/setup.sql --script count.sql -D "data=$PWD/data" --settings cron.conf
}

long_test_training_is_sandboxed_in_build_and_in_a_package() {
    start_mock
    make_small_release
    echo '\connect postgres postgres :mock 5432' >setup.sql
    record_mock
    assert_error 1 'The sandbox stopped this' spintune build --pg-source tree --prefix prefix --pgo --setup setup.sql -D "mock=$MOCK"
    make_tuned_profile p no-delay
    make_debian_source tree
    spintune package p --debian tree --pgo --setup setup.sql -D "mock=$MOCK"
    (mkdir tree/build && cd tree/build && ../configure && make)
    sed -i /postgresql.mk/d tree/debian/rules
    PG_SPINTUNE=$SPINTUNE assert_status 2 make -C tree -f debian/rules execute_after_dh_auto_build-arch
    assert_contains err 'The sandbox stopped this'
    assert_mock_is_untouched
}

long_test_without_a_sandbox_only_built_in_workloads_run_unasked() {
    start_mock
    mkdir bin
    write_script bin/bwrap <<<'echo "bwrap: No permissions to create new namespace" >&2; exit 1'
    PATH=$PWD/bin:$PATH
    assert_error 1 'give --no-sandbox' compare_self --script select.sql
    assert_contains err 'No permissions to create new namespace'
    assert_error 1 'give --no-sandbox' spintune tune --server -o p --pg-source . --load true
    assert_error 1 'give --no-sandbox' spintune build --pg-source . --prefix p --pgo --train select.sql
    assert_status 0 compare_self --workload spinlock-storm
    printf '%s\n' '\connect postgres postgres :mock 5432 \\ SELECT 1 / 0;' >setup.sql
    record_mock
    assert_error 1 'division by zero' compare_self --no-sandbox --setup setup.sql -D "mock=$MOCK"
    ! assert_mock_is_untouched || fail "the mock does not show a connection"
}

long_test_a_load_that_daemonises_ends_with_its_turn() {
    require_server
    ln -s "$(command -v sleep)" daemon
    for option in --rounds=5 --no-sandbox; do
        assert_status 0 compare_self $option --seconds 20 --load "setsid -f '$PWD/daemon' 600; psql -c 'SELECT 1'"
        ! pgrep -f "$PWD/daemon" || fail "a daemon is left with $option"
    done
}

run_tests
