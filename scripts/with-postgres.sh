#!/bin/sh
# Run a command beside a throwaway PostgreSQL server on loopback, whose URL is in
# MKREPORT_TEST_DATABASE. For example: sh scripts/with-postgres.sh make test
set -eu

# Debian keeps the server's programs off the path.
for programs in /usr/lib/postgresql/*/bin; do PATH="$programs:$PATH"; done
folder=$(mktemp -d)
password=$(od -An -N12 -tx1 /dev/urandom | tr -d ' \n')
port=$(python3 -c 'import socket; print(socket.create_server(("127.0.0.1", 0)).getsockname()[1])')
echo "$password" >"$folder/password"

# The server refuses to run as root.
if [ "$(id -u)" = 0 ]; then
    chown -R postgres "$folder"
    server() { (cd "$folder" && runuser -u postgres -- "$@"); }
else
    server() { "$@"; }
fi

pg_ctl=$(command -v pg_ctl)
trap 'server "$pg_ctl" stop -s -m immediate -D "$folder/data" || true; rm -rf "$folder"' EXIT
trap 'exit 130' INT TERM
server "$(command -v initdb)" -D "$folder/data" -U mkreport --pwfile "$folder/password" \
    -A scram-sha-256 -E UTF8 --no-locale --no-sync >/dev/null
server "$pg_ctl" start -s -w -D "$folder/data" -l "$folder/log" \
    -o "-h 127.0.0.1 -p $port -k '' -c fsync=off" || { cat "$folder/log" >&2; exit 1; }

MKREPORT_TEST_DATABASE="postgresql://mkreport:$password@127.0.0.1:$port/postgres" "$@"
