# shellcheck shell=bash disable=SC1090,SC1091,SC2317
# Run by an interactive bash, zsh or sh that has read no start-up file: reads those of a login, and
# writes the variables to descriptor 247. $1 holds the entries of PATH that precede the system's.
# It is one block, so that it is parsed before any alias is defined.
{
	__sb_lead=$1
	shift
	__sb_report() { /usr/bin/env -0 __sb_end= >>/dev/fd/247; }
	# Should a file exit, or run out of time, what it has set by then counts.
	trap __sb_report EXIT
	trap __sb_report HUP
	unset HISTFILE

	# Nothing takes over, as `exec tmux` would.
	if [ -n "${BASH_VERSION-}${ZSH_VERSION-}" ] && [ -z "${POSIXLY_CORRECT-}" ]; then
		eval 'exec() { :; }'
	else
		alias exec=:
	fi

	if [ -n "${ZSH_VERSION-}" ]; then
		[ -d /etc/zsh ] && __sb_etc=/etc/zsh || __sb_etc=/etc
		for __sb_file in zshenv zprofile zshrc zlogin; do
			[ $__sb_file != zshenv ] && [ -r "$__sb_etc/$__sb_file" ] && . "$__sb_etc/$__sb_file"
			[ -r "${ZDOTDIR:-$HOME}/.$__sb_file" ] && . "${ZDOTDIR:-$HOME}/.$__sb_file"
		done
	else
		[ -r /etc/profile ] && . /etc/profile
		# Debian's starts PATH afresh. A version manager is to find the version that was chosen.
		case $PATH: in "$__sb_lead":*) ;; *) PATH=${__sb_lead:+$__sb_lead:}$PATH ;; esac
		if [ -n "${BASH_VERSION-}" ] && [ -z "${POSIXLY_CORRECT-}" ]; then
			# Some profiles read .bashrc, and the others leave it to the terminal's own shell.
			set -T
			trap '[[ ! ${BASH_SOURCE[0]-} -ef ~/.bashrc ]] || { __sb_read_bashrc=1; set +T; trap - DEBUG; }' DEBUG
			for __sb_file in .bash_profile .bash_login .profile; do
				[ -r ~/"$__sb_file" ] && break
			done
			[ -r ~/"$__sb_file" ] && . ~/"$__sb_file"
			[ -z "${__sb_read_bashrc-}" ] && [ -r ~/.bashrc ] && . ~/.bashrc
		else
			[ -r ~/.profile ] && . ~/.profile
			[ -r "${ENV-}" ] && . "$ENV"
		fi
	fi

	# A function that loads nvm at its first use serves no command.
	if [ -r "${NVM_DIR:-$HOME/.nvm}/nvm.sh" ] && [ "$(command -v node)" = node ]; then
		. "${NVM_DIR:-$HOME/.nvm}/nvm.sh"
	fi
	trap - EXIT
	__sb_report
}
