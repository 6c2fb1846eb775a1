# shellcheck shell=bash
# The start-up file of a terminal's bash, and its half of the protocol that shell.h describes.
# Descriptor 247 is the socket to the agent, 248 the terminal, and 249 this file.
#
# Between commands the shell waits inside its prompt hook, where nothing reads the terminal. To run
# a caller's command, the hook swaps the shell's input for one fixed line that evaluates it. So the
# command runs at the top level, with job control, and yet is never typed. The shell's own input is
# the terminal only at the person's prompt: should the hook be lost elsewhere, the shell exits.

exec 248<&0 249<&-
declare -A __sb_values=() __sb_attributes=()
__sb_options_were=() __sb_mode=person __sb_flags='' __sb_status=0 __sb_token='' __sb_command=''

# What differs for callers: variables, which the agent declares ahead of this file (spawn/environment.h),
# and these options, with which a line would not mean what the policy took it to mean.
declare -a __sb_settings __sb_git_settings
__sb_options=(expand_aliases extglob dotglob globstar nocaseglob nullglob autocd cdable_vars cdspell)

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
	# Never unset, even for a moment. A plain assignment replaces only the first element.
	# shellcheck disable=SC2016
	PROMPT_COMMAND=(: '{ __sb_status=$? __sb_flags+=$-; \builtin set +evx; } 2>/dev/null; __sb_prompt')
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
	for name in "${__sb_settings[@]%%=*}" "${__sb_git[@]%%=*}" CDPATH GLOBIGNORE; do
		[[ -v $name ]] && __sb_values[$name]=${!name} __sb_attributes[$name]=${!name@a}
	done
	for name in "${__sb_options[@]}"; do
		builtin shopt -q "$name" && __sb_options_were+=("$name")
	done
}

# This and the next run outside the hook, because bash undoes a change to expand_aliases in there.
__sb_begin() {
	[[ $__sb_mode == caller ]] || __sb_save_for_person
	__sb_mode=caller
	builtin export "${__sb_settings[@]}" "${__sb_git[@]}"
	builtin unset -v CDPATH GLOBIGNORE
	builtin shopt -u "${__sb_options[@]}"
	builtin shopt -s interactive_comments
	builtin set -B +kP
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
	while :; do
		IFS='' builtin read -r -d '' -u 247 answer || (($? > 128)) || builtin exit
		head=${answer:0:64}
		head=${head%%:*}
		answer=${answer:${#head}+1}
		[[ $head == "$__sb_token run ${#answer}" ]] && __sb_command=$answer && builtin return 0
		[[ $head == "$__sb_token person 0" ]] && builtin return 1
	done
}

# Reports, and waits. Succeeds if the answer is a command.
__sb_ask() {
	[[ ${PWD-} -ef . ]] || builtin cd -P . 2>/dev/null || :
	__sb_token=$SRANDOM$SRANDOM
	# The first NUL ends whatever a command may have written to bash's saved copy of the socket.
	builtin printf '\0ready %s %s %s\0' "$__sb_token" "$__sb_status" "${PWD-}" >&247
	__sb_await_answer
}

__sb_prompt() {
	__sb_command=''
	__sb_reset_hooks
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

readonly -f __sb_reset_hooks __sb_save_for_person __sb_begin __sb_restore_for_person __sb_restore_flags \
	__sb_await_answer __sb_ask __sb_prompt __sb_announce

# An interactive bash prints "exit", which is no part of a command's output; in a file it does not.
exit() {
	# shellcheck source=/dev/null
	builtin . /dev/fd/249 249<<<'\builtin exit "$@"'
}

# Whatever .bashrc starts finds no input, so it cannot wait for any, and it cannot take over.
if [[ -z ${__sb_skip_bashrc-} && -r ~/.bashrc ]]; then
	# shellcheck disable=SC2317 # .bashrc calls these
	{
		exec() { :; }
		stty() { command stty "$@" </dev/tty; }
	}
	# shellcheck source=/dev/null
	. ~/.bashrc </dev/null 247>&- 248>&-
	\builtin unset -f exec stty
fi
\builtin set +evx
\builtin trap - DEBUG ERR RETURN INT
\builtin unset -v __sb_skip_bashrc PROMPT_COMMAND || \builtin exit
[[ -z ${HISTFILE-} ]] || \builtin history -r 2>/dev/null || :
__sb_reset_hooks
