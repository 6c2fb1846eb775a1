/*
 * Programs that are given a command in ways too varied to parse, such as npx, zsh -c and trap.
 * Where any program may run contained, they must not hide a command from deny and confirm rules.
 */
#ifndef POLICY_SHELL_RUNNER_GUESS_H
#define POLICY_SHELL_RUNNER_GUESS_H

#include "policy/shell/ast.h"

#define RUNNER_MAX_STARTS 8

struct runner_guess {
	size_t starts[RUNNER_MAX_STARTS]; /* the words that may be the program, or a whole line */
	size_t count;
	bool appends_arguments;
	bool is_shell;    /* the word is certainly a line */
	bool reads_input; /* it is a shell that takes its commands from standard input */
};

struct runner_guess runner_guess_of(struct word *const *words, size_t count);

#endif
