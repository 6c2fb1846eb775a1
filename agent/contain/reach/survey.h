/* Looks over the machine for what a workspace's contained commands may reach, and marks that. */
#ifndef AGENT_CONTAIN_REACH_SURVEY_H
#define AGENT_CONTAIN_REACH_SURVEY_H

#include <sys/stat.h>

#include "agent/contain/reach/marks.h"
#include "agent/contain/reach/options.h"
#include "agent/contain/reach/places.h"
#include "agent/sandbox/plan.h"

/* How many marks may open something; and how many entries of one folder are looked at. */
#define SURVEY_MAX_DISCOVERED 1024
#define SURVEY_MAX_ENTRIES 1024

/* With the secret files, of which a command can make any number in a worktree of its own. */
#define SURVEY_MAX_MARKS 2048

/* Set the first group of members, which are borrowed, and leave the rest zero. */
struct survey {
	const struct plan *sandboxed;
	const struct reach_options *options;
	struct places places;
	const json_t *workspaces;
	const char *git_directory;        /* or NULL */
	const struct path_set *worktrees; /* the repository's other checkouts */
	const char *all_caches, *own_caches;

	struct marks marks;
	struct path_set links;  /* on the way to a marked path, so never replaced */
	struct path_set blanks; /* closed, but programs that only look in passing find them empty */
	struct path_set others; /* the other workspaces */
	struct path_set broad;
	char *account_home; /* in the password file; or NULL */
	struct path_set watched;
	struct timespec *changed; /* of each watched path */
};

void survey_run(struct survey *survey);
void survey_clear(struct survey *survey);

/* Whether it would find the same again, as far as the files go. */
bool survey_is_current(const struct survey *survey);

/* The rest is for its parts. Paths are absolute, and need not be resolved. */

/* A change to this file or folder makes the survey stale. */
void survey_watch(struct survey *survey, const char *path);

/* It also watches the folder in which that would appear or be replaced. */
bool survey_exists(struct survey *survey, const char *path);

void survey_each_place(
    struct survey *survey, const char *list, void (*visit)(struct survey *, const char *path));

/* These four take a resolved path. The second excepts a home folder that is served. */
bool survey_is_writable(const struct survey *survey, const char *real);
bool survey_is_projects_own(const struct survey *survey, const char *real);
bool survey_holds_home(const struct survey *survey, const char *real);
bool survey_may_open(const struct survey *survey, const char *real);

/* Whether the commands of any workspace could have put something at a resolved path. */
bool survey_distrusts(const struct survey *survey, const char *real);

/* Where it leads; or NULL if it is missing, or goes through a link that is distrusted. */
char *survey_follow(struct survey *survey, const char *path);

/*
 * For what is to be restricted: where it leads, which no command can change from now on. NULL if
 * there is nothing to restrict. It clears `trusted` where survey_follow() would refuse.
 */
char *survey_follow_and_fix(struct survey *survey, const char *path, bool *trusted);

/* Lets it be read, unless that would open credentials or a broad folder. */
void survey_open(struct survey *survey, const char *path);

/* Keeps it from being read or written, unless that is all the workspace is. */
void survey_close(struct survey *survey, const char *path, enum exposure exposure);

/* Closes the secret files directly in a resolved folder. */
void survey_close_secret_entries(struct survey *survey, const char *folder);

/* In home.c and search_paths.c. */
void survey_home(struct survey *survey);
void survey_ancestors(struct survey *survey);
void survey_search_paths(struct survey *survey);

#endif
