/*
 * Visits every command of a line, reachable or not, with what is certain at that point. walk.c
 * follows the control flow, and the files named below judge what it meets. They call each other,
 * as the grammar does: a word can hold commands, and sh -c a whole line.
 */
#ifndef POLICY_EVAL_WALK_H
#define POLICY_EVAL_WALK_H

#include "policy/programs/wrappers.h"

struct walker {
	struct eval *eval;
	struct shell_state *jumps;  /* the states at break and continue; NULL outside loops */
	struct shell_state *aborts; /* those at which an error may drop the rest of a line */
	const struct here_text *here_texts;
	size_t unknown_words; /* seen so far */
	bool streams_moved;   /* /dev/stdout may be a file by now */
};

/* What a command inherits from those around it. */
struct scope {
	const struct enclosing *enclosing;
	int depth;
	bool captured;         /* its output does not go straight to the terminal */
	bool outside_shell;    /* a wrapper runs it as a program, so it is no built-in */
	bool bare_environment; /* the settings that keep git from running hooks may be gone */
	/* It was read from text with unknown words in it, so only a rule's denial counts. */
	bool speculative;
	/* It may be no command at all, so it counts only if it asks; for a shell's, it is one. */
	bool guessed, guess_is_sure;
};

/*
 * walk.c. Each takes the state before it in io->ok. `part` holds what is wrong with the script as
 * a whole, from one visit to the next.
 */
void walk_script(struct walker *w, const struct script *script, const struct span *span,
    const struct scope *scope, struct outcome *io, struct part **part);
void walk_command(
    struct walker *w, struct command *command, const struct scope *scope, struct outcome *io);

/* command.c: a simple command; and one whose words are ready, in one working directory. */
void command_judge(
    struct walker *w, struct command *command, const struct scope *scope, struct outcome *io);
void command_judge_words(
    struct walker *w, struct findings *findings, const struct scope *scope, struct outcome *io);

/* Judges words[from] up to words[to] of a wrapper as a command of its own. */
void command_judge_inner(struct walker *w, const struct findings *outer, size_t from, size_t to,
    const struct wrapped_command *wrapped, const struct scope *scope, struct outcome *io);

/* guesses.c: judges what a program such as npx or zsh probably runs (policy/programs/runners.h). */
void guesses_judge(struct walker *w, const struct findings *findings, const struct scope *scope,
    const struct shell_state *state);

/* substitutions.c: judges what expanding the word runs, evaluates or sets. */
void substitutions_apply(struct walker *w, const struct word *word, const struct scope *scope,
    struct shell_state *state, struct findings *findings);

/* redirects.c: first their effects, once; then their files, in each working directory. */
void redirects_apply(struct walker *w, const struct command *command, struct scope *scope,
    struct shell_state *state, struct findings *findings);
void redirects_judge(struct walker *w, const struct command *command,
    const struct shell_state *state, struct findings *findings);

#endif
