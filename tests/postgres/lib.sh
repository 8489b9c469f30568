# shellcheck shell=bash
# For tests on real PostgreSQL trees, which TEST_PG_SOURCES lists with ":" between.
# shellcheck source=tests/lib.sh
. "$(dirname "${BASH_SOURCE[0]}")/../lib.sh"

IFS=: read -ra TREES <<<"${TEST_PG_SOURCES-}"

require_trees() { ((${#TREES[@]})) || skip "no PostgreSQL tree; set -Dtest_pg_sources"; }

# query PREFIX SQL...: runs each statement in one single-user session, on ./data.
query() {
    local prefix=$1
    shift
    if [[ ! -d data ]]; then
        install -dm777 cluster
        as_user "$prefix/bin/initdb" -N -D "$PWD/cluster/data" >/dev/null
        ln -s cluster/data data
    fi
    printf '%s\n' "$@" | as_user "$prefix/bin/postgres" --single -c exit_on_error=on -D "$PWD/cluster/data" postgres |
        grep -oP '= "\K.*(?="\t)' || true
}

# build_extension PREFIX DIR [MAKE-ARGUMENT...]: one module in C and one in C++, both taking a spinlock.
build_extension() {
    mkdir "$2"
    cp "$DATA/extension.c.in" "$2/in_c.c"
    { echo 'extern "C" {'; cat "$DATA/extension.c.in"; echo '}'; } >"$2/in_cxx.cpp"
    # shellcheck disable=SC2016 # for make
    printf '%s\n' 'MODULES = in_c in_cxx' 'PGXS := $(shell $(PG_CONFIG) --pgxs)' 'include $(PGXS)' >"$2/Makefile"
    make -C "$2" PG_CONFIG="$1/bin/pg_config" CXX=c++ COPT=-Werror with_llvm=no "${@:3}"
}

# call_extension PREFIX DIR: prints the profile id that each module was built with.
call_extension() {
    local module
    for module in in_c in_cxx; do
        query "$1" "create or replace function f() returns cstring as '$PWD/$2/$module', 'take_lock' language c" 'select f()'
    done
}
