#!/bin/bash
# "build --pgo" on the last test tree, beside a plain build.  TEST_PLAIN and TEST_PGO name finished
# prefixes to check instead, and TEST_BUILD_OPTIONS go to both builds.
# shellcheck source=tests/postgres/lib.sh
. "$(dirname "$0")/lib.sh"

ANSWERS=(
    'select sum(x * 1.000001 + 1e-7)::text || stddev(x)::text || regr_slope(x * x, x)::text from t'
    "select string_agg(x::text, ',' order by x) from t where s % 'café 12'"
    "select sum(similarity(s, 'naïve café 77')) from t"
)

test_pgo_server_is_a_drop_in_replacement() {
    local plain=${TEST_PLAIN:-$PWD/plain} tuned=${TEST_PGO:-$PWD/tuned} options
    if [[ ! -d $tuned ]]; then
        require_trees
        read -ra options <<<"${TEST_BUILD_OPTIONS-}"
        make_tuned_profile p "$EVERY_AXIS"
        echo 'SELECT count(*) FROM mine' >mine.sql
        echo 'CREATE TABLE mine AS SELECT 1' >setup.sql
        spintune build --pg-source "${TREES[-1]}" --prefix "$plain" "${options[@]}"
        spintune build --pg-source "${TREES[-1]}" --prefix "$tuned" --profile p --pgo --train mine.sql --setup setup.sql "${options[@]}"
        is_empty_directory "$TMPDIR"
    fi
    { "$tuned/bin/pg_config"; cat "$(dirname "$("$tuned/bin/pg_config" --pgxs)")/../Makefile.global"; } >settings
    assert_no_match -E -e '-fprofile-(use|generate|partial)|pg_spintune-' -e '^[A-Z_]*FLAGS.*-flto' settings

    query "$plain" 'create extension pg_trgm' \
        "create table t as select sqrt(n) / 3 as x, (array['café ', 'naïve ', 'zoo '])[n % 3 + 1] || n as s from generate_series(1, 5000) n" \
        'create index on t using gin (s gin_trgm_ops)'
    query "$plain" 'set enable_seqscan = off' "${ANSWERS[@]}" >before
    query "$tuned" 'set enable_seqscan = off' "${ANSWERS[@]}" >after
    [[ $(wc -l <before) == 3 ]]
    cmp before after
    [[ $(query "$tuned" "select count(*) from pg_config where setting ~ 'flto|fprofile'") == 0 ]]

    build_extension "$tuned" own
    build_extension "$plain" stock
    [[ $(call_extension "$tuned" own | xargs) =~ ^[0-9a-f]{16}\ [0-9a-f]{16}$ ]]
    [[ $(call_extension "$tuned" stock | xargs) == 'stock stock' ]]

    if [[ -d $("$tuned/bin/pg_config" --pkglibdir)/bitcode ]]; then
        query "$tuned" 'set jit_'{,inline_,optimize_}'above_cost = 0' 'explain analyze select sum(x + 1) from t' "${ANSWERS[0]}" >jit
        assert_contains jit 'Inlining true'
        assert_contains jit "$(head -1 before)"
        echo "JIT inlining ran" >&2
    fi
}

run_tests
