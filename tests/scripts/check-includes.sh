#!/usr/bin/env bash
# Usage: check-includes.sh [ROOT]. Includes run one way, and policy/ stays pure.
set -euo pipefail
cd "${1:-$(dirname "${BASH_SOURCE[0]}")/../..}"

status=0

# check FOLDER ALLOWED-REGEX; an include is spelt from the root, so ".." matches nothing here.
check() {
	if grep -rnE --include='*.[ch]' --exclude-dir=node_modules '^\s*#\s*include\s*("|<(agent|cli|hub|policy|protocol)/)' "$1" |
		grep -vE "include \"(config\.h|($2)/[a-z0-9_/]+\.h)\""; then
		echo "$1/ may include only: $2" >&2
		status=1
	fi
}

check cli 'cli|hub|agent|policy|protocol|lib'
check hub 'hub|policy|protocol|lib'
check agent 'agent|protocol|lib'
check policy 'policy|protocol|lib'
check protocol 'protocol|lib'
check lib 'lib'

impure='event2/|curl/|sqlite3|unistd|sys/socket|lib/(db|file|http|process)'
if grep -rnE --include='*.[ch]' "#\s*include\s*[\"<]($impure)" policy; then
	echo "policy/ may use no files, sockets, processes or database" >&2
	status=1
fi
exit "$status"
