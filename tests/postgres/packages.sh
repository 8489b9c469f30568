#!/bin/bash
# Real tuned packages.  The Debian test needs root, debootstrap, the package's build dependencies,
# and TEST_DSC naming a postgresql-MAJOR .dsc.  TEST_KEEP names a directory for the .debs.
# shellcheck source=tests/postgres/lib.sh
. "$(dirname "$0")/lib.sh"

# Fails if the file has instructions that only a tuned build would have.
is_portable() {
    if [[ $ARCH == x86_64 ]]; then
        [[ $(objdump -d "$1" | grep -cE '\s(v[a-z]+ .*%[xyz]mm|shlx)') == 0 ]]
    else
        spintune audit "$1" --json | jq -e '.totals.lse == 0'
    fi
}

test_rpm_of_a_real_release() {
    require_trees
    require_programs rpmbuild rpm2cpio cpio
    make_tuned_profile p "$EVERY_AXIS"
    tar -C "${TREES[-1]%/*}" --transform 's,^[^/]*,postgresql-1,' -cf postgresql.tar "${TREES[-1]##*/}"
    cp "$DATA/postgresql.spec" .
    spintune package p --rpm postgresql.spec --json >result
    eval "$(jq -r .command result) --define '_topdir $PWD/top'"
    for package in top/RPMS/*/*.rpm; do rpm2cpio "$package" | cpio -id; done
    spintune audit usr/pgsql/bin/postgres --profile p
    usr/pgsql/bin/postgres --version | grep -F "$(jq -r .id p/profile.json)"
    is_portable usr/pgsql/lib/libpq.so.5
    rpm -qp --scripts top/RPMS/*/postgresql-server-*.rpm | grep -F /proc/cpuinfo
}

# Runs in the chroot, in namespaces of its own: its clusters end with it, and reach no network.
in_chroot() {
    unshare --mount --net --pid --fork --mount-proc="$PWD/root/proc" \
        chroot root env -u TMPDIR DEBIAN_FRONTEND=noninteractive LC_ALL=C bash -exc "$1"
}

test_debs_install_run_and_guard() {
    [[ -n ${TEST_DSC-} && $EUID == 0 ]] || skip "needs root and TEST_DSC"
    require_programs debootstrap dpkg-buildpackage
    local package=${TEST_DSC##*/} id
    package=${package%%_*}
    if [[ -n ${TEST_PROFILE-} ]]; then cp -r "$TEST_PROFILE" p; else make_tuned_profile p "$EVERY_AXIS"; fi
    id=$(jq -r .id p/profile.json)
    if ! compgen -G "${TEST_KEEP:-$PWD}/*.deb"; then
        dpkg-source -x "$TEST_DSC" source
        spintune package p --debian source --pgo --json >result
        DEB_BUILD_OPTIONS=nocheck DEB_BUILD_PROFILES=nocheck bash -c "$(jq -r .command result)"
        [[ -z ${TEST_KEEP-} ]] || cp ./*.deb "$TEST_KEEP"
    fi

    debootstrap --variant=minbase "$(sed -n 's/^VERSION_CODENAME=//p' /etc/os-release)" root \
        "$(apt-get indextargets --format "\$(REPO_URI)" | grep -m1 '/debian/$')"
    mkdir root/debs
    cp "${TEST_KEEP:-$PWD}"/{libpq5,"$package","$package-spintune-guard","${package/-/-client-}"}_*.deb root/debs
    printf '#!/bin/sh\nexit 0\n' | install /dev/stdin root/usr/sbin/policy-rc.d
    chroot root env -u TMPDIR sh -c "apt-get update && apt-get install -y --download-only --no-install-recommends $package &&
        apt-get install -y --download-only --no-install-recommends /debs/*.deb"

    # The distribution's own server runs.  Then the CPU seems to lack a feature, and then to have it.
    sed -E "s/ $(jq -r '.required_features[0]' p/profile.json)\b//" /proc/cpuinfo >root/weaker
    in_chroot "
        apt-get install -y --no-install-recommends $package
        pg_ctlcluster ${package#*-} main status || pg_ctlcluster ${package#*-} main start
        ask() { su postgres -c \"psql -Atc '\$1'\"; }
        before=\$(ask 'select version(), pg_postmaster_start_time()')
        mount --bind /weaker /proc/cpuinfo
        if apt-get install -y --no-install-recommends /debs/*.deb 2>&1; then exit 1; fi >/refusal
        [[ \$(ask 'select version(), pg_postmaster_start_time()') == \"\$before\" ]]
        umount /proc/cpuinfo
        apt-get install -y --no-install-recommends /debs/*.deb
        pg_ctlcluster ${package#*-} main status || pg_ctlcluster ${package#*-} main start
        ask 'select version()' | grep $id"
    assert_contains root/refusal "does not list: $(jq -r '.required_features[0]' p/profile.json)"
    spintune audit root/usr/lib/postgresql/*/bin/postgres --profile p
    for file in root/usr/lib/*/libpq.so.5 root/usr/lib/postgresql/*/bin/psql; do is_portable "$file"; done
    ! is_portable root/usr/lib/postgresql/*/bin/postgres || fail "the flags did not reach the server"
    "root/usr/lib/postgresql/${package#*-}/bin/pg_config" --cflags | grep -F -e -fstack-protector-strong | grep -v -e -fprofile
}

run_tests
