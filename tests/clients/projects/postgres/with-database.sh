#!/bin/sh
# Runs a command beside a new PostgreSQL on $PGPORT, which refuses to run as root.
set -eu
PGHOST=$(mktemp -d) PGUSER=$(id -un) PGDATABASE=postgres
owner() { "$@"; }
if [ "$PGUSER" = root ]; then
	chown postgres "$PGHOST"
	# shellcheck disable=SC2016 # su's shell expands them
	owner() { (cd / && su postgres -c '"$0" "$@"' -- "$@"); }
fi
export PGHOST PGUSER PGDATABASE
bin=$(pg_config --bindir)
trap 'owner "$bin/pg_ctl" -D "$PGHOST/data" stop; rm -rf "$PGHOST"' EXIT
owner "$bin/initdb" -D "$PGHOST/data" -U "$PGUSER" --no-sync --auth-local=peer --auth-host=trust
owner "$bin/pg_ctl" -D "$PGHOST/data" -o "-k $PGHOST" -l "$PGHOST/log" start || cat "$PGHOST/log"
"$@"
