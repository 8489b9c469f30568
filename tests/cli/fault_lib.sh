# shellcheck shell=bash
# Ways to make things go wrong.
# shellcheck source=tests/lib.sh
. "$(dirname "${BASH_SOURCE[0]}")/../lib.sh"

# Everything that a command starts inherits this test's TMPDIR, or is named by it.
has_no_processes() {
    ! pgrep -f "$TMPDIR/" && [[ -z $(find /proc/[0-9]*/cwd -maxdepth 0 -lname "$TMPDIR/*" 2>/dev/null) ]]
}

# signal_at TEXT COMMAND...: sends each signal once the command's stderr holds TEXT.
signal_at() {
    local signal status
    for signal in INT TERM KILL; do
        status=0
        : >err
        "$SPINTUNE" "${@:2}" >out 2>err &
        wait_until grep -qF "$1" err
        kill -$signal $!
        wait $! || status=$?
        ((status == 128 + $(kill -l $signal))) || fail "status $status after SIG$signal: $(<err)"
        [[ $signal == KILL ]] || is_empty_directory "$TMPDIR"
        wait_until has_no_processes
        wait_until is_empty_directory "$TMPDIR"
    done
}

# make_stalling_path PROGRAM: a PATH on which that program says "stalled" on our stderr file, and hangs.
make_stalling_path() {
    mkdir -p "stall-$1"
    write_script "stall-$1/$1" <<<"echo stalled >>'$PWD/err'; cd \"\$TMPDIR\"/*/ 2>/dev/null; exec sleep 600"
    echo "$PWD/stall-$1:$PATH"
}

# Root keeps its own users, as servers run as "nobody".
if ((EUID == 0)); then UNSHARE=(unshare -m); else UNSHARE=(unshare -rm); fi
require_mounts() { "${UNSHARE[@]}" true 2>/dev/null || skip "no mount namespaces"; }

# on_small_disk KILOBYTES OPTIONS SCRIPT: runs the script with ./disk mounted so.
on_small_disk() {
    mkdir -p disk
    "${UNSHARE[@]}" bash -ec "mount -t tmpfs -o size=$1k$2 none disk; $3"
}

use_decimal_commas() {
    localedef -i de_DE -f UTF-8 ./de_DE.UTF-8 || skip "cannot make a German locale"
    export LOCPATH=$PWD LC_ALL=de_DE.UTF-8
    [[ $(env printf %.1f 1) == 1,0 ]]
}

require_own_user() {
    ((EUID == 0)) || skip "needs a user of its own"
    cp "$SPINTUNE" .
    chmod 777 .
}

# limited PROCESSES ARGUMENT...: after need_own_user.
limited() { setpriv --reuid=games --regid="$(id -g games)" --clear-groups prlimit --nproc="$1" ./pg_spintune "${@:2}"; }

# A tree that "builds" at once into links to the distribution's programs, so that real servers run.
# The step that $STALL names hangs.
make_instant_release() {
    require_server
    make_lock_tree tree
    mkdir -p tree/{contrib,src/{port,common,timezone,pl/plpgsql,test/regress}}
    for directory in tree/{contrib,src/{port,common,timezone,backend,pl/plpgsql,test/regress}}; do echo 'all install:' >"$directory/Makefile"; done
    touch err
    chmod 666 err
    write_script tree/step <<<"[[ \$STALL != \$1 ]] || { echo stalled >>'$PWD/err'; exec sleep 600; }"
    write_script tree/configure <<<"echo \"prefix = \${1#*=}\" >settings; exec ./step configure"
    write_script tree/src/test/regress/pg_regress <<<"echo 'All 1 tests passed.'; exec '$PWD/tree/step' regress"
    write_script tree/install <<<"mkdir -p \$1/{bin,lib} && ln -s $INSTALLED/bin/* \$1/bin && head -c 300000 /dev/zero >\$1/bulk &&
        ln -s $(ldd "$INSTALLED/bin/psql" | grep -oP '=> \K\S*libpq\S*') \$1/lib"
    printf '%b\n' 'include settings' '.PHONY: install' 'all:\n\t./step make' "install:\n\t./install \$(DESTDIR)\$(prefix)" >tree/Makefile
}
