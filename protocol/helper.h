/*
 * Finds the programs that signalbox runs of its own accord, such as bash, rg and notify-send.
 *
 * Nobody judges those, so none is ever found through a folder that commands can write. Each agent
 * adds its folders to a list in the state folder, and they stay there, as what was planted does.
 */
#ifndef PROTOCOL_HELPER_H
#define PROTOCOL_HELPER_H

#include "lib/format/json.h"

/* Commands can write these, and $TMPDIR, but for a home folder that lies inside. Ends with NULL. */
extern const char *const temporary_folders[];

/* The variables that name code which a program loads, or the programs that it starts. Likewise. */
extern const char *const helper_search_paths[];

/* Borrowed for the length of a call. */
struct helper_search {
	const char *state_dir;
	const json_t *writable;  /* NULL, or an array of resolved folders besides those listed */
	const char *last_resort; /* NULL, or a folder to try after those of $PATH */
	const json_t *variables; /* NULL, or those to take in place of our own; null for unset */
};

/* Adds `writable` to the list. Call it before the first command runs. */
int helper_record_writable(const struct helper_search *search, struct error *err);

/*
 * The program's absolute path as a new string, or NULL and ERR_NOT_FOUND with a sentence that a
 * way out may follow. `name` is looked for in $PATH, unless it has a slash.
 */
char *helper_find(const struct helper_search *search, const char *name, struct error *err);

/*
 * For a helper that runs outside the sandbox, as process_options.env: PATH and the other search
 * paths without those folders, PATH first, and then `extra`, which may be NULL. Free it with
 * shell_words_free(). Start the helper in "/", as an interpreter may load what lies where it
 * starts.
 */
char **helper_environment(const struct helper_search *search, const char *extra) NEVER_NULL;

/* The same as a new object, with null for a variable that is left without a value. */
json_t *helper_narrow(const struct helper_search *search) NEVER_NULL;

/* Tells each resolved folder that commands can write. It may be gone, or hold the home folder. */
void helper_each_writable(
    const struct helper_search *search, void (*visit)(void *arg, const char *folder), void *arg);

/* Whether commands can write neither what an absolute path leads to, nor a link on the way. */
bool helper_trusts(const struct helper_search *search, const char *path);

#endif
