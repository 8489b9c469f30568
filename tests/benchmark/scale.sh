#!/bin/bash
# Time and memory of every command, at its usual input and at ten times that.  Neither should grow
# more than tenfold.  BENCH_CASES picks cases; BENCH_SIZES="10 100" looks further out.
# shellcheck source=tests/benchmark/lib.sh
. "$(dirname "$0")/lib.sh"
require_programs /usr/bin/time

PROFILE=$DATA/profile-format-1

# measure RUNS ARGUMENT...: the quickest run, and the memory of its largest process.
measure() {
    local _ started
    for _ in $(seq "$1"); do
        started=${EPOCHREALTIME/[.,]/}
        /usr/bin/time -f %M -o kilobytes "$SPINTUNE" "${@:2}" >out 2>err || (($? == ${ERROR_STATUS:-3})) || fail "$(<err)"
        echo "$((${EPOCHREALTIME/[.,]/} - started)) $(tail -1 kilobytes)"
    done | sort -n | awk 'NR == 1 { printf "%10.3f s %7.1f MB", $1 / 1e6, $2 / 1024 }'
}

repeated() { awk -v times="$1" '{ text = text $0 "\n" } END { while (times--) printf "%s", text }' "${@:2}"; }
write_cpuinfo() { sed '/^$/q' "$DATA/cpuinfo/zen4.txt" | repeated "$1" >cpuinfo; }

# samples ROUNDS WORKER-COUNTS CANDIDATES
samples() {
    awk -v rounds="$1" -v counts="$2" -v names="$3" 'BEGIN {
        for (r = 1; r <= rounds; r++) for (s = 1; s <= 5; s++) for (w = 1; w <= counts; w++) for (c = 0; c <= names; c++)
            printf "{\"round\":%d,\"candidate\":\"%s\",\"scenario\":\"s%d\",\"workers\":%d,\"throughput\":%f,\"tail_ns\":%f}\n",
                r, c ? "c" c : "stock", s, w, (c && w > 1 ? 2e7 : 1e7) * (1 + rand()), 9000 * (1 + rand()) }' >samples.jsonl
}

# Each case takes the multiple of its usual input.
case_probe_processors() { write_cpuinfo $((64 * $1)) && measure 3 probe --cpuinfo --cc 'clang --target=x86_64-linux-gnu'; }
case_check_processors() { write_cpuinfo $((64 * $1)) && measure 5 check "$PROFILE" --cpuinfo; }
case_decide_rounds() { samples $((25 * $1)) 7 2 && measure 5 decide samples.jsonl; }
case_decide_cells() { samples 25 $((7 * $1)) 2 && measure 5 decide samples.jsonl; }
case_decide_candidates() { samples 25 7 $((2 * $1)) && measure 5 decide samples.jsonl; }

case_report_candidates() {
    mkdir p
    jq ".candidates |= [range($1) as \$i | .[]]" "$PROFILE/profile.json" >p/profile.json
    measure 5 report p --regenerate
}

case_report_markdown_cells() {
    jq ".cells |= [range($1) as \$i | .[]]" "$PROFILE/profile.json" >cells.json
    measure 5 report cells.json --markdown
}

case_report_page_cells() {
    mkdir p
    jq ".cells |= [range($1) as \$i | .[] | .scenario += \"\(\$i)\"]" "$PROFILE/profile.json" >p/profile.json
    measure 5 report p --regenerate
}

case_merge_members() {
    local members
    mapfile -t members < <(repeated $((10 * $1)) <<<"$PROFILE")
    measure 3 merge -o merged "${members[@]}"
}

case_apply_lines() {
    make_lock_tree tree
    repeated $((800 * $1)) <<<'extern int a_line_of_the_usual_length(void);' | tee -a "tree/$S_LOCK_H" >>"tree/$S_LOCK_C"
    measure 5 apply "$PROFILE" tree
}

case_package_spec_lines() {
    sed "/^%build/r "<(repeated $((1500 * $1)) <<<'echo a line of the usual length') "$DATA/postgresql.spec" >big.spec
    measure 5 package "$PROFILE" --rpm big.spec
}

case_package_changelog_entries() {
    make_debian_source source
    repeated $((200 * $1)) source/debian/changelog >changelog
    mv changelog source/debian
    measure 5 package "$PROFILE" --debian source
}

case_audit_servers() {
    for i in $(seq "$1"); do cp "$SERVER" "postgres$i"; done
    measure 1 audit .
}

case_audit_objects() {
    cc -O2 -c "$SOURCE/probes/compiler/trial.c"
    for i in $(seq $((200 * $1))); do ln trial.o "$i.o"; done
    measure 1 audit .
}

case_tune_budget() { measure 1 tune -o p --budget $((55 * $1)); }
case_tune_workers() { measure 1 tune -o p --workers $((8 * $1)) --scenario saturated; }
case_compare_clients() { measure 1 compare "$INSTALLED" "$INSTALLED" --workload select-only,tpcb --clients $((2 * $1)); }
case_compare_rounds() { measure 1 compare "$INSTALLED" "$INSTALLED" --workload select-only --rounds $((8 * $1)); }

BRIEFLY=(--rounds 5 --clients 2)
compare_own() { echo 'SELECT 1' >q.sql && measure 1 compare "$INSTALLED" "$INSTALLED" "${BRIEFLY[@]}" --script q.sql "$@"; }

# rows MEGABYTES: a dump of one table.
rows() {
    printf '%s\n' '-- PostgreSQL database dump' 'CREATE TABLE t (id int, note text);' 'ALTER TABLE t OWNER TO keeper;' 'COPY t FROM stdin;'
    seq -f "%.0f	$(printf %092d 0)" $((10000 * $1))
    printf '%s\n' '\.' 'CREATE INDEX ON t (id);'
}

case_compare_dump_rows() { rows $((50 * $1)) >dump && compare_own --setup dump; }
case_compare_settings() { seq -f 'app.n%g = on' $((100 * $1)) >conf && compare_own --settings conf; }
case_compare_load_seconds() { measure 1 compare "$INSTALLED" "$INSTALLED" "${BRIEFLY[@]}" --load 'pgbench -nS -T600' --seconds "$1e-1"; }

case_compare_dump_tables() {
    seq $((300 * $1)) | sed 's/.*/CREATE TABLE t& AS SELECT 1 AS n;\nCREATE INDEX ON t& (n);\nALTER TABLE t& OWNER TO r&;/' >dump
    compare_own --setup dump
}

case_compare_servers() {
    local servers
    mapfile -t servers < <(repeated $((2 * $1)) <<<"$INSTALLED")
    measure 1 compare "${servers[@]}" "${BRIEFLY[@]}" --workload select-only
}

case_compare_varied_values() { measure 1 compare "$INSTALLED" "${BRIEFLY[@]}" --workload select-only --vary "work_mem=$(seq -s, -f %gMB $((2 * $1)))"; }

case_compare_settings_problems() {
    seq -f 'absent%g = on' $((50 * $1)) >conf
    ERROR_STATUS=1 measure 3 compare "$INSTALLED" "$INSTALLED" --settings conf
}

case_compare_schema_scan() {
    seq $((20000 * $1)) | sed 's/.*/CREATE TABLE t& (id integer NOT NULL, note text COLLATE "C");/; $a CREATE EXTENSION absent;' >schema.sql
    ERROR_STATUS=1 measure 1 compare "$INSTALLED" "$INSTALLED" --setup schema.sql
}

case_compare_scripts() {
    local scripts
    echo 'SELECT 1' >one.sql
    mapfile -t scripts < <(repeated $((2 * $1 - 1)) <<<--script=one.sql)
    compare_own "${scripts[@]}"
}

# These are timed with their first server in the cache.
in_cached_server() {
    ((${#TREES[@]})) || { printf '%23s' 'no tree' && return; }
    quiet compare --pg-source "${TREES[-1]}" --cflags -O0 --one-server --locks no-delay --workload wal-records "${BRIEFLY[@]}" >/dev/null
    measure 1 "$@" --pg-source "${TREES[-1]}" --cflags -O0
}

# Each has a new name, so it is built.
case_compare_extensions() {
    local name options=()
    for name in $(seq -f "extension_${RANDOM}_%g" "$1"); do
        mkdir "$name"
        # shellcheck disable=SC2016 # for make
        printf '%s\n' "MODULES = $name" 'PGXS := $(shell pg_config --pgxs)' 'include $(PGXS)' >"$name/Makefile"
        printf '%s\n' '#include "postgres.h"' '#include "fmgr.h"' 'PG_MODULE_MAGIC;' >"$name/$name.c"
        options+=(--extension "$name")
    done
    in_cached_server compare --one-server --workload wal-records "${BRIEFLY[@]}" --locks no-delay "${options[@]}"
}

case_compare_locks() {
    in_cached_server compare --one-server --workload wal-records "${BRIEFLY[@]}" \
        --locks "$(seq -s, -f "$DELAY-fixed1-tries%g-sleep100" 11 $((10 + 2 * $1)))"
}

case_tune_server_clients() { in_cached_server tune --server -o p --workload wal-records --clients $((8 * $1)) --budget 40; }
case_pick_processors() { write_cpuinfo $((64 * $1)) && measure 3 pick -o p --lock no-delay --cpuinfo; }

case_diagnose_samples() {
    nm -D --defined-only "$SERVER" | awk -v each=$((30 * $1)) '$2 == "T" { print each, 192, $1 }' | "$BUILD/tests/fake_recording" "$SERVER" perf.data
    measure 3 diagnose --perf-data perf.data
}

case_check_prefix_megabytes() {
    install -D "$PROFILE/profile.json" -t prefix/share/pg_spintune/profile
    mkdir prefix/bin
    echo "const struct { char data[$1 << 23], mark[40]; } all = { \"\", \"pg_spintune profile $(jq -r .id "$PROFILE/profile.json")\" };
        int main(void) { return 0; }" | cc -x c - -o prefix/bin/postgres
    make_lock_tree tree
    measure 3 check prefix --cc cc --pg-source tree
}

# GCC's counts for a server are about 900 files.
case_package_training_files() {
    make_debian_source source
    mkdir -p training/counts
    seq $((500000 * $1)) | (cd training/counts && split -l 550 -a 4)
    jq -n --arg digest "$(cd training && LC_ALL=C sha256sum counts/* | sha256sum | cut -d' ' -f1)" --arg arch "$(jq -r .arch "$PROFILE/profile.json")" \
        '{training_format: 1, arch: $arch, counts_digest: $digest}' >training/training.json
    measure 3 package "$PROFILE" --debian source --training training
}

# No release is ten times another, so the tree is padded with copies that are never compiled.
case_build_tree() {
    ((${#TREES[@]})) || { printf '%23s' 'no tree' && return; }
    cp -r "${TREES[-1]}" tree
    for ((i = 1; i < $1; i++)); do cp -r "${TREES[-1]}" "tree/copy$i"; done
    measure 1 build --pg-source tree --prefix prefix
}

for name in ${BENCH_CASES:-$(compgen -A function case_)}; do
    printf '%-28s' "${name#case_}"
    for size in ${BENCH_SIZES:-1 10}; do
        mkdir -m 755 case
        (cd case && "case_${name#case_}" "$size")
        rm -rf case
    done
    echo
done
