/* One part on its way to a verdict: all that was found out about it. */
#ifndef POLICY_CONTEXT_FINDINGS_H
#define POLICY_CONTEXT_FINDINGS_H

#include "policy/context/expand.h"

/* The texts of here-documents and here-strings, latest first. */
struct fed_text {
	const struct fed_text *earlier;
	const char *text;
};

/* What surrounds a part and changes what it does, from the innermost outwards. */
struct setting {
	const struct setting *outer;
	const struct command *command;        /* its assignments and redirections apply */
	struct span lead;                     /* a pipeline up to here, or variables, as text */
	const struct fed_text *fed, *fed_end; /* the texts in that pipeline */
	bool unknown;
};

struct claim {
	struct span span;
	struct word **words;
	size_t count;
	struct args args;    /* of the words after the program, where those were expanded */
	bool *mentions;      /* NULL, or for each word whether it is only searched for or shown */
	const char *targets; /* the files that it is redirected to, each after a space; or NULL */
	struct path *paths;
	struct place place;
	const struct setting *setting;

	bool neutral;       /* it needs no rule */
	bool reads_only;    /* the program is known to */
	const char *doing;  /* what it does besides reading, if that is known */
	const char *raise;  /* why it must at least ask */
	bool beyond_prefix; /* it asks for a reason that its first words do not show */
	bool unpredictable; /* the same text may do something else the next time */
};

/* The part asks at least, whatever rule allows it. */
void claim_raise(struct claim *claim, const char *why);

/* The same, unless the policy allows whatever no rule mentions. */
void claim_caution(const struct trial *trial, struct claim *claim, const char *why);

/* The part does more than read. Only the first reason is kept. */
void claim_doing(struct claim *claim, const char *what);

/* These do nothing unless a rule looks at paths. With `place` NULL it cannot be resolved. */
struct path *claim_add_path(struct trial *trial, struct claim *claim, const struct place *place,
    const char *text) __attribute__((nonnull(1, 2, 4)));
void claim_add_arg(struct trial *trial, struct claim *claim, const struct place *place,
    const struct arg *arg, const char *text);
void claim_add_place(struct trial *trial, struct claim *claim, const struct place *place);

/* A glob that may reach far lists a folder, even where its matches are only used as text. */
void claim_add_listing(
    struct trial *trial, struct claim *claim, const struct state *state, const struct word *word);

void claim_mention(struct trial *trial, struct claim *claim, size_t index);

#endif
