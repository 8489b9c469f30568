#!/bin/bash
# Do the kernels rank locks as a server does?  Varied locks, in each scenario and in the workload that it models.
# BENCH_GROUP=lwlock asks that of LWLock spins.
# BENCH_PAIRS chooses other pairs, BENCH_ROUNDS the rounds, and XDG_CACHE_HOME holds the builds.
# shellcheck source=tests/benchmark/lib.sh
. "$(dirname "$0")/lib.sh"

require_trees
export BENCH_ROUNDS=${BENCH_ROUNDS:-10}
PAIRS=${BENCH_PAIRS:-saturated:spinlock-collapse buffer-header:hot-buffer wal-insert:wal-records stat-entry:track-planning}

# Spread over each axis of the space.  The list was fixed before any scenario was timed.
LOCKS=(no-delay no-load-first "$DELAY"-{fixed1-tries{3-sleep1000,10-sleep100},fixed250ns-tries{100-sleep100,10-sleep1000-noload}}
    "$DELAY"-{fixed1000ns-tries{100-sleep1000,3-sleep100},fixed4000ns-tries{10-sleep100,100-sleep300-noload}}
    "$DELAY"-{fixed16000ns-tries{10-sleep100,3-sleep1000},backoff4000ns-tries100-sleep100})
if [[ ${BENCH_GROUP-} == lwlock ]]; then
    PAIRS=${BENCH_PAIRS:-key-share:key-share sequence:sequence hash-insert:hash-insert}
    LOCKS=(lwlock_spin_count={25,100,400,4000,3+lwlock_delay_count={10,640,4000},{10,40}+lwlock_delay_count=40}
        lwlock_spin_count={{1,10}+lwlock_delay_count=160,16+lwlock_delay_count=160+lwlock_backoff=1})
fi

BENCH_SCENARIOS=$(sed -E 's/:[^ ]*//g' <<<"$PAIRS") "$BUILD/tests/benchmark_agreement" "${TREES[-1]}" "${LOCKS[@]}" >kernels
quiet compare --pg-source "${TREES[-1]}" --one-server --locks "$(IFS=, && echo "${LOCKS[*]}")" --samples server --rounds "$BENCH_ROUNDS" \
    --workload "$(sed -E 's/[^ ]*://g; s/ /,/g' <<<"$PAIRS")" --clients "$(jq -rs 'map(.workers) | unique | join(",")' kernels)" >/dev/null

# A server that cannot tell the locks apart has no ranking.  So it is also held against itself: odd rounds against even.
[[ ${BENCH_GROUP-} != lwlock ]] || PAIRS+=' :' # all of them together
for pair in $PAIRS; do
    jq -rn --slurpfile kernels kernels --slurpfile server server --arg scenario "${pair%:*}" --arg workload "${pair#*:}" "$SHOW"'
        def gains($load): map(select((.scenario == $load or $load == "") and .candidate != "control")) | group_by(.candidate)
            | map({key: .[0].candidate, value: (map(.throughput | log) | add / length)}) | from_entries
            | .stock as $stock | del(.stock) | map_values(. - $stock | exp);
        def ranks: [.[]] | . as $all | map(. as $one | $all | map(select(. < $one)) | length);
        def spearman($a; $b): [$a, $b | ranks] | transpose | 1 - 6 * (map(pow(.[0] - .[1]; 2)) | add) / (pow(length; 3) - length) | r;
        def span: [.[]] | "\(min | r) to \(max | r)";
        ($kernels | gains($scenario)) as $k | ($server | gains($workload)) as $s
        | [0, 1 | . as $half | $server | map(select(.round % 2 == $half)) | gains($workload)] as $halves
        | "\($scenario) (\($k | span)) and \($workload) (\($s | span)): rank correlation \(spearman($k; $s));"
          + " the server with itself \(spearman($halves[0]; $halves[1]))",
          ($k | keys[] | "  \($k[.] | r)\t\($s[.] | r)\t\(.)")'
done
