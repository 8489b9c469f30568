# shellcheck shell=bash disable=SC2034 # the benchmarks use these
# For benchmarks: they print figures beside their targets, and fail only if they cannot measure.
# shellcheck source=tests/postgres/lib.sh
. "$(dirname "${BASH_SOURCE[0]}")/../postgres/lib.sh"

set -euo pipefail
WORK=$(mktemp -d)
chmod 755 "$WORK"
trap 'jobs -p | xargs -r kill 2>/dev/null || true; rm -rf "$WORK"' EXIT
FIXTURES=$WORK/fixtures
install -dm1777 "$FIXTURES"
cd "$WORK" || exit

skip() {
    echo "skipped: $*"
    exit 77
}

quiet() { spintune "$@" --json 2>/dev/null; }

# For jq: a ratio and its interval.
SHOW='def r: . * 100 | round / 100; def show: "\(.estimate | r) (\(.low | r) to \(.high | r))";'
COLLAPSE=$SOURCE/tuner/workload/sql/spinlock_collapse.sql

# own_server DIR TREE CFLAGS [HEADER]: a server that is built on its own, through the cache.
own_server() {
    local variant=stock
    [[ -z ${4-} ]] || variant=header=$(<"$4")
    install -dm777 "$1"
    CFLAGS=$3 "$BUILD/tests/cached_server" "$2" "cp -r ../. '$PWD/$1'" "$variant" 2>build.log || fail "$(<build.log)"
}

# plain_pgbench PROFILE TREE SCRIPT CLIENTS...: the profile's server over stock under the same flags,
# with none of the product's measuring.  Turns of two seconds, in alternating order.
plain_pgbench() {
    local side clients turn order
    rm -rf plain && mkdir plain
    own_server plain/stock "$2" "$(<"$1/cflags")"
    own_server plain/tuned "$2" "$(<"$1/cflags")" "$1/pg_config_spin.h"
    for side in stock tuned; do
        as_user "plain/$side/bin/initdb" -N -A trust -U postgres "$PWD/plain/$side/data" >/dev/null
        as_user "plain/$side/bin/postgres" -D "$PWD/plain/$side/data" -k "$PWD/plain/$side" -c listen_addresses= 2>/dev/null &
        wait_until "plain/$side/bin/pg_isready" -h "$PWD/plain/$side"
    done
    for clients in "${@:4}"; do
        for turn in {1..8}; do
            order=(stock tuned)
            ((turn % 2)) || order=(tuned stock)
            for side in "${order[@]}"; do
                LD_LIBRARY_PATH=plain/stock/lib plain/stock/bin/pgbench -h "$PWD/plain/$side" -U postgres -n -T2 \
                    -c "$clients" -j "$(nproc)" -f "$3" postgres | grep -oP '^tps = \K[0-9.]+' >"plain/$side.tps"
            done
            jq -n "$(<plain/tuned.tps) / $(<plain/stock.tps) | log"
        done | jq -rs "$SHOW"' (add / length) as $mean | (map(pow(. - $mean; 2)) | add / 7 / 8 | sqrt * 2.365) as $t
            | {estimate: $mean, low: ($mean - $t), high: ($mean + $t)} | map_values(exp)
            | "  plain pgbench, '"$clients"' clients: \(show)"'
    done
    for side in stock tuned; do kill -INT "$(head -1 "plain/$side/data/postmaster.pid")"; done
    wait
}
