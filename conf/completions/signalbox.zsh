#compdef signalbox
# Completion for zsh. The program itself knows the candidates.

local -a answer candidates
local line
answer=("${(@f)$(${~${(Q)words[1]}} --complete "${(@Q)words[2,CURRENT-1]}" "${(Q)PREFIX}" 2>/dev/null)}")

case $answer[1] in
files) compset -P '--*='; _files ;;
folders) compset -P '--*='; _files -/ ;;
words)
	for line in $answer[2,-1]; do
		line=${${${line%%$'\t'*}//\\/\\\\}//:/\\:}:${line#*$'\t'}
		candidates+=("${line%:}")
	done
	_describe signalbox candidates
	;;
esac
