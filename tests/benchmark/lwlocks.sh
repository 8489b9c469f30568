#!/bin/bash
# What a profile gives separately built servers under plain pgbench, with none of the product's measuring.
# BENCH_PROFILES lists profiles (default: a new one from "tune"), or BENCH_PREFIXES installations, the baseline first.
# BENCH_CELLS chooses other cells, BENCH_TURNS the turns of each side, and BENCH_FSYNC=on durable commits.
# shellcheck source=tests/benchmark/lib.sh
. "$(dirname "$0")/lib.sh"

SQL=${BENCH_SQL:-$SOURCE/tuner/workload/sql}
TURNS=${BENCH_TURNS:-8}
read -ra PREFIXES <<<"${BENCH_PREFIXES-}"
read -ra CELLS <<<"${BENCH_CELLS:-$(echo {key_share,sequence,hash_insert}:32 {select-only,simple-update,tpcb-like}:{2,8,32})}"

if ((${#PREFIXES[@]} == 0)); then
    require_trees
    [[ -n ${BENCH_PROFILES-} ]] || quiet tune -o profile >/dev/null
    read -ra PROFILES <<<"${BENCH_PROFILES:-profile}"
    own_server stock "${TREES[-1]}" "$(<"${PROFILES[0]}/cflags")"
    PREFIXES=("$PWD/stock")
    for profile in "${PROFILES[@]}"; do
        PREFIXES+=("$PWD/tuned-${profile##*/}")
        own_server "${PREFIXES[-1]}" "${TREES[-1]}" "$(<"$profile/cflags")" "$profile/pg_config_spin.h"
    done
fi

export PGUSER=postgres PGDATABASE=postgres PATH=${PREFIXES[0]}/bin:$PATH LD_LIBRARY_PATH=${PREFIXES[0]}/lib
for side in "${!PREFIXES[@]}"; do
    export PGHOST=$PWD/$side
    install -dm777 "$side"
    as_user "${PREFIXES[side]}/bin/initdb" -N -A trust -U postgres "$PGHOST/data" >/dev/null
    as_user "${PREFIXES[side]}/bin/postgres" -D "$PGHOST/data" -k "$PGHOST" -c listen_addresses= -c fsync="${BENCH_FSYNC:-off}" \
        -c shared_buffers=512MB -c max_wal_size=4GB -c wal_init_zero=off -c wal_buffers=64MB -c autovacuum=off 2>/dev/null &
    wait_until pg_isready
    pgbench -i -q -s10 2>/dev/null
    cat "$SQL"/{key_share,sequence,hash_insert}_setup.sql | psql -q
done

# The table with the hash index slows down as it grows, so every turn starts with it empty.
time_turn() {
    local load=(-b "$2")
    [[ ! -f $SQL/$2.sql ]] || load=(-f "$SQL/$2.sql")
    [[ $2 != hash_insert ]] || psql -h "$PWD/$1" -qc "TRUNCATE ${BENCH_HASH_TABLE:-spintune_entries}"
    pgbench -h "$PWD/$1" -n -T1 -c "$3" -j "$(nproc)" "${load[@]}" | grep -oP '^tps = \K[0-9.]+'
}

for cell in "${CELLS[@]}"; do
    for ((turn = 0; turn < TURNS; turn++)); do
        for side in "${!PREFIXES[@]}"; do
            side=$(((side + turn) % ${#PREFIXES[@]}))
            echo "{\"turn\": $turn, \"side\": $side, \"tps\": $(time_turn $side "${cell%:*}" "${cell#*:}")}"
        done
    done | jq -rs --arg cell "$cell" "$SHOW"' group_by(.turn) | map(sort_by(.side) | map(.tps | log) | .[0] as $base | .[1:] | map(. - $base))
        | length as $n | [$cell] + (transpose | map((add / $n) as $mean
            | (map(pow(. - $mean; 2)) | add / ($n - 1) / $n | sqrt * (1.96 + 2.8 / ($n - 1))) as $error # Student t, within 2% from 5 turns
            | {estimate: $mean, low: ($mean - $error), high: ($mean + $error)} | map_values(exp) | show)) | @tsv'
done
for side in "${!PREFIXES[@]}"; do kill -QUIT "$(head -1 "$side/data/postmaster.pid")"; done
wait
