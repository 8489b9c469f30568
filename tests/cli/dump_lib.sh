# shellcheck shell=bash
# A server of the test's own that stands for production, and dumps of it.
# shellcheck source=tests/cli/fault_lib.sh
. "$(dirname "${BASH_SOURCE[0]}")/fault_lib.sh"

QUICK=(--rounds 5 --seconds 0.01 --clients 1 --scale 1)
compare_self() { spintune compare "$INSTALLED" "$INSTALLED" "${QUICK[@]}" "$@"; }

# production PROGRAM ARGUMENT...: a client of that server.
production() { PGHOST=$PWD/production PGUSER=postgres "$INSTALLED/bin/$1" "${@:2}"; }

start_production() {
    require_server
    install -dm777 production
    [[ -d $FIXTURES/data ]] || as_user "$INSTALLED/bin/initdb" -N -A trust -U postgres -E UTF8 --locale=C "$FIXTURES/data" >/dev/null
    cp -a "$FIXTURES/data" production
    as_user "$INSTALLED/bin/pg_ctl" -D "$PWD/production/data" -l "$PWD/production/log" -sw start \
        -o "-k $PWD/production -c listen_addresses= -c fsync=off -c log_connections=on -c allow_in_place_tablespaces=on"
    # shellcheck disable=SC2064 # this directory, now
    trap "as_user '$INSTALLED/bin/pg_ctl' -D '$PWD/production/data' -sm immediate stop" EXIT
}

# shop ROWS: the database "shop", of two roles, with about 100 bytes a row.  check.sql fails unless it has loaded whole.
shop() {
    production psql -qXv ON_ERROR_STOP=1 <<END
CREATE ROLE keeper; CREATE ROLE "Shop ""Reader""";
CREATE TABLESPACE fast LOCATION '';
CREATE DATABASE shop OWNER keeper;
\\connect shop
CREATE SCHEMA shop AUTHORIZATION keeper;
CREATE TABLE shop.item TABLESPACE fast AS SELECT n AS id, 'GRANT x TO stranger; ' || md5(n::text) || md5((-n)::text) AS note FROM generate_series(1, $1) AS n;
ALTER TABLE shop.item ADD PRIMARY KEY (id), OWNER TO keeper;
GRANT SELECT ON shop.item TO "Shop ""Reader""";
ALTER DEFAULT PRIVILEGES FOR ROLE keeper GRANT SELECT ON TABLES TO "Shop ""Reader""";
END
    cat >check.sql <<END
SELECT 1 / (max(id) = $1 AND has_table_privilege('Shop "Reader"', 'shop.item', 'SELECT') AND to_regrole('stranger') IS NULL
    AND (SELECT tableowner FROM pg_tables WHERE tablename = 'item') = 'keeper')::int FROM shop.item;
END
}

# Each form of the shop, in ./dumps.
dump_each_form() {
    mkdir -m 700 dumps
    production pg_dump shop -f dumps/plain
    production pg_dump shop --create -f dumps/create
    production pg_dump shop --create --compress=1 -f dumps/compressed
    for form in custom directory tar; do production pg_dump shop --format=$form -f dumps/$form; done
}

# A tree that really compiles a small program as its server, with configure in the tree or beside it.
# The program does some work, and then becomes the distribution's server.
make_small_release() {
    require_server
    make_lock_tree tree
    mkdir -p tree/src/test/regress
    echo "AC_INIT([PostgreSQL], [${INSTALLED##*/}.1]," >tree/configure.ac
    sed "s,@SERVER@,$SERVER," "$DATA/small-release/main.c.in" >tree/src/backend/main.c
    sed "s,@INSTALLED@,$INSTALLED,; s,@LIBPQ@,$(ldd "$INSTALLED/bin/psql" | grep -oP '=> \K\S*libpq\S*')," \
        "$DATA/small-release/configure.in" | install /dev/stdin tree/configure
}
