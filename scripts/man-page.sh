#!/bin/sh
# Usage: man-page.sh PROGRAM TEMPLATE. Prints the template with the program's own help in it.
set -eu
program=$1

# Reads --help, and prints its flags as roff; with "command", also its usage and summary, and not
# the flags that every command takes.
help_to_roff() {
	sed -e 's/\\/\\e/g' -e 's/…/.../g' -e 's/-/\\-/g' | COMMON=${2:-} awk -v part="$1" '
		/^  \\-\\-/ {
			split(substr($0, 3), columns, /  +/)
			flag = $1
			gsub(/\\/, "", flag)
			if ((index(ENVIRON["COMMON"], " " flag " ") > 0) == (part == "command"))
				next
			value = substr(columns[1], length($1) + 1)
			printf ".TP\n\\fB%s\\fI%s\\fR\n\\&%s\n", $1, value, columns[2]
			next
		}
		part != "command" { next }
		/^(usage:|      ) signalbox / {
			if (NR == 1)
				print ".SS " $3 "\n.nf"
			print "\\fB" substr($0, 8) "\\fR"
			next
		}
		/^$/ { if (!summary++) print ".fi\n.PP"; next }
		{ print "\\&" $0 }'
}

common=" $("$program" --complete -- | sed 1d | cut -f1 | tr '\n' ' ')"
version=$("$program" --version)

while IFS= read -r line; do
	case $line in
	@COMMANDS@)
		for command in $("$program" --complete '' | sed 1d | cut -f1); do
			"$program" "$command" --help | help_to_roff command "$common"
		done
		;;
	@FLAGS@) "$program" status --help | help_to_roff flags "$common" ;;
	*@VERSION@*) printf '%s%s%s\n' "${line%@VERSION@*}" "$version" "${line#*@VERSION@}" ;;
	*) printf '%s\n' "$line" ;;
	esac
done <"$2"
