#!/bin/bash
# Each form of a dump of 150 MB, with two roles, through each command that takes one: its time, and the tool's own memory.
# "build" and "package" compile the tests' small release, so their time is that of loading and training.
# shellcheck source=tests/cli/dump_lib.sh
. "$(dirname "$0")/../cli/dump_lib.sh"
# shellcheck source=tests/benchmark/lib.sh
. "$(dirname "$0")/lib.sh"
require_trees

start_production
trap 'as_user "$INSTALLED/bin/pg_ctl" -D "$WORK/production/data" -sm immediate stop; rm -rf "$WORK"' EXIT
shop 1600000
dump_each_form
make_small_release
spintune pick -o p --lock stock >/dev/null
cp -r tree source
make_debian_source source
(mkdir source/build && cd source/build && ../configure && make) >/dev/null

# watch COMMAND...: the peak is sampled, as time(1) would give that of a server.
watch() {
    local started=$SECONDS peak=0 now
    "$@" >out 2>err &
    while kill -0 $! 2>/dev/null; do
        now=$(pgrep -x pg_spintune | xargs -I{} grep -hoP 'VmHWM:\s*\K\d+' /proc/{}/status 2>/dev/null | sort -n | tail -1) || true
        ((${now:-0} < peak)) || peak=${now:-0}
        sleep 0.5
    done
    wait $! || fail "$(<err)"
    printf '%6d s %3d MB' $((SECONDS - started)) $((peak / 1024))
}

build_package() {
    spintune package p --debian source --pgo "$@"
    PG_SPINTUNE=$SPINTUNE make -C source -f <(grep -v postgresql.mk source/debian/rules) execute_after_dh_auto_build-arch
}

echo 'shared_buffers = 16MB' >small.conf # or most of tune's time would go on warming
printf '%-20s%15s%15s%15s%15s\n' '' compare 'tune --server' build package
for dump in ${BENCH_DUMPS:-dumps/*}; do
    printf '%-11s%6d MB' "${dump#*/}" "$(du -sm "$dump" | cut -f1)"
    watch compare_self --setup "$dump" --script check.sql
    watch spintune tune --server -o tuned --pg-source "${TREES[-1]}" --cflags -O0 --candidate no-delay --budget 10 --clients 2 --settings small.conf --setup "$dump" --script check.sql
    watch spintune build --pg-source tree --prefix prefix --pgo --seconds 1 --setup "$dump" --train check.sql
    watch build_package --seconds 1 --setup "$dump" --train check.sql
    echo
done
