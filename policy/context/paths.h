/*
 * Where paths lead, going by the facts. If the workspace's root is not known, folders are relative
 * to it and stay so; if the home folder is not known, it stays "~".
 */
#ifndef POLICY_CONTEXT_PATHS_H
#define POLICY_CONTEXT_PATHS_H

#include "policy/context/eval.h"

#define PATH_MAX_BYTES 4096

/* A working directory, as the shell spells it. */
struct workdir {
	const char *path;   /* NULL if it cannot be told */
	bool from_terminal; /* using it relies on the terminal's working directory */
	bool unlikely;      /* the shell is there only if a `cd` has failed */
};

struct path {
	struct path *next;
	const char *real;    /* NULL if it cannot be resolved */
	const char *name;    /* what rules see: `real`, relative if inside; or else as typed */
	const char *written; /* the same before links were followed, if that differs */
	bool outside;
	bool is_credentials; /* the person's own, also where the home folder is the workspace */
	bool implied;     /* the working directory, of a program that may or may not look at it */
	bool guessed;     /* a glob that nobody will expand */
	bool unlikely;    /* it starts from such a working directory */
	bool may_be_text; /* an operand of a program that is not known to take only files */
	bool is_address;  /* such an operand that starts as a URL of the web does */
	bool in_history;  /* git looks it up in a commit, so it need not exist */
};

/* The working directory in which the call starts. */
struct workdir paths_start_dir(struct eval *eval);

/* The directory's path. The verdict now rests on it. */
const char *paths_use_dir(struct eval *eval, const struct workdir *dir);

/* The directory that `text` names from `dir`, with . and .. still in it. */
struct workdir paths_join(struct eval *eval, const struct workdir *dir, const char *text);

/* The first removes . and .. as text; the second follows links. */
struct workdir paths_normalize(struct eval *eval, struct workdir dir);
struct workdir paths_follow(struct eval *eval, struct workdir dir);

/* Replaces a leading ~ as a tool does. NULL for ~user. */
const char *paths_expand_home(struct eval *eval, const char *text);

/* With `dir` NULL, a path that cannot be resolved and of which `text` is all that is known. */
struct path *paths_resolve(
    struct eval *eval, const struct workdir *dir, const char *text) NEVER_NULL;

/* The top of the git repository that `dir` lies in, which may be above the workspace. */
struct workdir paths_repository(struct eval *eval, const struct workdir *dir);

/* Its name for people: relative inside the workspace, and with ~ for the home folder. */
const char *paths_display(struct eval *eval, const struct path *path);

/* Whether it is known to lie where a contained command may not read. */
bool paths_is_closed(struct eval *eval, const struct path *path);

/* Whether it lies in the workspace, where contained commands may not change it. */
bool paths_is_guarded(struct eval *eval, const struct path *path);

/* Whether it lies outside the workspace, and is FACT_SCRATCH (protocol/facts.h). */
bool paths_is_scratch(struct eval *eval, const struct path *path);

/* Whether git tracks a file at or below it. `if_unknown` is the answer where that cannot be told.
 */
bool paths_is_tracked(struct eval *eval, const struct path *path, bool if_unknown);

/* /dev/null and the like, which belong to no folder. */
bool paths_is_harmless_device(const char *text);

/*
 * Whether a rule's regex is found in it. For deny and confirm rules, `any_name` also tries the
 * name before links were followed, and what an unexpanded glob could match.
 */
bool paths_match(
    struct eval *eval, const struct path *path, const struct pattern *pattern, bool any_name);

#endif
