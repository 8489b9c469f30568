#!/bin/bash
# What the sandbox costs, whether a copy reads 1.00 under loads that grow their tables, and what restoring 1 GB costs.
# BENCH_BASELINE names a release of pg_spintune that restores nothing, to time on the same database.
# shellcheck source=tests/benchmark/lib.sh
. "$(dirname "$0")/lib.sh"
require_server

cat >setup.sql <<'END'
CREATE TABLE event (id bigserial PRIMARY KEY, payload int);
CREATE TABLE log (n int);
END
echo 'INSERT INTO event (payload) SELECT generate_series(1, 100);' >serial-insert.sql
echo 'INSERT INTO log SELECT generate_series(1, 10); SELECT count(*) FROM log;' >growing.sql
printf '%s\n' '\set aid random(1, 100000 * :scale)' 'SELECT abalance FROM pgbench_accounts WHERE aid = :aid' >read.sql
printf '%s\n' '\set aid random(1, 100000 * :scale)' 'UPDATE pgbench_accounts SET abalance = abalance + 1 WHERE aid = :aid' >write.sql

# Runs with and without the sandbox alternate, on one CPU.
measure_log_rate() {
    on_one_cpu "$SPINTUNE" compare "$INSTALLED" "$INSTALLED" --script read.sql --scale 1 --rounds 5 --seconds 0.06 --samples samples "$@" >/dev/null 2>&1
    jq -s 'map(.throughput | log) | add / length' samples
}
for pair in {1..10}; do
    if ((pair % 2)); then inside=$(measure_log_rate); fi
    outside=$(measure_log_rate --no-sandbox)
    if ((pair % 2 == 0)); then inside=$(measure_log_rate); fi
    jq -n "$inside - ($outside)"
done | jq -rs '(add / length) as $mean | (map(pow(. - $mean; 2)) | add / 9 / 10 | sqrt * 2.262) as $t
    | [$mean, $mean - $t, $mean + $t] | map(exp * 1000 | round / 1000)
    | "sandboxed over not: \(.[0]) (\(.[1]) to \(.[2])); target: within 2%"'

# time_copy LABEL PROGRAM OPTION...
time_copy() {
    local started=$EPOCHREALTIME
    "$2" compare "$INSTALLED" "$INSTALLED" "${@:3}" --json 2>/dev/null | jq -r --arg name "$1" "
        def show: [.estimate, .low, .high] | map(. * 1000 | round / 1000) | \"\\(.[0]) (\\(.[1]) to \\(.[2]))\";
        \"\\(\$name): copy \\(.speedup | show), control \\(.control.speedup | show), in \\(now - $started | round) s\""
}
for name in serial-insert growing; do time_copy $name "$SPINTUNE" --setup setup.sql --script $name.sql; done
echo 'target: 1.00 within 3%, in 60 s'

# pgbench's tables take 1 GB at scale 68.
for program in "$SPINTUNE" ${BENCH_BASELINE:+"$BENCH_BASELINE"}; do
    time_copy "1 GB, random updates, $("$program" --version)" "$program" --script write.sql --scale 68
done
echo 'target: at most twice the time of a release that restores nothing'
