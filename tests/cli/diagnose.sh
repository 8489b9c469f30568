#!/bin/bash
# diagnose on the distribution's server, or on the installation that TEST_PREFIX names.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"

PREFIX=${TEST_PREFIX:-$INSTALLED}
COLLAPSE=$SOURCE/tuner/workload/sql/spinlock_collapse.sql

# start [COMMAND...]: a server on ./data, run by that command.
start() {
    require_server
    require_programs perf
    (($(nproc) > 1)) || skip "one CPU"
    perf record -e cpu-clock -o /dev/null -N -B true 2>/dev/null || skip "no permission to sample"
    export PGHOST=$PWD/socket PGUSER=postgres PGDATABASE=postgres
    install -dm777 socket
    as_user "$PREFIX/bin/initdb" -N -A trust -U postgres "$PGHOST/data" >/dev/null
    ln -s socket/data data
    "$@" bash -c "$(declare -f as_user); as_user \"\$@\"" - "${PROGRAM:-$PREFIX/bin/postgres}" -D "$PGHOST/data" -k "$PGHOST" \
        -c listen_addresses= -c fsync=off 2>log &
    trap stop EXIT
    wait_until "$PREFIX/bin/pg_isready"
}

stop() {
    pkill -P $BASHPID -x pgbench || true
    pkill -QUIT -f -- "-k $PGHOST " || true
    wait
}

load() { "$PREFIX/bin/pgbench" -n -T60 -j2 "$@" >/dev/null 2>&1 & }
unload() { kill $!; ! wait $!; }
diagnose() { assert_status 0 spintune diagnose --pgdata data --seconds 2 --json "$@"; }

# Root's own build directory may be closed to others.
diagnose_as() {
    cp "$SPINTUNE" tool
    setpriv --reuid="$1" --regid="$(id -g nobody)" --clear-groups ./tool diagnose --seconds 2 "${@:2}"
}

long_test_a_collapsing_lock_is_contended_and_named() {
    start
    spintune diagnose --pgdata data --seconds 3 --json --html page.html --dbname 'dbname=postgres password=secret' >out 2>err &
    local tool=$!
    wait_until grep -q sampling err
    pgrep -af -- '--dbname [*]+$' >processes
    assert_not_contains processes secret
    [[ $(stat -c %a "$TMPDIR"/*) == 700 ]]
    sleep 0.5
    load -c2 -f "$COLLAPSE" # so its backends start while it is sampled
    wait $tool
    assert_json out '.verdict == "contended" and .lock_share > 0.2 and .sites[0].what == "the WAL insert position"'
    assert_json out '(.next | endswith("--workload spinlock-collapse --clients 2")) and .waits.looks > 5 and .most_gain > 1.25'
    assert_contains page.html '<rect'
    assert_not_contains out generate_series
    is_empty_directory "$TMPDIR"
}

long_test_one_client_and_plain_reads_are_clear_and_no_load_is_idle() {
    start
    diagnose
    assert_json out '.verdict == "idle"'
    load -c1 -f "$COLLAPSE"
    diagnose
    assert_json out '.verdict == "clear" and .lock_share > 0.02 and .sites[0].what == "the WAL insert position"'
    unload
    "$PREFIX/bin/pgbench" -i -q 2>/dev/null
    load -c2 -S
    diagnose
    assert_json out '.verdict == "clear" and .lock_share < 0.2'
}

long_test_sleepers_on_an_lwlock_show_in_the_wait_events() {
    start
    echo 'SELECT count(pg_advisory_lock_shared(1)), count(pg_advisory_unlock_shared(1)) FROM generate_series(1, 2000)' >locks.sql
    load -c8 -f locks.sql
    diagnose
    assert_json out '.verdict == "contended" and any(.waits.events[]; .event == "LockManager" and .on_lock)'
    assert_json out '.causes[0] | .id == "lock-manager" and .relation == null and all(.cures[]; .kind != "upgrade")'
    assert_no_match -F 'unnamed, after LockWaiterCount' out
}

# The tables are not in the database that diagnose connects to first.  PGHOST names no server, and must be ignored.
long_test_causes_have_their_relation_blocker_and_cure_with_no_dbname() {
    start
    "$PREFIX/bin/createdb" shop
    export PGDATABASE=shop
    "$PREFIX/bin/psql" -f "$SOURCE/tuner/workload/sql/sequence_setup.sql" -c 'CREATE TABLE "Stock" AS SELECT 1 AS secret_column'
    load -c16 -f "$SOURCE/tuner/workload/sql/sequence.sql"
    PGHOST=$PWD/nowhere diagnose
    assert_json out '.causes[0] | .id == "sequence" and .tunable and (.cure | contains("ALTER SEQUENCE spintune_numbers CACHE"))'
    assert_json out '.next | endswith("--workload sequence --clients 16")'
    unload

    echo 'UPDATE "Stock" SET secret_column = 2' >update.sql
    "$PREFIX/bin/psql" -Atc 'BEGIN; SELECT pg_backend_pid()' -f update.sql -c 'SELECT pg_sleep(60)' >holder &
    wait_until grep -q UPDATE holder
    sleep 2
    load -c8 -f update.sql
    diagnose --html page.html
    assert_json out ".causes[0] | .id == \"row-lock\" and .relation == \"\\\"Stock\\\"\" and .blocking_pid == $(grep -E '^[0-9]+$' holder) and (.tunable | not)"
    assert_json out '.verdict == "contended" and .next == null and (.cure | startswith("commit or end"))'
    assert_no_match secret_column out page.html
    assert_contains page.html 'Lock:tuple</td>'
    grep 'Lock:tuple</td>' page.html | grep -F 'class="waits"'

    echo 'local all all scram-sha-256' >data/pg_hba.conf
    kill -HUP "$(head -1 data/postmaster.pid)"
    sleep 0.2
    diagnose
    assert_json out '.verdict == "contended" and .waits.source == "/proc" and .causes[0].id == "heavyweight-lock" and (.next | contains("--dbname"))'
    assert_not_contains log 'authentication failed'
}

long_test_an_extensions_lock_is_named_with_its_library() {
    start
    local headers
    headers=$("$PREFIX/bin/pg_config" --includedir-server || true)
    [[ -f $headers/postgres.h ]] || skip "no server headers"
    cc -O2 -s -fPIC -shared -I"$headers" -x c "$DATA/hot_lock.c.in" -o hot_lock.so
    "$PREFIX/bin/psql" -c "CREATE FUNCTION bump_counter() RETURNS void AS '$PWD/hot_lock' LANGUAGE c" -c 'SELECT bump_counter()'
    echo 'SELECT bump_counter()' >bump.sql
    load -c2 -f bump.sql
    diagnose
    assert_json out '.verdict == "contended" and (.reason | contains("bump_counter of hot_lock.so")) and (.next | contains("--script"))'
    assert_json out '[.sites[] | select(.library)][0] | .function == "bump_counter" and .kind == "spinlocks"'
}

long_test_a_server_in_a_container_is_found_by_its_directory() {
    unshare --pid --mount --fork true 2>/dev/null || skip "no namespaces"
    start unshare --pid --mount-proc --fork
    (($(head -1 data/postmaster.pid) < 10))
    load -c2 -f "$COLLAPSE"
    diagnose
    assert_json out '.verdict == "contended"'
}

long_test_a_replaced_program_is_read_as_it_runs() {
    require_server
    local copy=$PWD/copy$PREFIX shared
    shared=$(realpath "$PREFIX/share" 2>/dev/null || true)
    if [[ -d $shared ]]; then ln -s "$shared" share; else shared=/usr/share; fi
    mkdir -p "$copy/bin" "copy$(dirname "$shared")"
    ln -s "$shared" "copy$shared"
    ln -s "$PREFIX/lib" "$copy/lib"
    cp "$PREFIX/bin/postgres" "$copy/bin"
    PROGRAM=$copy/bin/postgres start
    load -c2 -f "$COLLAPSE"
    perf record -q -N -e cpu-clock -F 499 -o perf.data -a sleep 1 || skip "no permission to sample every CPU"
    assert_status 0 spintune diagnose --perf-data perf.data --json
    assert_json out '.verdict == "contended" and .sites[0].what == "the WAL insert position"'

    head -c $(($(stat -c %s perf.data) * 3 / 4)) perf.data >cut.data
    spintune diagnose --perf-data cut.data >out 2>&1 || (($? == 1)) # by where the cut falls
    assert_contains out 'cut short'
    head -c 50 perf.data >cut.data
    assert_error 1 'cut short' spintune diagnose --perf-data cut.data
    assert_error 1 'not a recording' spintune diagnose --perf-data "$COLLAPSE"

    cp "$PREFIX/bin/psql" new; mv new "$copy/bin/postgres"
    assert_error 1 'not the file that was recorded' spintune diagnose --perf-data perf.data
    diagnose
    assert_json out '.verdict == "contended" and .sites[0].what == "the WAL insert position"'
}

long_test_a_server_that_stops_gives_what_was_seen_and_then_a_stale_pid_file() {
    start
    load -c2 -f "$COLLAPSE"
    spintune diagnose --pid "$(head -1 data/postmaster.pid)" --seconds 30 --dbname postgres --json >out 2>err &
    local tool=$! started=$SECONDS
    wait_until grep -q sampling err
    sleep 2
    cp data/postmaster.pid kept.pid
    pkill -QUIT -f -- "-k $PGHOST "
    wait $tool
    ((SECONDS - started < 20))
    assert_json out '.verdict == "contended" and any(.notes[]; contains("the server stopped"))'
    sed "1s/.*/$$/" kept.pid >data/postmaster.pid
    assert_error 1 'postmaster.pid is stale' spintune diagnose --pgdata data
    assert_error 1 "has the pid $$" spintune diagnose --pid $$
}

long_test_without_perf_or_permission_it_says_what_is_needed_and_gives_the_wait_events() {
    start
    load -c2 -f "$COLLAPSE"
    PATH=/nowhere assert_status 0 "$SPINTUNE" diagnose --pgdata data --seconds 1
    assert_contains out 'perf is not installed'
    assert_not_contains out 'Verdict: clear'
    ((EUID == 0)) || skip "needs root"
    local pid
    pid=$(head -1 data/postmaster.pid)
    diagnose_as 12345 --pid "$pid" >out 2>&1 || (($? == 1)) # by whether a session was asleep
    assert_contains out perf_event_paranoid
    assert_not_contains out 'Verdict: clear'
    assert_status 0 diagnose_as 12345 --pid "$pid" --dbname postgres --json
    assert_json out '.lock_share == null and .verdict != "clear" and .waits.active_sessions > 0.5 and (.not_sampled[0] | contains("permission"))'
    (($(</proc/sys/kernel/perf_event_paranoid) <= 2)) || return 0
    assert_status 0 diagnose_as nobody --pgdata data --json
    assert_json out '.verdict == "contended"'
}

test_a_recording_is_of_time_or_cycles_and_never_clear() {
    require_server
    [[ $ARCH == x86_64 ]] || skip "the event codes are those of x86-64"
    nm -D "$SERVER" | awk '$3 == "ExecInitNode" { print 500, 2, $1 }' >samples
    EVENT_TYPE=4 EVENT_CONFIG=0x3c "$BUILD/tests/fake_recording" "$SERVER" perf.data <samples
    assert_status 0 spintune diagnose --perf-data perf.data --json
    assert_json out '.samples == 500 and .verdict == null and (.reason | contains("not examined"))'
    EVENT_TYPE=9999 EVENT_CONFIG=0x3c "$BUILD/tests/fake_recording" "$SERVER" perf.data <samples
    assert_error 1 'something other than time' spintune diagnose --perf-data perf.data
}

test_bad_usage_and_a_password_is_never_shown() {
    assert_error 2 'Give one' spintune diagnose --pgdata . --pid 1
    assert_error 2 'live server' spintune diagnose --perf-data x --seconds 3
    assert_error 1 'no PG_VERSION' spintune diagnose --pgdata .
    start
    assert_error 2 malformed spintune diagnose --pgdata data --dbname "password=top secret"
    assert_not_contains err secret
    assert_error 1 'cannot read wait events' spintune diagnose --pgdata data --dbname 'dbname=none password=secret'
    assert_not_contains err secret
}

run_tests
