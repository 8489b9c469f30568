#!/bin/bash
# The kernels' winner on a saturated lock: beside other libraries' locks, and then in a server under plain pgbench.
# shellcheck source=tests/benchmark/lib.sh
. "$(dirname "$0")/lib.sh"

require_trees
quiet tune -o p --pg-source "${TREES[-1]}" --scenario saturated --workers 2,8 | jq -r '"\(.seconds | round) s: \(.verdict): \(.reason)"'
jq -e .lock p/profile.json >/dev/null || exit 0
"$BUILD/tests/benchmark_rivals" "$PWD/p"
plain_pgbench p "${TREES[-1]}" "$COLLAPSE" 2 8
