#!/bin/bash
# tune --server under a collapsing lock: five runs, of which the first builds everything.  Then the last
# winner under plain pgbench, and the default workloads.  BENCH_CACHE names an empty directory to keep the builds in.
# shellcheck source=tests/benchmark/lib.sh
. "$(dirname "$0")/lib.sh"

require_trees
export XDG_CACHE_HOME=${BENCH_CACHE:-$WORK/cache}

tune_server() {
    quiet tune --server --pg-source "${TREES[-1]}" -o "$@" | jq -r "$SHOW"'
        "\(.seconds | round) s, \([.candidates[] | select(.stages > 0)] | length) raced: \(.verdict): \(.reason)",
        (.cells[] | "  \(.scenario) \(.workers): \(.speedup | show), tail \(.tail | show)")'
}

for run in 1 2 3 4 5; do
    tune_server "p$run" --script "$COLLAPSE" --clients 2,8
    [[ $(jq -r .verdict "p$run/profile.json") != tuned ]] || winner=p$run
done
[[ -z ${winner-} ]] || plain_pgbench "$winner" "${TREES[-1]}" "$COLLAPSE" 2 8
tune_server default
