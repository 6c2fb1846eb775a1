#!/usr/bin/env bash
# Usage: lint.sh [FILE…]. Runs every linter, or the C linters on the given files. Needs build/.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/../.."

# The analyzer's own depth, ANALYZER_NODES=225000, takes three times as long.
lint_c() {
	local flags
	read -ra flags <<<"$(sed -n 's/^DEPS_CFLAGS = //p' build/Makefile)"
	echo "== clang-format"
	clang-format --dry-run --Werror "$@"
	echo "== clang-tidy"
	printf '%s\n' "$@" | { grep '\.c$' || true; } |
		xargs -r -P "$(getconf _NPROCESSORS_ONLN)" -I{} \
			clang-tidy --quiet {} -- -std=c11 -D_GNU_SOURCE -I. -Ibuild "${flags[@]}" \
			-Xclang -analyzer-config -Xclang max-nodes="${ANALYZER_NODES:-20000}" 2>&1 |
		{ grep -v 'warnings\? generated\.$' || true; }
}

if (($# > 0)); then
	lint_c "$@"
	exit
fi

echo "== include direction"
tests/scripts/check-includes.sh
echo "== global names"
# The linker silently takes the first of two definitions if one lies in an archive.
clashes=$(nm --defined-only --extern-only build/*.a build/cli/*.o build/cli/*/*.o build/cli/*/*/*.o | awk 'NF == 3 { print $3 }' | sort | uniq -d)
[[ -z $clashes ]] || { echo "defined twice: $clashes" >&2 && exit 1; }
echo "== shellcheck"
mapfile -t scripts < <(find agent scripts tests -name node_modules -prune -o \( -name '*.sh' -o -name '*.bash' \) -print)
shellcheck -x bootstrap .ci/run "${scripts[@]}"
echo "== tsc"
tests/node_modules/.bin/tsc --strict -p web
tests/node_modules/.bin/tsc --strict -p agent/vscode
tests/node_modules/.bin/tsc --strict -p agent/vscode/webview
echo "== eslint"
tests/node_modules/.bin/eslint --config tests/eslint.config.js --max-warnings 0 .
mapfile -t sources < <(find agent cli hub lib policy protocol tests -name node_modules -prune -o -name '*.[ch]' -print | sort)
lint_c "${sources[@]}"
