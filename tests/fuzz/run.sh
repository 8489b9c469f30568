#!/bin/bash
# Seeded runs of each fuzz target.  FUZZ_SECONDS=300 makes them long and unseeded instead.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"

# fuzz TARGET, with its seeds in ./seeds and perhaps one more on stdin.
fuzz() {
    mkdir -p seeds
    cat >seeds/stdin
    local length=(-seed=1 -runs=10000)
    [[ -z ${FUZZ_SECONDS-} ]] || length=(-max_total_time="$FUZZ_SECONDS")
    G_SLICE=always-malloc G_DEBUG=fatal-criticals UBSAN_OPTIONS=halt_on_error=1 FUZZ_TARGET=$1 FUZZ_DIRECTORY=$TMPDIR \
        "$BUILD/tests/fuzz_parsers" "${length[@]}" -max_len=8192 -timeout=20 -artifact_prefix="$BUILD/fuzz-$1-" seeds
}

test_cpuinfo() { cp -r "$DATA/cpuinfo" seeds; fuzz cpuinfo </dev/null; }
test_kernel() { fuzz kernel <<<'slice 1.5e7 9100.0 0.99 0.001 0 1 133.3'; }
test_lists() { printf %s "1,8, 64 '-DA=b c' \"\\\$x\"" | fuzz lists; }
test_prompts() { printf '%s\n' '(env) me@db:~$ cat q.sql' '```sql' 'SELECT 1' '```' 'bash-5.1# ' | fuzz prompts; }
test_settings() { printf '%s\n' "a.b = 'it''s' # ; /* c */" 'Port 1' | fuzz settings; }
test_tree() { grep -rh -B1 DELAY "$SOURCE/kernels/reference" | fuzz tree; }
test_samples() { grep confirm "$DATA/profile-format-1/samples.jsonl" | sed -n 1,9p | fuzz samples; }
test_profile() { jq -c '.candidates |= .[:2]' "$DATA/profile-format-1/profile.json" | fuzz profile; }

test_cgroup() {
    printf '%s\n' '1 2 0:3 / /c rw - cgroup2 none rw' '1 2 0:3 /a /c rw - cgroup x rw,cpu' '|0::/a/b' '3:cpu:/a' '|5 10|20|10' | fuzz cgroup
}

test_objdump() {
    printf '%b\n' '0 <f>:' ' 10:\tbl\t200' ' 200:\tbti\tc' ' 204:\tadrp\tx16, 0' ' 208:\tldrb\tw16, [x16]' ' 20c:\tcbz\tw16, 218' \
        ' 210:\tswpa\tw0' ' 214:\tret' ' 4:\tlock xchg %al,(%rdi)' ' 8: R_AARCH64_CALL26\t__aarch64_cas4' | fuzz objdump
}

test_packages() {
    install -D "$DATA/postgresql.spec" seeds/spec
    printf '%s\n' 'postgresql-15 (1-1) a; u' '' ' -- A <a>  date' '' 'Package: postgresql-15' 'Pre-Depends: x' '' | fuzz packages
}

test_elf() {
    cc -O -fPIC -shared -nostdlib -Wl,-z,noseparate-code,-z,norelro,-z,max-page-size=16 "$SOURCE/probes/compiler/trial.c" -o seed
    fuzz elf <seed
}

test_recording() {
    touch postgres
    echo '3 2 0 0' | "$BUILD/tests/fake_recording" "$PWD/postgres" whole
    { head -c 4700 whole; tail -c 168 whole; } | fuzz recording
}

run_tests
