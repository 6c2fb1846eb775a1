# shellcheck shell=bash
# Completion for bash. The program itself knows the candidates.

_signalbox() {
	local line=${COMP_LINE:0:COMP_POINT} words answer candidate
	# COMP_WORDS is also split at = and :, which would take flags and URLs apart.
	# shellcheck disable=SC2162 # a backslash quotes here, as on the command line
	read -a words <<<"$line"
	[[ $line == *[^\\]' ' ]] && words+=('')
	mapfile -t answer < <("${1/#\~\//$HOME/}" --complete "${words[@]:1}" 2>/dev/null)

	COMPREPLY=()
	case ${answer[0]-} in
	files) compopt -o default ;;
	folders) compopt -o dirnames ;;
	esac
	for candidate in "${answer[@]:1}"; do
		printf -v candidate %q "${candidate%%$'\t'*}"
		# readline replaces only what follows the last = or :.
		[[ ${words[-1]} == *[=:]* ]] && candidate=${candidate#"${words[-1]%"$2"}"}
		COMPREPLY+=("$candidate")
	done
}

complete -F _signalbox signalbox
