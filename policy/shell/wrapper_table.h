/* The programs that run another command, such as env, xargs, sudo and sh -c, with their options. */
#ifndef POLICY_SHELL_WRAPPER_TABLE_H
#define POLICY_SHELL_WRAPPER_TABLE_H

#define OTHER_SHELLS "zsh ksh mksh fish csh tcsh ash rbash"
#define SHELLS "bash sh dash " OTHER_SHELLS

enum wrapper_trait {
	TRANSPARENT = 1 << 0,
	IN_SHELL = 1 << 1,
	ASSIGNS = 1 << 2,       /* NAME=value may come before the command */
	SKIPS_OPERAND = 1 << 3, /* as does timeout's duration */
	JOINS = 1 << 4,         /* its operands are a line */
	IS_SHELL = 1 << 5,
	PLAIN_SH = 1 << 6,
	ADDS_ARGUMENTS = 1 << 7, /* it adds arguments from its input */
};

struct wrapper {
	const char *names;
	unsigned traits;
	const char *flags, *valued;
	const char *with_path; /* options that take a file, or env's folder */
};

/* NULL if the program is none. */
const struct wrapper *wrapper_table_find(const char *name);

#endif
