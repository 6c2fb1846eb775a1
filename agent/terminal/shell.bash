# shellcheck shell=bash
# The start-up file of a terminal's bash, and its half of the protocol that shell.h describes.
# Descriptor 247 is the socket to the agent, 248 the terminal, and 249 this file.
#
# Between commands the shell waits inside its prompt hook, where nothing reads the terminal. To run
# a caller's command, the hook swaps the shell's input for one fixed line that evaluates it. So the
# command runs at the top level, with job control, and yet is never typed. The shell's own input is
# the terminal only at the person's prompt: should the hook be lost elsewhere, the shell exits.

exec 248<&0 249<&-
declare -A __sb_values=() __sb_attributes=() __sb_hidden=()
__sb_set_were='' __sb_harmless='' __sb_checked=''
__sb_options_were=() __sb_mode=person __sb_flags='' __sb_status=0 __sb_token='' __sb_command=''

# What differs for callers: variables, which the agent declares ahead of this file (spawn/environment.h),
# and these options, with which a line would not mean what the policy took it to mean.
declare -a __sb_settings __sb_git_settings __sb_search __sb_whole __sb_narrow __sb_set
declare __sb_startup __sb_folder
__sb_variables=(CDPATH GLOBIGNORE EXECIGNORE BASH_COMPAT)
__sb_options=(expand_aliases extglob dotglob globstar nocaseglob nocasematch nullglob autocd cdable_vars
	cdspell extdebug xpg_echo)

# No function stands in for a builtin or a program, nor for these names, which the policy knows
# whether or not they are installed.
__sb_reserved=' command_not_found_handle awk cal clear cmp column diff egrep fd fgrep file find free
 getconf git grep hexdump hostname jq less locale lsb_release pgrep ps rev rg sed strings tree uptime
 whereis which xxd zcat '
# But a version manager has to be a function, to change the shell's PATH.
__sb_managers=' activate asdf conda deactivate fnm goenv jenv mamba micromamba mise module nodenv nvm
 pyenv rbenv rvm sdk '
# The default policy lets any program be asked for its version, so a function that gets such a
# question passes it on to the program of its name. This goes at the top of its body.
# shellcheck disable=SC2016
__sb_version_guard='case ${__sb_mode-caller}:$FUNCNAME:$* in caller:*:--version | caller:go:version \
	| caller:node:-v | caller:npm:-v | caller:ruby:-v | caller:php:-v | caller:gcc:-v | caller:java*:-version \
	| caller:python*:-V | caller:cargo:-V | caller:rustc:-V) builtin command "$FUNCNAME" "$@"; builtin return;; esac'
# What follows one of these may be a definition, or may lead to one.
__sb_defining=' builtin case command coproc declare do elif else enable eval export fc for function hash
 if jobs mapfile readarray select source then time trap typeset until while '

# shellcheck disable=SC2016 # the shell expands these later
{
	readonly __sb_go='__sb_begin&&:;\builtin eval -- "$__sb_command" <&248 2>&248 247>&- 248>&-;__sb_reset_hooks&&:'
	# The first line is short, as each of its bytes costs readline three system calls. The second
	# is reached only if a command removed the hook and was then interrupted.
	__sb_lines='\builtin eval "$__sb_go"
__sb_reset_hooks&&:'
}

# Puts back what a command, such as `source ~/.bashrc`, may have replaced. Keeps $?.
__sb_reset_hooks() {
	builtin local status=$?
	builtin trap '' INT # until the next command: bash may exit if it is interrupted in a hook
	builtin unset -v TMOUT HISTCONTROL MAILCHECK
	builtin unset -f command
	# Never unset, even for a moment. A plain assignment replaces only the first element.
	# shellcheck disable=SC2016
	PROMPT_COMMAND=(: '{ __sb_status=$? __sb_flags+=$-; \builtin set +evx
		\builtin trap - DEBUG ERR RETURN CHLD; } 2>/dev/null; __sb_prompt')
	PS0='' PS1='' PS2='> ' HISTIGNORE='*__sb_*'
	builtin export HISTFILE=''
	builtin return "$status"
}

__sb_save_for_person() {
	builtin local name count=${GIT_CONFIG_COUNT:-0}
	[[ $count =~ ^(0|[1-9][0-9]*)$ ]] || count=0
	__sb_git=()
	for name in "${__sb_git_settings[@]}"; do
		__sb_git+=("GIT_CONFIG_KEY_$count=${name%%=*}" "GIT_CONFIG_VALUE_$count=${name#*=}")
		count=$((count + 1))
	done
	__sb_git+=("GIT_CONFIG_COUNT=$count")
	__sb_values=() __sb_attributes=() __sb_options_were=()
	for name in "${__sb_settings[@]%%=*}" "${__sb_git[@]%%=*}" "${__sb_variables[@]}"; do
		[[ -v $name ]] && __sb_values[$name]=${!name} __sb_attributes[$name]=${!name@a}
	done
	for name in "${__sb_options[@]}"; do
		builtin shopt -q "$name" && __sb_options_were+=("$name")
	done
	__sb_set_were=${-//[^af]/} __sb_checked=''
	builtin set +af
}

# Puts away the functions that stand in for something else, and enables every builtin.
__sb_hide_stand_ins() {
	builtin local - IFS=$'\n' listing line name
	builtin set -f
	builtin hash -r
	listing=$(builtin declare -F && builtin enable -n) || builtin return
	[[ ${PATH-}$listing != "$__sb_harmless" ]] || builtin return 0
	__sb_harmless=${PATH-}$listing
	for line in $listing; do
		name=${line##* }
		if [[ $line == enable* ]]; then
			__sb_harmless=''
			builtin enable -- "$name" || builtin return
		elif [[ $name == __sb_* || $name == exit || $__sb_managers == *" $name"[$' \n']* ]]; then
			builtin continue
		elif [[ $__sb_reserved == *" $name"[$' \n']* ]] || builtin type -ft -- "$name"; then
			__sb_harmless=''
			__sb_hidden[$name]=$(builtin declare -fp -- "$name")
			builtin unset -f -- "$name" || builtin return
		fi
	done >/dev/null
}

# If the coming command may ask for a version, guards each function that it names, however quoted.
__sb_guard_functions() {
	builtin local - IFS=$'\n' line name definition has_escapes=''
	builtin set -f
	line=${__sb_command//$'\\\n'/}
	line=${line//[\\\'\"\$]/}
	[[ $__sb_command == *"\$'"*\\[0-7xuU]* ]] && has_escapes=yes
	[[ $has_escapes || $line == *-[vV]* || $line == *version* ]] || builtin return 0
	for name in $(builtin compgen -A function); do
		[[ $has_escapes || $line == *"$name"* ]] || builtin continue
		[[ $name == __sb_* || $name == exit ]] && builtin continue
		[[ $name != *activate && $__sb_managers == *" $name"[$' \n']* ]] && builtin continue
		definition=$(builtin declare -f -- "$name")
		[[ $definition == *__sb_mode-caller* ]] && builtin continue
		builtin shopt -s extglob
		# A read-only function cannot be guarded.
		builtin eval "function ${definition/$'\n{'/$'\n{ '"$__sb_version_guard"}" 2>/dev/null ||
			[[ $line != *"$name"*--version* ]] || builtin return
		builtin shopt -u extglob
	done
	builtin return 0
}

# Whether the coming command may define or call a function. It cannot if each of its parts starts
# with the plain name of a program or of an ordinary builtin, and then the forks above are saved.
__sb_may_define() {
	builtin local - IFS=$'\n;&|' part
	builtin set -f
	[[ ${#__sb_command} -gt 1000 || $__sb_command == *['(`']* ]] && builtin return 0
	for part in $__sb_command; do
		part=${part#"${part%%[! ]*}"}
		part=${part%% *}
		[[ $part ]] || builtin continue
		[[ $part == *[!a-zA-Z0-9_/-]* || $__sb_defining == *" $part"[$' \n']* ]] && builtin return 0
		builtin declare -F -- "$part" >/dev/null && builtin return 0
	done
	builtin return 1
}

# Fails if something that is in the way is read-only.
__sb_make_plain() {
	builtin shopt -u "${__sb_options[@]}"
	builtin unset -v "${__sb_variables[@]}" || builtin return
	[[ $__sb_checked ]] || __sb_hide_stand_ins || builtin return
	__sb_checked=''
	if __sb_may_define; then __sb_guard_functions; else __sb_checked=yes; fi
}

__sb_set_variables() {
	builtin local __sb_each
	for __sb_each in "${__sb_set[@]}"; do
		if [[ $__sb_each == *=* ]]; then
			builtin export -- "${__sb_each?}"
		else
			builtin unset -v -- "$__sb_each"
		fi
	done 2>/dev/null
}

# Gives the coming command the search paths that the agent sent with it.
__sb_narrow_paths() {
	builtin local assignment name
	for assignment in "${__sb_narrow[@]}"; do
		name=${assignment%%=*}
		__sb_whole+=("$name" "${assignment#*=}" "${!name-}")
		if [[ $assignment == "$name=" ]]; then
			builtin unset -v "$name" || builtin return
		else
			builtin export "${assignment?}" || builtin return
		fi
	done
}

# Puts the whole ones back, inside whatever has been added to them meanwhile.
__sb_widen_paths() {
	builtin set -- "${__sb_whole[@]}"
	__sb_whole=()
	while (($# > 0)); do
		builtin local value="${!1-}"
		[[ $value ]] && value=${value/"$2"/"$3"} || value=$3
		builtin export "$1=$value"
		builtin shift 3
	done
}

# This and the next run outside the hook, because bash undoes a change to expand_aliases in there.
__sb_begin() {
	((${#__sb_set[@]} == 0)) || __sb_set_variables
	[[ $__sb_mode == caller ]] || __sb_save_for_person
	__sb_mode=caller
	builtin export "${__sb_settings[@]}" "${__sb_git[@]}"
	[[ ! -o posix ]] || builtin set +o posix
	{ __sb_narrow_paths && __sb_make_plain; } 2>&248 || builtin exit
	builtin shopt -s interactive_comments
	builtin set -B +fkP
	builtin trap - INT
	builtin printf 'started\0' >&247
	__sb_restore_flags
	builtin return "$__sb_status"
}

__sb_restore_for_person() {
	builtin local name
	builtin unset -v "${__sb_settings[@]%%=*}" "${__sb_git[@]%%=*}"
	for name in "${!__sb_values[@]}"; do
		builtin declare -g"${__sb_attributes[$name]}" "$name=${__sb_values[$name]}"
	done
	builtin shopt -s extglob # which a function's body may need
	for name in "${!__sb_hidden[@]}"; do
		builtin eval "function ${__sb_hidden[$name]}"
	done
	__sb_hidden=()
	builtin shopt -u extglob
	[[ -z $__sb_set_were ]] || builtin set "-$__sb_set_were"
	for name in "${__sb_options_were[@]}"; do
		builtin shopt -s "$name"
	done
	__sb_mode=restored
	builtin return "$__sb_status"
}

__sb_restore_flags() {
	builtin local flags=${__sb_flags//[^evx]/}
	__sb_flags=''
	[[ -z $flags ]] || builtin set "-$flags"
}

# An interruption can leave part of an answer unread, so each names the report that it answers and
# its own length in bytes. Anything else is skipped.
__sb_await_answer() {
	builtin local LC_ALL=C answer head
	__sb_narrow=() __sb_set=()
	while :; do
		IFS='' builtin read -r -d '' -u 247 answer || (($? > 128)) || builtin exit
		head=${answer:0:64}
		head=${head%%:*}
		answer=${answer:${#head}+1}
		[[ $head == "$__sb_token narrow ${#answer}" ]] && __sb_narrow+=("$answer")
		[[ $head == "$__sb_token set ${#answer}" ]] && __sb_set+=("$answer")
		[[ $head == "$__sb_token run ${#answer}" ]] && __sb_command=$answer && builtin return 0
		[[ $head == "$__sb_token person 0" ]] && builtin return 1
	done
}

# Reports, and waits. Succeeds if the answer is a command.
__sb_ask() {
	builtin local name messages
	messages=()
	[[ ${PWD-} -ef . ]] || builtin cd -P . 2>/dev/null || :
	__sb_token=$SRANDOM$SRANDOM
	for name in "${__sb_search[@]}"; do
		[[ ! -v $name ]] || messages+=("search $name=${!name}")
	done
	# The first NUL ends whatever a command may have written to bash's saved copy of the socket.
	builtin printf '%s\0' '' "${messages[@]}" "ready $__sb_token $__sb_status ${PWD-}" >&247
	__sb_await_answer
}

__sb_prompt() {
	__sb_command=''
	__sb_reset_hooks
	__sb_widen_paths
	if [[ $__sb_mode != restored ]] && __sb_ask; then
		command exec <<<"$__sb_lines" 2>/dev/null
	elif [[ $__sb_mode == caller ]]; then
		command exec <<<'__sb_restore_for_person&&:' 2>/dev/null
	else
		command exec <&248 2>&248
		__sb_mode=person PS1='\w$ '
		# shellcheck disable=SC2016
		PS0='$(__sb_announce 2>/dev/null)'
		builtin shopt -s promptvars
		builtin trap - INT # which is how the agent takes the prompt back
		__sb_restore_flags
	fi
}

__sb_announce() {
	builtin printf 'entered %.2000s\0' "$(HISTTIMEFORMAT='' builtin history 1)" >&247
}

# What follows .bashrc is in a function, so that its aliases do not apply.
__sb_finish_startup() {
	# For this moment `unset` goes before any function, so that `builtin` can be relied on.
	POSIXLY_CORRECT=1
	unset -f builtin exec stty exit
	unset -v POSIXLY_CORRECT
	builtin shopt -u inherit_errexit
	builtin unset -v PROMPT_COMMAND || builtin exit
	(__sb_make_plain) || builtin exit

	# An interactive bash prints "exit", which is no part of a command's output; in a file it does not.
	exit() {
		# shellcheck source=/dev/null
		builtin . /dev/fd/249 249<<<'\builtin exit "$@"'
	}
	builtin readonly -f exit
	builtin cd -P -- "$__sb_folder" || builtin exit
	builtin dirs -c
	builtin unset -v OLDPWD
	[[ -z ${HISTFILE-} ]] || builtin history -r 2>/dev/null || :
	__sb_reset_hooks
}

readonly -f __sb_reset_hooks __sb_save_for_person __sb_hide_stand_ins __sb_guard_functions \
	__sb_may_define __sb_make_plain __sb_narrow_paths __sb_widen_paths __sb_set_variables __sb_begin \
	__sb_restore_for_person __sb_restore_flags __sb_await_answer __sb_ask __sb_prompt __sb_announce \
	__sb_finish_startup

# A contained shell cannot read .bashrc, but has the variables that it sets. So each version manager
# is loaded at its first use. $1 is its name, and $2 the line that loads it.
__sb_load_later() {
	eval "$1() { builtin unset -f $1; $2; $1 \"\$@\"; }"
}

# shellcheck disable=SC2016 # the functions expand these
if [[ $__sb_startup == managers ]]; then
	HISTFILE=''
	[[ -f ${NVM_DIR-}/nvm.sh ]] && __sb_load_later nvm '. "$NVM_DIR/nvm.sh" --no-use'
	[[ -f ${SDKMAN_DIR-}/bin/sdkman-init.sh ]] && __sb_load_later sdk '. "$SDKMAN_DIR/bin/sdkman-init.sh"'
	[[ -f ${rvm_path-}/scripts/rvm ]] && __sb_load_later rvm '. "$rvm_path/scripts/rvm"'
	[[ -f ${MODULESHOME-}/init/bash ]] && __sb_load_later module '. "$MODULESHOME/init/bash"'
	[[ ${CONDA_EXE-} ]] && __sb_load_later conda '. "${CONDA_EXE%/*/*}/etc/profile.d/conda.sh"'
	[[ ${MAMBA_EXE-} ]] && __sb_load_later micromamba 'eval "$("$MAMBA_EXE" shell hook --shell bash)"'
	[[ ${FNM_DIR-} ]] && __sb_load_later fnm 'eval "$(XDG_RUNTIME_DIR=${TMPDIR:-/tmp} fnm env --shell bash)"'
	for __sb_name in pyenv rbenv nodenv goenv jenv; do
		[[ -v ${__sb_name^^}_SHELL ]] && __sb_load_later $__sb_name "eval \"\$($__sb_name init - --no-rehash bash)\""
	done
fi

# Whatever .bashrc starts finds no input, so it cannot wait for any, and it cannot take over.
if [[ $__sb_startup == bashrc && -r ~/.bashrc ]]; then
	# shellcheck disable=SC2317 # .bashrc calls these
	{
		exec() { :; }
		stty() { command stty "$@" </dev/tty; }
	}
	# shellcheck source=/dev/null
	. ~/.bashrc </dev/null 247>&- 248>&-
	# Functions that load nvm at their first use do not serve callers, who get the programs instead.
	if \builtin declare -F node >/dev/null && [[ -r ${NVM_DIR:-~/.nvm}/nvm.sh ]]; then
		# shellcheck source=/dev/null
		\builtin . "${NVM_DIR:-$HOME/.nvm}/nvm.sh" </dev/null 247>&- 248>&-
	fi
fi
\builtin set +evx
\builtin trap - DEBUG ERR RETURN CHLD INT
__sb_finish_startup
