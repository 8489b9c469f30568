#!/bin/bash
# The playbook, over real SSH to servers that this test starts on the loopback address.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"

# start_host NAME [VARIABLE...]: an sshd, and its line in the inventory.
start_host() {
    local port
    for _ in {1..20}; do
        port=$((20000 + RANDOM % 10000))
        : >"$1.log"
        /usr/sbin/sshd -D -E "$PWD/$1.log" -f /dev/null -h "$PWD/key" -o{ListenAddress=127.0.0.1:$port,PidFile=none,StrictModes=no} \
            -o{"AuthorizedKeysFile=$PWD/key.pub",PasswordAuthentication=no,'Subsystem=sftp internal-sftp',"SetEnv=TMPDIR=$TMPDIR"} &
        wait_until test -s "$1.log"
        ! grep -q listening "$1.log" || break
    done
    echo "[127.0.0.1]:$port $(<key.pub)" >>known_hosts
    echo "$1 ansible_host=127.0.0.1 ansible_port=$port ${*:2}" >>inventory
}

long_test_playbook_merges_by_type_and_survives_a_broken_host() {
    require_programs ansible-playbook /usr/sbin/sshd
    ((EUID != 0)) || mkdir -p /run/sshd
    trap 'jobs -p | xargs -r kill' EXIT
    ssh-keygen -qt ed25519 -N '' -f key

    # No lock can be counted on to win, so the first host's winner is made up.  The second really measures.
    make_tuned_profile won "$EVERY_AXIS"
    jq '.cpu.instance = "big/one"' won/profile.json >answer; mv answer won/profile.json
    write_script winner <<<"cp -r '$PWD/won' \"\$4\" && cat '$PWD/won/profile.json'"
    local quick='["--scenario", "saturated", "--workers", "2", "--budget", "8", "--candidate", "no-load-first"]'
    start_host one "spintune_program=$PWD/winner"
    start_host two "spintune_program=$SPINTUNE spintune_instance='big/one' spintune_options='$quick'"
    start_host broken "spintune_program=$SPINTUNE spintune_options='[\"--cc\", \"no-such-compiler\"]'"

    mkdir -p profiles/.hosts
    cp -r "$DATA/profile-format-1" profiles/.hosts/one

    # One host at a time, as they share these CPUs.
    ANSIBLE_HOME=$PWD/ansible ANSIBLE_REMOTE_TEMP=$PWD/ansible/remote ANSIBLE_PIPELINING=1 LC_ALL=C.UTF-8 \
        ANSIBLE_SSH_ARGS="-F /dev/null -o UserKnownHostsFile=$PWD/known_hosts -o IdentitiesOnly=yes" \
        assert_status 2 ansible-playbook -i inventory --forks 1 --private-key key "$SOURCE/tuner/fleet/tune-fleet.yml" \
        -e "spintune_local=$SPINTUNE ansible_python_interpreter=auto_silent" </dev/null
    assert_contains out no-such-compiler
    [[ $(ls profiles) == big_one ]]
    assert_json profiles/big_one/profile.json '(.members | length) == 2 and .cpu.instance == "big/one"'
    spintune check profiles/big_one
    assert_json profiles/.hosts/two/profile.json ".finalist == \"$EVERY_AXIS\""
    assert_json profiles/.hosts/two/first-pass/profile.json '.finalist == "no-load-first"'
    diff -r "$DATA/profile-format-1" profiles/.hosts/one.kept
    ! compgen -G "$TMPDIR/pg_spintune-*" || fail "temporary directories are left"
}

run_tests
