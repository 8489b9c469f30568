#!/bin/bash
# The cross-built tool on a real AArch64 kernel, under qemu-system.  It shows behaviour, never speed.
# TEST_ARM_DIR is a directory that .ci/cross and .ci/arm-root have filled.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"

FIRMWARE=/usr/share/qemu-efi-aarch64/QEMU_EFI.fd

# boot CPU COUNT [QEMU-OPTION...], with the guest's commands on stdin.  There, "keep NAME ARGUMENT..." runs
# pg_spintune, and its JSON appears here as ./NAME.
boot() {
    [[ -f ${TEST_ARM_DIR-}/kernel ]] || skip "no guest; set -Dtest_arm_dir"
    require_programs qemu-system-aarch64 cpio
    [[ $(qemu-system-aarch64 -M virt -cpu help) == *"$1"* ]] || skip "this qemu has no $1"
    install -D "$TEST_ARM_DIR/build/pg_spintune" guest/usr/bin/pg_spintune
    {
        cat <<'END'
#!/bin/sh
export PATH=/usr/bin:/bin
mount -t proc proc /proc && mount -t sysfs sysfs /sys && mount -t devtmpfs dev /dev && mount -t cgroup2 none /sys/fs/cgroup
cd /tmp
keep() { name=$1 && shift && pg_spintune "$@" --json >out && echo "kept $name $(tr -d '\n' <out)"; }
END
        cat
        echo 'echo finished; sleep 1'
    } >guest/init
    chmod +x guest/init
    (cat "$TEST_ARM_DIR/root.cpio" && cd guest && find . | cpio --quiet -o -H newc -R 0:0) >initrd

    # The kernel panics when init ends, and that ends qemu.
    timeout 1200 qemu-system-aarch64 -M virt,gic-version=3 -cpu "$1" -smp "$2" -m 2G -nic none -nographic -no-reboot \
        -kernel "$TEST_ARM_DIR/kernel" -initrd initrd -append 'console=ttyAMA0 loglevel=0 panic=-1 arm64.nopauth' "${@:3}" \
        </dev/null | tr -d '\r' >console
    tail -n 20 console | cut -c1-300
    assert_contains console finished
    sed -n 's/.*kept //p' console | while read -r name json; do printf '%s\n' "$json" >"$name"; done
}

# boot_named CPU VENDOR PRODUCT: only firmware gives an Arm kernel its DMI.
boot_named() {
    [[ -f $FIRMWARE ]] || skip "no $FIRMWARE"
    boot "$1" 2 -bios $FIRMWARE -smbios "type=1,manufacturer=$2,product=$3" -smbios type=2,asset=i-0123456789abcdef0 <<'END'
keep probe probe
keep plan tune --dry-run
echo 'int lock; int main(void) { return __sync_lock_test_and_set(&lock, 1); }' >one.c
keep picked pick -o p --lock no-isb && cc $(cat p/cflags) one.c && ./a.out && keep audit audit a.out
END
    assert_json probe ".cpu.core == \"$1\" and .atomics == \"lse\""
    assert_json plan '.unmeasured | contains("emulated")'
    assert_json audit '.totals.lse == 1'
    assert_not_contains console i-0123456789abcdef0
}

test_four_n1_cores_run_every_scenario_and_keep_a_quota() {
    boot neoverse-n1 4 <<'END'
keep tuned tune -o p --budget 1
keep checked check p
echo +cpu >/sys/fs/cgroup/cgroup.subtree_control && mkdir /sys/fs/cgroup/pod && echo 200000 100000 >/sys/fs/cgroup/pod/cpu.max
echo $$ >/sys/fs/cgroup/pod/cgroup.procs
keep plan tune --dry-run
END
    assert_json tuned '.cpu | .core == "neoverse-n1" and .usable_cpus == 4'
    assert_json tuned '.verdict == "unmeasured" and .lock == null and .atomics == "lse" and (.reason | contains("emulated"))'
    assert_json tuned 'all(.candidates[]; .sound) and ([.candidates[].atomics] | unique) == ["llsc", "lse", "outline"]'
    assert_json checked '.missing == []'
    assert_json plan '.timed_cpus == 2 and (.cpu_order | length) == 2 and ([.cells[].workers] | max) == 32'
}

test_v1_that_dmi_calls_amazons() {
    boot_named neoverse-v1 'Amazon EC2' c7g.large
    assert_json probe '.cpu.product == "AWS Graviton3" and .cpu.instance == "c7g.large"'
}

test_n2_that_dmi_calls_alibabas() {
    boot_named neoverse-n2 'Alibaba Cloud' 'Alibaba Cloud ECS'
    assert_json probe '.cpu.product == "Alibaba Yitian 710" and .cpu.instance == null'
}

test_sixty_four_cpus_are_filled_across_two_nodes() {
    boot neoverse-n1 64,sockets=2,cores=32 \
        -object memory-backend-ram,id=a,size=1G -numa node,cpus=0-31,memdev=a \
        -object memory-backend-ram,id=b,size=1G -numa node,cpus=32-63,memdev=b <<'END'
keep probe probe
keep plan tune --dry-run
END
    assert_json probe '.cpu | .usable_cpus == 64 and .numa_nodes == 2'
    assert_json plan '.cpu_order[:4] == [0, 32, 1, 33] and ([.cells[].workers] | unique) == [1, 2, 8, 32, 64, 256]'
}

run_tests
