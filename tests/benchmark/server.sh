#!/bin/bash
# What PGO and BOLT give a real server, with it and its client on one CPU.  It builds the last of the test trees
# with the default compiler, plain and with --pgo, and by the fastest recipe with BENCH_CC (clang-22).
# BENCH_PREFIXES keeps the builds and reuses them.  BENCH_SAVED_TRAINING=1 adds two builds from the saved training.
# shellcheck source=tests/benchmark/lib.sh
. "$(dirname "$0")/lib.sh"
require_trees

cd "${BENCH_PREFIXES:-$WORK}"
workloads=$SOURCE/tests/benchmark/held-out
scripts=()
for name in check-in book itinerary revenue delays remarks; do scripts+=(--script "$workloads/$name.sql"); done
tuned=(--cc "${BENCH_CC:-clang-22}" --profile profile)
[[ -d profile ]] || quiet tune -o profile "${tuned[@]::2}" --pg-source "${TREES[-1]}" >/dev/null

# The prefix is compiled in, so all are installed at one path and then moved.
build_prefix() {
    [[ -d $1 ]] && return
    spintune build --json --pg-source "${TREES[-1]}" --prefix "$PWD/prefix" "${@:2}" >"$1.json" 2>"$1.log" || fail "$(tail "$1.log")"
    jq -r --arg name "$1" '"\($name): \(.seconds) s"' "$1.json"
    mv prefix "$1"
}
build_prefix plain
build_prefix pgo --pgo
build_prefix fastest "${tuned[@]}" --pgo --bolt --save-training training
if [[ -n ${BENCH_SAVED_TRAINING-} ]]; then
    build_prefix saved-1 "${tuned[@]}" --training training --bolt
    build_prefix saved-2 "${tuned[@]}" --training training --bolt
    cmp saved-1/bin/postgres saved-2/bin/postgres
    echo 'two builds from one training are identical; target for their time: 60% of the first'
fi

spintune probe --json | jq -r '"\(.cpu.core), \(.compiler.id) \(.compiler.version)"'
LD_LIBRARY_PATH=$PWD/plain/lib on_one_cpu "$SPINTUNE" compare plain pgo fastest --setup "$workloads/setup.sql" "${scripts[@]}" \
    --workload sysbench-read-only,sysbench-write-only 2>/dev/null
echo 'target for fastest: 1.26, and no workload slower; aim: 1.5'
