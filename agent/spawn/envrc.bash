# shellcheck shell=bash disable=SC2154,SC2317
# Evaluates an .envrc as direnv would, in its folder. The home folder is closed here, so the agent
# declares the text of each file ahead of this one: __sb_direnvrc and __sb_envrc. It prints
# "__sb_watch=FILE" for each file that the outcome depends on, and then the variables.
{
	__sb_load() { eval -- "$1"; }
	export DIRENV_CONFIG=/nonexistent
	__sb_stdlib=$("$__sb_direnv" stdlib) || exit
	eval -- "$__sb_stdlib"
	watch_file() {
		local file
		for file; do
			[[ $file == /* ]] || file=$PWD/$file
			printf '__sb_watch=%s\0' "$file" >&247
		done
	}
	watch_dir() { watch_file "$1"; }
	eval -- "$__sb_direnvrc"
	trap '(($? == 0)) && /usr/bin/env -0 __sb_end= >&247' EXIT
	__sb_load "$__sb_envrc"
	exit 0
} 247>&1 >&2 </dev/null
