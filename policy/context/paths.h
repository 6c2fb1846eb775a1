/*
 * Where paths lead, going by the facts. If the workspace's root is not known, folders are relative
 * to it and stay so; if the home folder is not known, it stays "~".
 */
#ifndef POLICY_CONTEXT_PATHS_H
#define POLICY_CONTEXT_PATHS_H

#include "policy/context/eval.h"

#define PATH_MAX_BYTES 4096

/* A working directory, as the shell spells it. */
struct place {
	const char *path;   /* NULL if it cannot be told */
	bool from_terminal; /* using it relies on the terminal's working directory */
};

struct path {
	struct path *next;
	const char *real;    /* NULL if it cannot be resolved */
	const char *name;    /* what rules see: `real`, relative if inside; or else as typed */
	const char *written; /* the same before links were followed, if that differs */
	bool outside;
	bool implied; /* the working directory, of a program that may or may not look at it */
	bool guessed; /* a glob that nobody will expand */
};

/* Where the call starts. */
struct place place_of_call(struct trial *trial);

/* The path of the place, which the verdict now rests on. */
const char *place_use(struct trial *trial, const struct place *place);

/* The place that `text` names from there, with . and .. still in it. */
struct place place_join(struct trial *trial, const struct place *place, const char *text);

/* The same place with . and .. removed as text, and with its links followed. */
struct place place_tidy(struct trial *trial, struct place place);
struct place place_follow(struct trial *trial, struct place place);

/* Replaces a leading ~ as a tool does. NULL for ~user. */
const char *path_expand_home(struct trial *trial, const char *text);

/* With `place` NULL, a path that cannot be resolved and of which `text` is all that is known. */
struct path *paths_resolve(
    struct trial *trial, const struct place *place, const char *text) NEVER_NULL;

/* /dev/null and the like, which belong to no folder. */
bool path_is_harmless_device(const char *text);

/* Whether a rule's regex is found in it. A `wary` search also tries what else it may be called. */
bool path_matches(
    struct trial *trial, const struct path *path, const struct pattern *pattern, bool wary);

#endif
