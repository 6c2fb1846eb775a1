#!/usr/bin/env bash
# Usage: check-includes.sh [ROOT]. Includes run one way, policy/ stays pure, only files named for
# Linux use its own interfaces, and no folder grows into a heap.
set -euo pipefail
cd "${1:-$(dirname "${BASH_SOURCE[0]}")/../..}"

MAX_FILES=22

# What each top folder may include of the others: all of one, or only the folder that is named.
declare -A others=(
	[cli]='hub agent policy protocol lib'
	[hub]='policy protocol lib'
	[agent]='policy/shell protocol lib'
	[policy]='protocol lib'
	[protocol]='lib'
	[lib]=''
)

# The folders in each, from the top down, with "." for its own files. A folder may include those
# after the next ">", but not those beside it.
declare -A order=(
	[cli]='. > chat cmd doctor mcp > hook > hook/clients up suggest > setup > setup/rules
		> setup/hooks > setup/edit > exec policy > client > args ui'
	[hub]='. > api > proxy > mcp hooks > http gate > grants > exec > workspace > auth audit > core'
	[agent]='main > chat editor > chat/slash > chat/turn > chat/calls > chat/prompt > chat/state
		> chat/defs > tools/skills tools/memory tools/web > tools/files
		> undo > models tools servers terminal > exec > link spawn terminal/vt > mask > .
		> contain/linux > contain/linux/sockets contain/linux/writes > contain/linux/reads
		> contain/linux/trap > contain > contain/guards contain/network > contain/reach
		> sandbox/linux > sandbox'
	[policy]='. > eval > grants > programs > programs/services > programs/languages context > rules shell'
	[protocol]='search > . mcp > clients > git secrets tools'
	[lib]='http db > os > format > .'
)

declare -A level
for top in "${!order[@]}"; do
	depth=0
	for folder in ${order[$top]}; do
		case $folder in
		'>') depth=$((depth + 1)) ;;
		.) level[$top]=$depth ;;
		*) level[$top/$folder]=$depth ;;
		esac
	done
done

status=0
complain() {
	echo "$*" >&2
	status=1
}

search() {
	grep -rnE --include='*.[ch]' --exclude-dir=node_modules "$@" || (($? == 1))
}

may_include() {
	local from=$1 to=$2 top=${1%%/*}
	if [[ ${to%%/*} != "$top" ]]; then
		[[ " ${others[$top]} " == *" ${to%%/*} "* || " ${others[$top]} " == *" $to "* ]]
	else
		[[ $to == "$from" ]] || ((${level[$to]:--1} > ${level[$from]:-99}))
	fi
}

# An include is spelt in quotes and from the root, so any other spelling is refused.
spelling='^#include "(([a-z]+(/[a-z]+)*)/[a-z0-9_]+|config)\.h"$'
while IFS=: read -r file line text; do
	if [[ ! $text =~ $spelling ]]; then
		complain "$file:$line: spell it as #include \"FOLDER/NAME.h\", from the root"
	elif [[ ${BASH_REMATCH[1]} != config ]] && ! may_include "${file%/*}" "${BASH_REMATCH[2]}"; then
		complain "$file:$line: ${file%/*}/ may not include ${BASH_REMATCH[2]}/; see the order in $0"
	fi
done < <(search '^\s*#\s*include\s*("|<(agent|cli|hub|lib|policy|protocol)/)' "${!order[@]}")

while read -r count folder; do
	[[ -n ${level[$folder]:-} ]] || complain "$folder/ has no place in the order in $0"
	((count <= MAX_FILES)) || complain "$folder/ holds $count C files; split it"
done < <(find "${!order[@]}" -name node_modules -prune -o -name '*.c' -printf '%h\n' | sort | uniq -c)

while read -r found; do
	complain "$found: policy/ may use no files, sockets, processes or database"
done < <(search '#\s*include\s*["<](event2/|curl/|sqlite3|unistd|sys/socket|lib/(db|http|os)/)' policy)

while read -r found; do
	complain "$found: this belongs in a *_linux.c file, or a linux/ folder"
done < <(search --exclude='*_linux.[ch]' --exclude-dir=linux \
	'#\s*include\s*<(linux/|sys/(epoll|eventfd|inotify|mount|pidfd|prctl|signalfd|syscall)\.h)' "${!order[@]}")

exit "$status"
