# Stands in for npx, python, uv and their like, under their names, while an MCP server starts. They
# obey files in the folder where they start, which commands can write. So each starts in an empty
# one, and where that can be done the server itself then runs in SIGNALBOX_FOLDER after all.
# shellcheck shell=bash

own=${0%/*}
name=${0##*/}

# npm's script-shell, through which npx runs what it has installed. Install scripts pass as they are.
if [[ $name == npx-shell ]]; then
	# npm has put node_modules/.bin of every folder above on the PATH.
	IFS=: read -ra entries <<<"$PATH"
	kept=
	for entry in "${entries[@]}"; do
		[[ $entry == */node_modules/.bin && ${own%/*}/ == "${entry%node_modules/.bin}"* ]] ||
			kept+=${kept:+:}$entry
	done
	PATH=$kept
	if [[ ${npm_lifecycle_event-} == npx && . -ef $own/empty ]]; then
		cd -- "$SIGNALBOX_FOLDER" || exit
		unset npm_config_script_shell npm_config_local_prefix npm_package_json SIGNALBOX_FOLDER
		export INIT_CWD=$PWD
	fi
	exec /bin/sh "$@"
fi

# What the server runs later is its own business.
program=${SIGNALBOX_LAUNCHER:-$name}
start=${SIGNALBOX_FOLDER-}
unset SIGNALBOX_LAUNCHER SIGNALBOX_FOLDER
PATH=:$PATH:
PATH=${PATH//":$own:"/:}
PATH=${PATH#:}
PATH=${PATH%:}

here=$PWD
[[ . -ef $start || $here == "$start"/* ]] || exec "$program" "$@"

leave() {
	cd -- "$own/empty" || exit
}

# With -m and -c, Python imports from the working folder. PYTHONSAFEPATH needs 3.11.
run_python() {
	local flags=() code
	local prelude='import sys
sys.path[:] = [entry for entry in sys.path if entry]
__import__("os").chdir(sys.argv.pop(1))
'
	while [[ ${1-} == -?* && ! $1 =~ ^-[a-zA-VYZ]*[mc] ]]; do
		flags+=("$1")
		[[ $1 == -[WX] ]] && shift && flags+=("$1")
		shift
	done
	[[ ${1-} =~ ^-([abd-ln-zA-VYZ]*)([mc])(.*)$ ]] || exec "$program" "${flags[@]}" "$@"
	shift
	[[ ${BASH_REMATCH[1]} ]] && flags+=("-${BASH_REMATCH[1]}")
	[[ ${BASH_REMATCH[3]} ]] && set -- "${BASH_REMATCH[3]}" "$@"
	code='exec(sys.argv.pop(1))'
	[[ ${BASH_REMATCH[2]} == m ]] &&
		code='__import__("runpy").run_module(sys.argv.pop(1), run_name="__main__", alter_sys=True)'
	leave
	exec "$program" "${flags[@]}" -c "$prelude$code" "$here" "$@"
}

case $name in
npx | npm)
	export npm_config_script_shell=$own/npx-shell SIGNALBOX_FOLDER=$here
	leave
	;;
python* | pypy*) run_python "$@" ;;
node)
	# These look for a package from the working folder.
	for word; do
		case $word in
		-[erp] | --eval* | --print* | --require* | --import* | --*loader*) leave ;;
		-*) ;;
		*) break ;;
		esac
	done
	;;
uvx)
	# It ignores the project, but the Python that it starts may not.
	for word; do
		[[ $word == -[mc] ]] && leave
	done
	;;
bun | bunx)
	# bunx runs what it finds in the temporary folder.
	export TMPDIR=$own
	leave
	;;
*) leave ;;
esac
exec "$program" "$@"
