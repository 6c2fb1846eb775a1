#!/usr/bin/env bash
# Usage: bench.sh [NAME…] [FILE.jsonl]. Runs tests/bench/NAME.js, or all of them; one that fails does
# not stop the rest. With a file of shell lines it counts how many ask, and runs none of them.
# The programs that they compare with are unpacked into a cache folder, and nothing of theirs
# runs while they are: no service starts, and no install script reports home.
set -euo pipefail
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
export SIGNALBOX_PEERS=${SIGNALBOX_PEERS:-${XDG_CACHE_HOME:-$HOME/.cache}/signalbox/peers}
LIMIT_S=180

# These two fill the current folder.
from_debian() {
	apt-get download -qq "$@" || return
	for package in ./*.deb; do
		dpkg-deb -x "$package" . && rm "$package" || return
	done
}

from_npm() {
	npm install --prefix . --ignore-scripts --no-audit --no-fund --loglevel=error "$@"
}

# peer FOLDER INSTALLER PACKAGE…; a peer that cannot be had fails only the benchmarks that need it.
peer() {
	local folder=$SIGNALBOX_PEERS/$1 output
	shift
	[[ $(cat "$folder/installed" 2>/dev/null) != "$*" ]] || return 0
	echo "bench: unpacking ${*:2} into $folder" >&2
	rm -rf "$folder"
	mkdir -p "$folder"
	if output=$(cd "$folder" && "$@" 2>&1); then
		echo "$*" >"$folder/installed"
	else
		printf '%s\nbench: cannot get %s\n' "$output" "${*:2}" >&2
	fi
}

need_peers() {
	case $1 in
	calls | scale) peer debian from_debian nginx wrk libluajit-5.1-2 libluajit-5.1-common ;;
	command) peer desktop-commander from_npm @wonderwhy-er/desktop-commander@0.3.5 ;;
	sandbox)
		peer sandboxes from_debian bubblewrap socat libwrap0
		peer sandbox-runtime from_npm @anthropic-ai/sandbox-runtime@0.0.78
		;;
	turn) peer opencode from_npm "opencode-linux-$(node -p process.arch)@1.19.5" ;;
	esac
}

names=()
for word in "$@"; do
	if [[ $word != *.jsonl ]]; then
		names+=("$word")
	elif [[ -r $word ]]; then
		export SIGNALBOX_LINES=$word
	else
		echo "bench: cannot read $word" >&2
		exit 2
	fi
done
[[ -z ${SIGNALBOX_LINES:-} || " ${names[*]} " == *" questions "* ]] || names+=(questions)
((${#names[@]} > 0)) || mapfile -t names < <(basename -s .js "$root"/tests/bench/*.js)
for name in "${names[@]}"; do
	if [[ ! -f $root/tests/bench/$name.js ]]; then
		echo "bench: there is no tests/bench/$name.js" >&2
		exit 2
	fi
	need_peers "$name"
done

echo "$(nproc) cores of$(grep -m1 'model name' /proc/cpuinfo | cut -d: -f2), Linux $(uname -r)," \
	"Node.js $(node --version); load average $(cut -d' ' -f1 /proc/loadavg)"
failed=()
for name in "${names[@]}"; do
	printf '\n== %s\n' "$name"
	started=$SECONDS
	# timeout signals its whole process group, which holds what the benchmark started.
	timeout -k 5 "$LIMIT_S" node "$root/tests/bench/$name.js" </dev/null || failed+=("$name")
	echo "($name took $((SECONDS - started)) s)"
done
if ((${#failed[@]} > 0)); then
	echo "bench: these did not run to their end: ${failed[*]}" >&2
	exit 1
fi
