#!/bin/bash
# What a real server does at its hottest locks, under the workload behind each scenario.  The constants in
# kernels/scenarios come from this.  It needs a tree of release 17 or 18.
# shellcheck source=tests/benchmark/lib.sh
. "$(dirname "$0")/lib.sh"

require_trees
SQL=$SOURCE/tuner/workload/sql
cp -a "${TREES[-1]}" tree

# hook FILE FUNCTION CODE: runs the code first in that function.
hook() {
    sed -i "/^$2(/,/^{/ s#^{#{ $3;#" "tree/src/$1"
    assert_contains "tree/src/$1" "$3"
}
cp "$SOURCE/tests/tools/sites.h" tree/src/include
sed -i '0,/^#define S_LOCK_H/ s//&\n#include "sites.h"/' "tree/$S_LOCK_H"
cat "$SOURCE/tests/tools/sites.c" >>"tree/$S_LOCK_C"
sed -i -e 's/^#define SpinLockAcquire(lock).*/#define SpinLockAcquire(lock) ({ SITE_ACQUIRE(lock, "spinlock", __func__); S_LOCK(lock); })/' \
    -e 's/^#define SpinLockRelease(lock).*/#define SpinLockRelease(lock) do { SITE_RELEASE(lock); S_UNLOCK(lock); } while (0)/' \
    tree/src/include/storage/spin.h
for function in LWLockAcquire LWLockConditionalAcquire; do
    hook backend/storage/lmgr/lwlock.c $function 'SITE_ACQUIRE(lock, mode == LW_SHARED ? "shared" : "exclusive", T_NAME(lock))'
done
hook backend/storage/lmgr/lwlock.c LWLockRelease 'SITE_RELEASE(lock)'
hook backend/storage/lmgr/lwlock.c LWLockWaitListLock 'SITE_ACQUIRE(lock + 1, "wait list", T_NAME(lock))'
hook backend/storage/lmgr/lwlock.c LWLockWaitListUnlock 'SITE_RELEASE(lock + 1)'
hook backend/storage/buffer/bufmgr.c LockBufHdr 'SITE_ACQUIRE((char *) desc + 1, "header", "buffer")'
hook include/storage/buf_internals.h UnlockBufHdr 'SITE_RELEASE((char *) desc + 1)'
hook backend/storage/buffer/bufmgr.c PinBuffer 'SITE_ACQUIRE(buf, "pin", "buffer")'
hook backend/storage/buffer/bufmgr.c UnpinBufferNoOwner 'SITE_RELEASE(buf)'
hook backend/postmaster/auxprocess.c AuxiliaryProcessMainCommon 'site_mode = SITES_OFF' # a checkpoint locks every header
own_server server tree -O2

export PGHOST=$PWD/server PGUSER=postgres PGDATABASE=postgres LD_LIBRARY_PATH=$PWD/server/lib PATH=$PWD/server/bin:$PATH
as_user initdb -N -A trust -U postgres "$PGHOST/data" >/dev/null

# serve MODE COMMAND...: runs the command against a fresh server, and leaves the server's table in ./table.
serve() {
    SITE_MODE=$1 as_user postgres -D "$PGHOST/data" -k "$PGHOST" -c listen_addresses= -c fsync=off -c autovacuum=off \
        -c wal_log_hints=on -c shared_buffers=400MB -c max_wal_size=4GB -c max_worker_processes=200 \
        -c shared_preload_libraries=pg_stat_statements -c pg_stat_statements.track=none -c compute_query_id=off >table 2>log &
    wait_until pg_isready
    /usr/bin/time -f '%U + %S' -o client_s "${@:2}" >output 2>&1 || fail "$(cat output log)"
    kill -INT "$(head -1 "$PGHOST/data/postmaster.pid")"
    wait $!
}
serve 0 bash -ec "pgbench -i -q -s5; cat '$SQL'/{hot_buffer,key_share,sequence,hash_insert}_setup.sql | psql -f - -c 'CREATE EXTENSION test_shm_mq' -c VACUUM"

# cpu_us TRANSACTIONS PGBENCH-ARGUMENT...: the server's and the client's, for one.  Starting up cancels out.
# Both run on one CPU, as on a busy host, where none goes idle and has to be woken.
cpu_us() {
    local count
    taskset -cp "$(taskset -cp $$ | grep -oP ': \K\d+')" $BASHPID >/dev/null
    for count in "$1" $((3 * $1)); do
        serve 0 pgbench -n -t "$count" "${@:2}"
        jq -s ".[0].cpu_us + 1e6 * ($(<client_s))" table
    done | jq -s "(.[1] - .[0]) / 2 / $1"
}

# measure NAME TRANSACTIONS MANY PGBENCH-ARGUMENT...: MANY is the arguments that make 32 processes contend.
measure() {
    local arguments=(-Dworkers=1 "${@:4}")
    printf '\n%s: %.1f us of CPU for a transaction\n' "$1" "$(cpu_us "$2" "${arguments[@]}")"
    serve 1 pgbench -n -t "$2" "${arguments[@]}" && mv table timed
    serve 2 pgbench -n -t "$2" "${arguments[@]}" && mv table looked
    serve 2 pgbench -n -T2 "${arguments[@]}" "$3" && mv table crowded
    jq -rn --slurpfile timed timed --slurpfile looked looked --slurpfile crowded crowded --argjson n "$2" '
        def like($site): map(select(.kind == $site.kind and .name == $site.name));
        def r: . * 100 | round / 100;
        $timed[1:] | group_by([.kind, .name]) | sort_by(-max_by(.count).count) | .[] | max_by(.count) as $hot
        | select(map(.count) | add > 0.7 * $n)
        | "  \($hot.kind) \($hot.name): the hottest is taken \($hot.count / $n | r) times, and all \(map(.count) | add / $n | r);"
          + " hold \($hot.hold_ns / $hot.count | round) ns; \($looked | like($hot) | max_by(.count) // {lines: 0, count: 1} | .lines / .count | r) lines;"
          + " up to \($crowded | like($hot) | map(.waiting) | max) waiting"'
    jq -rs '[.[] | select(.kind == "wait list")] | select(. != []) | max_by(.count)
        | "  among 32, the hottest wait list is \(.name)'"'"'s: hold \(.hold_ns / .count | round) ns"' crowded
}

# The same statement over no rows gives the time between two runs of acquisitions.
without_rows() {
    sed -E 's/generate_series\(1, [0-9]+\)/generate_series(1, 0)/; s/FOR KEY SHARE/LIMIT 0 &/' "$SQL/$1" >empty.sql
    printf '  over no rows: %.1f us\n' "$(cpu_us 10000 -f empty.sql "${@:2}")"
}

# measure_lwlocks NAME TRANSACTIONS: what these workloads lock depends on the concurrency, so 2 and 32 clients are timed too.
measure_lwlocks() {
    local clients script=${1//-/_}.sql
    measure "$1" "$2" -c32 -f "$SQL/$script"
    without_rows "$script"
    for clients in 2 32; do
        serve 1 pgbench -n -c"$clients" -j"$(nproc)" -t $((4 * $2 / clients)) -f "$SQL/$script"
        jq -rs --argjson n $((4 * $2)) --arg clients "$clients" 'def r: . * 100 | round / 100;
            .[1:] | group_by([.kind, .name])[] | select(map(.count) | add > 0.7 * $n) | max_by(.count) as $hot
            | "  \($clients) clients, \($hot.kind) \($hot.name): the hottest is taken \($hot.count / $n | r) times, hold \($hot.hold_ns / $hot.count | round) ns;"
              + " all \(map(.count) | add / $n | r) times, hold \((map(.hold_ns) | add) / (map(.count) | add) | round) ns"' table
    done
}

measure_lwlocks key-share 8000
measure_lwlocks sequence 1000
measure_lwlocks hash-insert 500
measure spinlock-collapse 8000 -c32 -f "$SQL/spinlock_collapse.sql"
without_rows spinlock_collapse.sql
measure wal-records 40000 -c32 -M prepared -f "$SQL/wal_records.sql"
without_rows wal_records.sql -M prepared
export PGOPTIONS='-c enable_seqscan=off -c enable_bitmapscan=off'
measure hot-buffer 6000 -c32 -M prepared -f "$SQL/hot_buffer.sql"
without_rows hot_buffer.sql -M prepared
PGOPTIONS='-c compute_query_id=on -c pg_stat_statements.track=top -c pg_stat_statements.track_planning=on'
measure track-planning 15000 -c32 -b select-only
unset PGOPTIONS
measure simple-update 5000 -c32 -b simple-update
measure shm-mq 200 -Dworkers=32 -f "$SQL/shm_mq.sql"
