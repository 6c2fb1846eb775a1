#!/bin/sh
# Usage: embed.sh SYMBOL FILE. Prints C that defines SYMBOL as FILE's bytes and a closing NUL.
set -eu
printf 'const char %s[] = {\n' "$1"
od -An -v -tx1 "$2" | sed "s/ \([0-9a-f][0-9a-f]\)/'\\\\x\1',/g"
printf '0 };\n'
