/* Programs that run another command, such as env, xargs, sudo and sh -c. */
#ifndef POLICY_PROGRAMS_WRAPPERS_H
#define POLICY_PROGRAMS_WRAPPERS_H

#include "policy/context/findings.h"

struct wrapped_command {
	size_t assignments; /* the NAME=value words run from here to `inner` */
	size_t inner;       /* where the command starts; it may be empty for xargs */
	size_t line_words;  /* if not 0, that many words are joined and read as a line */
	bool transparent;   /* the wrapper itself needs no rule */
	bool in_shell;      /* the command can change the shell's folder and variables */
	bool plain_sh;
	bool drops_environment;
	bool changes_dir;
	bool appends_arguments;
	struct workdir dir;      /* where the command starts, if `changes_dir` */
	const char *placeholder; /* words that hold it are unknown */
};

/* False if it runs no other command that can be found. If it may hide one, the findings ask. */
bool wrappers_unwrap(struct eval *eval, struct findings *findings, struct wrapped_command *out);

/*
 * Where any program may run contained, `sh -c 'wc {}'` among words[from] up to words[to] is judged
 * with an unknown variable in place of the placeholder, and not as an unknown line.
 */
void wrappers_name_placeholder(
    struct eval *eval, struct findings *findings, size_t from, size_t to, const char *placeholder);

#endif
