/*
 * Programs that are given a command in ways too varied to parse, such as npx, zsh -c and trap.
 * Where any program may run contained, they must not hide a command from deny and confirm rules.
 */
#ifndef POLICY_PROGRAMS_RUNNERS_H
#define POLICY_PROGRAMS_RUNNERS_H

#include "policy/context/findings.h"

#define RUNNER_MAX_STARTS 8

struct runner_guess {
	size_t starts[RUNNER_MAX_STARTS]; /* the words that may be the program, or a whole line */
	size_t count;
	bool appends_arguments;
	bool is_shell;    /* the word is certainly a line */
	bool reads_input; /* it is a shell that takes its commands from standard input */
};

struct runner_guess runners_guess(const struct findings *findings);

/* Whether files of the project decide what the program runs, as package.json does for npm. */
bool runners_obey_project(const struct findings *findings);

#endif
