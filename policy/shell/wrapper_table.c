#include "policy/shell/wrapper_table.h"

#include "lib/arena.h"
#include "policy/shell/names.h"

/* clang-format off */
#define SHELL_FLAGS "-c -e -u -x -v -l --login --norc --noprofile"

static const struct wrapper wrappers[] = {
	{ "env", TRANSPARENT | ASSIGNS, "- -i --ignore-environment", "-u --unset", "-C --chdir" },
	{ "time", TRANSPARENT, "-p -v --portability --verbose", "-f --format", "-o --output" },
	{ "nice", TRANSPARENT, "-0 -1 -2 -3 -4 -5 -6 -7 -8 -9", "-n --adjustment" },
	{ "ionice", TRANSPARENT, "-t --ignore", "-c -n --class --classdata" },
	{ "timeout", TRANSPARENT | SKIPS_OPERAND, "-v --verbose --foreground --preserve-status",
	  "-k -s --kill-after --signal" },
	{ "stdbuf", TRANSPARENT, NULL, "-i -o -e --input --output --error" },
	{ "command", TRANSPARENT | IN_SHELL, "-p -v -V" },
	{ "builtin", TRANSPARENT | IN_SHELL },
	{ "xargs", TRANSPARENT | ADDS_ARGUMENTS, "-0 -r -t -x --null --no-run-if-empty --verbose --exit",
	  "-d -E -I -L -n -P -s --delimiter --max-args --max-procs --max-chars", "-a --arg-file" },
	{ "bash", TRANSPARENT | IS_SHELL, SHELL_FLAGS, "-o" },
	{ "sh dash", TRANSPARENT | IS_SHELL | PLAIN_SH, SHELL_FLAGS, "-o" },
	{ "sudo", ASSIGNS, "-A -b -E -H -i -k -n -P -S -s --non-interactive --preserve-env --login",
	  "-u -g -p -C -T --user --group --prompt" },
	{ "doas", 0, "-n", "-u" },
	{ "nohup busybox", 0 },
	{ "setsid", 0, "-c -f -w --ctty --fork --wait" },
	{ "exec", 0, "-c -l", "-a" },
	{ "eval", JOINS | IN_SHELL },
	{ "watch", JOINS | PLAIN_SH, "-b -c -d -e -g -p -t -w -x --color --differences --no-title --exec",
	  "-n --interval" },
	{ "flock", SKIPS_OPERAND, "-s -x -e -n -o -u -F --shared --exclusive --nonblock --close",
	  "-w -E --timeout --wait --conflict-exit-code" },
};
/* clang-format on */

const struct wrapper *
wrapper_table_find(const char *name)
{
	for (size_t i = 0; i < COUNT_OF(wrappers); i++)
		if (name_in(wrappers[i].names, name))
			return &wrappers[i];
	return NULL;
}
