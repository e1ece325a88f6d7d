#!/bin/sh
# Run a command beside throwaway PostgreSQL and MariaDB servers on loopback, whose URLs are in
# MKREPORT_TEST_POSTGRESQL and MKREPORT_TEST_MARIADB. For example: sh scripts/with-databases.sh make test
set -eu

# Debian keeps the servers' programs off the path.
for programs in /usr/lib/postgresql/*/bin; do PATH="$programs:$PATH"; done
PATH="$PATH:/usr/sbin"
for program in initdb pg_ctl mariadb-install-db mariadbd mariadb-admin; do
    command -v $program >/dev/null || { echo "$program is not installed." >&2; exit 1; }
done

folder=$(mktemp -d)
password=$(od -An -N12 -tx1 /dev/urandom | tr -d ' \n')
echo "$password" >"$folder/password"
free_port() {
    python3 -c 'import socket; print(socket.create_server(("127.0.0.1", 0)).getsockname()[1])'
}
failed() { cat "$folder/log" >&2; exit 1; }

# Neither server should run as root.
user=$(id -un)
as_user() { "$@"; }
if [ "$(id -u)" = 0 ]; then
    user=postgres
    chown -R $user "$folder"
    as_user() { (cd "$folder" && runuser -u $user -- env PATH="$PATH" "$@"); }
fi

mariadb=
stop() {
    as_user pg_ctl stop -s -m immediate -D "$folder/postgresql" || true
    [ -z "$mariadb" ] || { kill -KILL "$mariadb" && wait "$mariadb"; } 2>/dev/null || true
    rm -rf "$folder"
}
trap stop EXIT
trap 'exit 130' INT TERM

port=$(free_port)
as_user initdb -D "$folder/postgresql" -U mkreport --pwfile "$folder/password" \
    -A scram-sha-256 -E UTF8 --no-locale --no-sync >/dev/null
as_user pg_ctl start -s -w -D "$folder/postgresql" -l "$folder/log" \
    -o "-h 127.0.0.1 -p $port -k '' -c fsync=off" || failed
export MKREPORT_TEST_POSTGRESQL="postgresql://mkreport:$password@127.0.0.1:$port/postgres"

port=$(free_port)
echo "GRANT ALL ON *.* TO mkreport@'127.0.0.1' IDENTIFIED BY '$password';" >"$folder/account.sql"
as_user mariadb-install-db --no-defaults --datadir="$folder/mariadb" --skip-test-db \
    >>"$folder/log" 2>&1 || failed
mariadbd --no-defaults --user="$user" --datadir="$folder/mariadb" --socket="$folder/socket" \
    --bind-address=127.0.0.1 --port="$port" --skip-name-resolve --character-set-server=utf8mb4 \
    --init-file="$folder/account.sql" --innodb-flush-log-at-trx-commit=0 >>"$folder/log" 2>&1 &
mariadb=$!
tries=0
until mariadb-admin --no-defaults --socket="$folder/socket" ping >/dev/null 2>&1; do
    [ $((tries += 1)) -lt 300 ] && kill -0 $mariadb || failed
    sleep 0.2
done
export MKREPORT_TEST_MARIADB="mariadb+pymysql://mkreport:$password@127.0.0.1:$port/mysql"

"$@"
