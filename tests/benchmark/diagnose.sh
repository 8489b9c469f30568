#!/bin/bash
# What diagnose costs a busy server, how soon it reports, and a recording the size of 192 busy CPUs'.
# shellcheck source=tests/benchmark/lib.sh
. "$(dirname "$0")/lib.sh"

require_server
export PGHOST=$PWD/socket PGUSER=postgres PGDATABASE=postgres PATH=$INSTALLED/bin:$PATH
install -dm777 socket
as_user initdb -N -A trust -U postgres "$PGHOST/data" >/dev/null
as_user postgres -D "$PGHOST/data" -k "$PGHOST" -c listen_addresses= -c max_connections=520 -c max_locks_per_transaction=256 2>/dev/null &
wait_until pg_isready
pgbench -i -q 2>/dev/null
psql -q <<'END'
CREATE TABLE part (id int, key int) PARTITION BY HASH (id);
SELECT format('CREATE TABLE part_%s PARTITION OF part FOR VALUES WITH (MODULUS 100, REMAINDER %1$s)', n) FROM generate_series(0, 99) AS n \gexec
INSERT INTO part SELECT n, n FROM generate_series(1, 50000) AS n;
CREATE INDEX ON part (key);
VACUUM ANALYZE;
END
printf '%s\n' '\set key random(1, 50000)' 'SELECT * FROM part WHERE key = :key' >partitions.sql

# 500 sessions scan 100 partitions throughout.  Both CPUs are then busy, so the server loses the CPU time that
# a run takes, with that of its sessions: a share of the CPUs that is far steadier than the load's rate.
count_ticks() { awk '/^cpu / { print $2 + $3 + $4 + $5 + $6 + $7 + $8 }' /proc/stat; }
count_load_ticks() { awk '{ sum += $14 + $15 } END { print sum }' "${LOAD_FILES[@]}"; }
pgbench -n -f partitions.sql -c500 -j2 -T3600 >/dev/null 2>&1 &
load_pid=$!
sleep 20
mapfile -t LOAD_FILES < <(psql -Atc "SELECT '/proc/' || pid || '/stat' FROM pg_stat_activity WHERE application_name = 'pgbench'" && echo /proc/$load_pid/stat)

# The same loss, counted directly: the CPU time of the processes that this shell and the postmaster have waited for.
count_run_ticks() { awk '{ sum += $16 + $17 } END { print sum }' "/proc/$1/stat" "/proc/$(head -1 socket/data/postmaster.pid)/stat"; }
measure_load_share() {
    local ticks load_ticks run_ticks shell=$BASHPID
    ticks=$(count_ticks) load_ticks=$(count_load_ticks) run_ticks=$(count_run_ticks $shell)
    echo 0 >sampling_since
    "$@" 2>&1 >result | while read -r; do echo "$EPOCHREALTIME" >sampling_since; done # its one line of progress
    run_ticks=$(($(count_run_ticks $shell) - run_ticks)) load_ticks=$(($(count_load_ticks) - load_ticks)) ticks=$(($(count_ticks) - ticks))
    jq -nc "{seconds: ($EPOCHREALTIME - $(<sampling_since) - 10), share: ($load_ticks / $ticks), run_share: ($run_ticks / $ticks)}"
}
((EUID != 0)) || chrt -r -p 1 $$ # so that this script's own readings are on time
for ((run = 0; run < ${BENCH_ROUNDS:-10}; run++)); do
    echo "[$(measure_load_share sleep 4), $(measure_load_share chrt -o 0 "$SPINTUNE" diagnose --pgdata socket/data --json)]"
done | jq -rs 'def show: length as $n | (add / $n) as $mean
        | (map(pow(. - $mean; 2)) | add / ($n - 1) / $n | sqrt * (1.96 + 2.8 / ($n - 1))) as $error
        | "\($mean * 1000 | round / 1000), give or take \($error * 1000 | round / 1000)";
    "CPU time left to the load, over that with no run: \(map(.[1].share / .[0].share) | show)",
      "share of the CPUs that the run and its sessions took: \(map(.[1].run_share) | show)",
      "the report came after the last sample within \(map(.[1].seconds) | max * 10 | round / 10) s"'
jq -c '.causes[0] | {id, share, relation}' result
kill $load_pid
kill -QUIT "$(head -1 socket/data/postmaster.pid)"
((EUID != 0)) || chrt -o -p 0 $$

# Ten seconds at our own rate, and at perf's default of 4,000 a second, over every function of the server.
nm -D --defined-only "$SERVER" | awk '$2 == "T" { print $1 }' >addresses
for rate in 199 4000; do
    awk -v each=$((192 * 10 * rate / $(wc -l <addresses))) '{ print each, 192, $1 }' addresses | "$BUILD/tests/fake_recording" "$SERVER" perf.data
    /usr/bin/time -f "192 CPUs at $rate a second, $(du -m perf.data | cut -f1) MB: %e s, %M kB" "$SPINTUNE" diagnose --perf-data perf.data >/dev/null
done
