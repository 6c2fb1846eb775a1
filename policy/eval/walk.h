/*
 * Visiting every command of a line, reachable or not, with what is certain at that point. walk.c
 * follows the control flow, and the files named below judge what it meets.
 */
#ifndef POLICY_EVAL_WALK_H
#define POLICY_EVAL_WALK_H

#include "policy/context/findings.h"

struct walker {
	struct trial *trial;
	struct state *jumps;  /* gathers the states at break and continue; NULL outside loops */
	struct state *aborts; /* and those at which an error may drop the rest of a line */
	const struct fed_text *fed;
	size_t unknown_words; /* seen so far */
	bool streams_moved;   /* /dev/stdout may be a file by now */
};

/* What a command inherits from those around it. */
struct scope {
	const struct setting *setting;
	int depth;
	bool captured;         /* its output does not go straight to the terminal */
	bool outside_shell;    /* a wrapper runs it as a program, so it is no built-in */
	bool bare_environment; /* the settings that keep git from running hooks may be gone */
	/* It was read from text with unknown words in it, so only a rule's denial counts. */
	bool speculative;
};

/* walk.c. Each takes the state before in io->ok. */
void walk_script(struct walker *w, const struct script *script, const struct span *span,
    const struct scope *scope, struct outcome *io, struct part **part);
void walk_command(
    struct walker *w, struct command *command, const struct scope *scope, struct outcome *io);

/* invoke.c: a simple command; and one whose words are ready, at the state's only place. */
void invoke_simple(
    struct walker *w, struct command *command, const struct scope *scope, struct outcome *io);
void invoke_words(
    struct walker *w, struct claim *claim, const struct scope *scope, struct outcome *io);

/* effects.c: what expanding a word does, and setting a variable. */
void effects_apply(struct walker *w, const struct word *word, const struct scope *scope,
    struct state *state, struct claim *claim);

/* redirects.c: first their effects, once; then their files, at the state's only place. */
void redirects_apply(struct walker *w, const struct command *command, struct scope *scope,
    struct state *state, struct claim *claim);
void redirects_judge(struct walker *w, const struct command *command, const struct state *state,
    struct claim *claim);

#endif
