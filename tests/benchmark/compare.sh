#!/bin/bash
# compare on the distribution's server: a copy, a planted 10% slowdown, and a copy beside a CPU hog.
# BENCH_BASELINE names another release of pg_spintune, to time on the same copy.
# shellcheck source=tests/benchmark/lib.sh
. "$(dirname "$0")/lib.sh"

require_server
three=(--workload 'select-only,tpcb,analytic' --json)

# timed LABEL PROGRAM OTHER [OPTION...]
timed() {
    local started=$EPOCHREALTIME
    "$2" compare "$INSTALLED" "$3" "${three[@]}" "${@:4}" 2>/dev/null | jq -r --arg what "$1" "
        def show: \"\\(.estimate * 1000 | round / 1000) (\\(.low * 1000 | round / 1000) to \\(.high * 1000 | round / 1000))\";
        \"\\(\$what): \\(.verdict), \\(.speedup | show), in \\(now - $started | round) s\", (.cells[] | \"  \\(.workload) \\(.speedup | show)\")"
}

timed 'a copy' "$SPINTUNE" "$INSTALLED"
[[ -z ${BENCH_BASELINE-} ]] || timed 'a copy, by the baseline' "$BENCH_BASELINE" "$INSTALLED"

cc -O2 -shared -fPIC "$SOURCE/tests/tools/slow_send.c" -o slow.so
mkdir -p slow/bin
ln -s "$INSTALLED"/bin/{initdb,pgbench,psql} slow/bin
write_script slow/bin/postgres <<<"LD_PRELOAD=$PWD/slow.so exec $SERVER \"\$@\""
timed 'slowed by 10%' "$SPINTUNE" slow

sh -c 'while :; do :; done' &
timed 'a copy beside a hog' "$SPINTUNE" "$INSTALLED" --rounds 5
