/* The arguments that words become, as far as that can be told before the line runs. */
#ifndef POLICY_CONTEXT_EXPAND_H
#define POLICY_CONTEXT_EXPAND_H

#include "policy/context/shell_state.h"

struct arg {
	const char *text;   /* NULL if unknown */
	const char *prefix; /* of an unknown one: what each of its words certainly starts with */
	const char *glob;   /* set if `text` is only a pattern, which nobody has expanded */
	const struct word *word;
	size_t index; /* of the word in its command */
	bool single;  /* it is exactly one word */
	bool matched; /* a glob's match. Their order depends on the locale */
};

struct args {
	struct arg *items;
	size_t count, capacity;
};

/* Whether it is a glob that no agent will expand, so that its matches can only be guessed. */
static inline bool
arg_is_guess(const struct eval *eval, const struct arg *arg)
{
	return arg->glob != NULL && !eval->question.facts_checked;
}

/* Appends what the word becomes in the state's first working directory. */
void expand_word(struct eval *eval, const struct shell_state *state, const struct word *word,
    size_t index, struct args *args);

/* Appends the files in `folder` that the agent has found for the glob, and no guess. */
void expand_existing(struct eval *eval, const struct workdir *dir, const char *folder,
    const char *glob, struct args *args);

enum presence {
	PRESENCE_UNKNOWN,
	PRESENCE_NONE,
	PRESENCE_FILE,
	PRESENCE_FOLDER,
};

/* What the agent has found at a real path. */
enum presence expand_presence(struct eval *eval, const char *path);

/* What name=word leaves in the variable. */
struct variable expand_value(
    struct eval *eval, const struct shell_state *state, const char *name, const struct word *word);

/* Whether it gives exactly one word, whatever its expansions hold. */
bool word_is_single(const struct word *word);

/* Whether it is just <(…) or >(…). */
bool word_is_pipe(const struct word *word);

#endif
