#!/bin/bash
# probe, and audit against the objdump and awk that it replaces.  BENCH_BINARIES lists what to audit.
# shellcheck source=tests/benchmark/lib.sh
. "$(dirname "$0")/lib.sh"
require_programs hyperfine

hyperfine -N -w1 -r10 --export-json t "'$SPINTUNE' probe --cc gcc" >/dev/null
jq -r '"probe: \(.results[0].median * 1000 | round) ms (target: under 1000)"' t

for binary in ${BENCH_BINARIES:-/usr/lib/postgresql/*/bin/postgres}; do
    [[ -f $binary ]] || continue
    objdump=$(quiet audit "$binary" | jq -r '.files[0].arch')-linux-gnu-objdump
    hyperfine -w1 -r5 --export-json t "'$SPINTUNE' audit '$binary'" \
        "$objdump -d '$binary' | awk '/\t(lock |ldx|ldax|cas|swp|ldadd)/ { n++ } END { print n }'" >/dev/null
    jq -r --arg file "$binary" '.results | map(.median) |
        "audit \($file): \(.[0] * 1000 | round) ms, \(.[1] / .[0] * 100 | round / 100) times as fast as objdump | awk (target: 1, goal: 2)"' t
done
