# shellcheck shell=bash disable=SC2034 # nothing is exported that PostgreSQL's makefiles would read
# Shared by the shell tests.  Each function named test_* runs in a new empty directory, and stops at
# its first failing command.  TEST_FUNCTION_PREFIX=long_test_ runs the long ones instead, and TEST_ONLY=NAME one.
#
# Bash does not stop at a failure to the left of && or ||, or after "!", nor anywhere in a function
# that is called there.  So write each assertion as a command of its own.

SOURCE=$(realpath "$(dirname "${BASH_SOURCE[0]}")/..")
DATA=$SOURCE/tests/data
BUILD=${BUILD:-$SOURCE/build}
SPINTUNE=$BUILD/pg_spintune
ARCH=$(uname -m)
export SPINTUNE
unset CC CFLAGS

spintune() { "$SPINTUNE" "$@"; }

fail() {
    echo "FAILED: $*" >&2
    exit 1
}

skip() {
    echo "$*" >"$WORK/skipped"
    exit 0
}

# Older ones work too, but lack flags and CPU models that the tests expect.
is_recent() {
    case $1 in
    cc | *-gcc) (($("$1" -dumpversion | cut -d. -f1) >= 11)) ;;
    clang) (($("$1" -dumpversion | cut -d. -f1) >= 12)) ;;
    qemu-aarch64) [[ $("$1" -cpu help || true) == *neoverse-n1* ]] ;;
    esac
}

require_programs() {
    local program
    for program; do
        type -P "$program" >/dev/null || skip "no $program"
        is_recent "$program" || skip "$program is too old"
    done
}

# assert_status STATUS COMMAND...: leaves what it printed in ./out and ./err.
assert_status() {
    local expected=$1 status=0
    shift
    "$@" >out 2>err || status=$?
    [[ $status == "$expected" ]] || fail "status $status, not $expected: $* $(cat out err)"
}

# assert_error STATUS TEXT COMMAND...: an error that names its cause.
assert_error() {
    assert_status "$1" "${@:3}"
    assert_contains err 'pg_spintune: error: '
    assert_contains err "$2"
}

assert_contains() { grep -qF -- "$2" "$1" || fail "no \"$2\" in $1: $(head -c 3000 "$1")"; }

# assert_no_match GREP-ARGUMENT...: grep's status 2, for a missing file, is a failure too.
assert_no_match() {
    local status=0 matches
    matches=$(grep "$@") || status=$?
    ((status == 1)) || fail "grep $* has status $status: $(head -3 <<<"$matches")"
}
assert_not_contains() { assert_no_match -F -- "$2" "$1"; }

# assert_json FILE FILTER: the filter gives at least one value, and none is false or null.
assert_json() {
    jq -en "[inputs | ($2)] | length > 0 and all" "$1" >/dev/null ||
        fail "$2 is not true in $1: $(jq -c . "$1" | head -c 2000)"
}

# write_script NAME, with its body on stdin.
write_script() {
    { echo '#!/bin/bash' && cat; } >"$1"
    chmod +x "$1"
}

# wait_until COMMAND...: waits for up to a minute.
wait_until() {
    local _
    for _ in {1..1200}; do
        "$@" >/dev/null 2>&1 && return
        sleep 0.05
    done
    fail "never happened: $*"
}

is_empty_directory() { [[ -d $1 && -r $1 && -z $(ls -A "$1") ]]; }

# probe_satisfies FILTER: a probe that fails is a failure of the test, wherever this is called.
probe_satisfies() {
    local result
    result=$(spintune probe --json) || fail "probe exited with status $?"
    result=$(jq "$1" <<<"$result") || fail "cannot evaluate $1"
    [[ $result == true || $result == false ]] || fail "$1 is \"$result\""
    "$result"
}
require_two_cpus() { probe_satisfies '.cpu.timed_cpus != 1' || skip "one CPU"; }

as_user() {
    if ((EUID == 0)); then setpriv --reuid=nobody --regid="$(id -g nobody)" --clear-groups "$@"; else "$@"; fi
}

on_one_cpu() { taskset -c "$(taskset -cp $$ | grep -oP ': \K\d+')" "$@"; }

# The distribution's server, if there is one.
SERVER=$(compgen -G '/usr/lib/postgresql/*/bin/postgres' | tail -1)
INSTALLED=${SERVER%/bin/*}
require_server() {
    [[ -n $SERVER ]] || skip "no server in /usr/lib/postgresql"
    bwrap --unshare-net --unshare-pid --ro-bind / / --proc /proc true || skip "bubblewrap cannot create a sandbox here"
}

# make_server_with PREFIX NAME=VALUE: that server, always started with this setting.
make_server_with() {
    mkdir -p "$1/bin"
    ln -s "$INSTALLED"/bin/* "$1/bin"
    rm "$1/bin/postgres"
    write_script "$1/bin/postgres" <<<"[[ \$1 != -D ]] || set -- \"\$@\" -c $2; exec $SERVER \"\$@\""
}

S_LOCK_H=src/include/storage/s_lock.h
S_LOCK_C=src/backend/storage/lmgr/s_lock.c
LWLOCK_C=src/backend/storage/lmgr/lwlock.c
BUFMGR_C=src/backend/storage/buffer/bufmgr.c
XLOG_C=src/backend/access/transam/xlog.c

# make_lock_tree DIR [TREE]: a tree of only the lock files, TREE's or the reference lock's.
make_lock_tree() {
    install -Dm644 "${2:-$SOURCE/kernels/reference}/${2:+src/include/}storage/s_lock.h" "$1/$S_LOCK_H"
    install -Dm644 "${2:-$SOURCE/kernels/reference}/${2:+src/backend/storage/lmgr/}s_lock.c" "$1/$S_LOCK_C"
}

# make_debian_source DIR [FIELD...]: the least that counts as a source package.
make_debian_source() {
    make_lock_tree "$1"
    mkdir -p "$1"/debian/{patches,source}
    echo '3.0 (quilt)' >"$1/debian/source/format"
    echo '# none yet' >"$1/debian/patches/series"
    printf '%s\n' '#!/usr/bin/make -f' 'include /usr/share/postgresql-common/server/postgresql.mk' >"$1/debian/rules"
    chmod +x "$1/debian/rules"
    printf '%s\n' 'postgresql-15 (15.1-1) stable; urgency=low' '' '  * New.' '' \
        ' -- Packagers <packagers@example.org>  Mon, 01 Jan 2024 00:00:00 +0000' >"$1/debian/changelog"
    printf '%s\n' 'Source: postgresql-15' '' 'Package: postgresql-15' 'Architecture: any' "${@:2}" 'Description: server' ' More.' '' \
        'Package: postgresql-15-jit' 'Architecture: any' 'Pre-Depends: other' >"$1/debian/control"
}

# compile_lock TREE ARGUMENT...: compiles that tree's s_lock.c against the shim.
compile_lock() {
    mkdir -p empty/{port,common,utils}
    touch empty/{port/atomics.h,common/pg_prng.h,utils/wait_event.h}
    ${CC:-cc} -O2 -I"$SOURCE/kernels/shim" -Iempty -I"$1/src/include" "$1/$S_LOCK_C" "${@:2}"
}

# make_tuned_profile DIR LOCK [CPUINFO]: a profile as if the candidate named LOCK had won.
make_tuned_profile() { "$BUILD/tests/make_profile" "$@"; }

# A lock that differs from stock on every axis that this host has.
if [[ $ARCH == x86_64 ]]; then DELAY=pause; else DELAY=isb; fi
EVERY_AXIS=$DELAY-backoff128-spin10-sleep50-cas-noload

run_tests() {
    local name status started_s count=0 failed=0
    FIXTURES=$(mktemp -d) # for what the tests of one script share
    chmod 1777 "$FIXTURES"
    for name in ${TEST_ONLY:-$(compgen -A function "${TEST_FUNCTION_PREFIX:-test_}")}; do
        WORK=$(mktemp -d)
        mkdir -m 1777 "$WORK/tmp"
        mkdir "$WORK/here"
        chmod 755 "$WORK"
        started_s=$SECONDS
        (
            set -eEuo pipefail
            shopt -s inherit_errexit
            trap 'echo "FAILED: line $LINENO: $BASH_COMMAND" >&2' ERR
            declare -gx "TMPDIR=$WORK/tmp" "XDG_STATE_HOME=$WORK/state"
            cd "$WORK/here"
            "$name"
        ) >"$WORK/log" 2>&1
        status=$?
        count=$((count + 1))
        if ((status != 0)); then
            failed=1
            echo "not ok $count $name"
            tail -n 40 "$WORK/log" | sed 's/^/# /' >&2
        elif [[ -f $WORK/skipped ]]; then
            echo "ok $count $name # SKIP $(<"$WORK/skipped")"
        else
            echo "ok $count $name"
        fi
        echo "# $name took $((SECONDS - started_s)) s"
        chmod -R u+rwX "$WORK"
        rm -rf "$WORK"
    done
    rm -rf "$FIXTURES"
    echo "1..$count"
    return $failed
}
