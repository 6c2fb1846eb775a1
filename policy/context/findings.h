/* What was found out about one simple command, for the rules to be matched against. */
#ifndef POLICY_CONTEXT_FINDINGS_H
#define POLICY_CONTEXT_FINDINGS_H

#include "policy/context/expand.h"

/* The unknown word that stands for the arguments which xargs adds. */
#define FROM_INPUT "…"

/* A list of the texts of here-documents and here-strings, latest first. */
struct here_text {
	const struct here_text *earlier;
	const char *text;
};

/* What encloses a command and changes what it does, innermost first. Grant keys include it. */
struct enclosing {
	const struct enclosing *outer;
	const struct command *command; /* its assignments and redirections apply */
	struct span prefix;            /* as text: the pipeline up to here, or variables */
	const struct here_text *here_texts, *here_texts_end; /* those in that pipeline */
	const struct command *piped_from;                    /* its stage before this one */
	bool unknown; /* some of it is not known until the line runs */
};

struct findings {
	struct span span;
	struct word **words;
	size_t count;
	struct args args;    /* of the words after the program, where those were expanded */
	bool *mentions;      /* NULL, or for each word whether it is only searched for or shown */
	const char *targets; /* the files that it is redirected to, each after a space; or NULL */
	struct path *paths;
	const char *picked_path; /* NULL, or what stands for the files that find gives to rm */
	struct workdir dir;
	const struct enclosing *enclosing;

	bool neutral;            /* it needs no rule, as cd does */
	bool reads_only;         /* the program is known only to read */
	const char *side_effect; /* what it does besides reading, if that is known */
	const char *ask_reason;  /* why it must at least ask */
	const char *warning;     /* what a yes lets run besides what the words show */
	bool reads_service;      /* it only reads from a service that the person is signed in to */
	const char *destination; /* where it sends or fetches, for a reason: "origin"; or NULL */
	/* What it does to a service, if "always" may cover that with other arguments; or NULL. */
	const struct grant_scope *action;
	bool knows_action;     /* a table has set `action`, or has left it NULL on purpose */
	bool checks_out_files; /* git checkout is given a file, and so acts as after -- */
	bool removes_one_file; /* rm is given one word that is not known, and cannot enter a folder
				*/
	bool runs_own_file;    /* its program is a file that commands may be able to change */
	bool no_prefix_grant;  /* it asks for a reason that its first words do not show */
	bool unpredictable;    /* the same text may do something else the next time */
};

/* Makes the verdict at least confirm, whatever rule allows it. Only the first reason is kept. */
void findings_ask(struct findings *findings, const char *why);

/* The same, for what may run code that is not seen; unless any code may run, contained. */
void findings_ask_if_unbounded(const struct eval *eval, struct findings *findings, const char *why);

/* For what stands where a command should. Contained, it matters only if rules look for some. */
void findings_ask_if_hidden(const struct eval *eval, struct findings *findings, const char *why);

/* The same, unless any program may run, since a plain command could then do as much. */
void findings_ask_if_strict(const struct eval *eval, struct findings *findings, const char *why);

/* Notes that the command does more than read. Only the first description is kept. */
void findings_side_effect(struct findings *findings, const char *what);

/* The same, described as "`PROGRAM ARGUMENT` what". */
void findings_argument_effect(struct eval *eval, struct findings *findings, const char *program,
    const char *argument, const char *what);

/* These add a path, if any rule looks at paths. With `dir` NULL it cannot be resolved. */
struct path *findings_add_path(struct eval *eval, struct findings *findings,
    const struct workdir *dir, const char *text) __attribute__((nonnull(1, 2, 4)));
void findings_add_workdir(struct eval *eval, struct findings *findings, const struct workdir *dir);

/* The same for an argument. `text` is all or the end of it, or NULL if it is unknown. */
void findings_add_arg(struct eval *eval, struct findings *findings, const struct workdir *dir,
    const struct arg *arg, const char *text);

/* For a program that follows the links in the folders that it is given: adds where those lead. */
void findings_add_links_below(struct eval *eval, struct findings *findings);

/* A glob that may reach far lists a folder, even where its matches are only used as text. */
void findings_add_listing(struct eval *eval, struct findings *findings,
    const struct shell_state *state, const struct word *word);

/* The word is only searched for or shown, so rules must not take its text for a command. */
void findings_add_mention(struct eval *eval, struct findings *findings, size_t index);

/* Puts literal text in a word's place, for this visit only. */
void findings_set_word(
    struct eval *eval, struct findings *findings, size_t index, const char *text);

/* The same for a stand-in in the command that this one runs, which no grant may remember. */
void findings_replace_word(
    struct eval *eval, struct findings *findings, size_t index, const char *text);

#endif
