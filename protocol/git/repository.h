/* Finding a repository and reading its settings from git's files. Nothing is run. */
#ifndef PROTOCOL_GIT_REPOSITORY_H
#define PROTOCOL_GIT_REPOSITORY_H

#include <sys/stat.h>

#include "lib/format/git_config.h"

/* What one fact has read so far, which is limited. Start from { 0 }. */
struct git_reader {
	int files_read;
	bool unknown; /* something could not be read or followed, so the fact cannot be told */
};

struct git_repository {
	char *directory; /* the git directory */
	char *common;    /* the one that its worktrees share */
};

/* The text of a file as a new string, or NULL if there is none. */
char *git_read_file(struct git_reader *reader, const char *folder, const char *name);

/*
 * The type of the .git that makes `folder` the top of a work tree: S_IFDIR, or S_IFREG in a
 * worktree or submodule. 0 if there is none, or only a folder without HEAD, which git passes over.
 */
mode_t git_top_marker(const char *folder);

/* False unless `folder` is the top of a work tree, or a bare repository. */
bool git_repository_open(
    struct git_reader *reader, const char *folder, struct git_repository *repository);
void git_repository_clear(struct git_repository *repository);

/* `is_certain` is false for a file that git may pass over, such as one included on a condition. */
typedef void git_setting_fn(void *arg, const struct git_setting *setting, bool is_certain);

/* Visits the system's, the user's and the repository's settings in git's order, with includes. */
void git_repository_read(struct git_reader *reader, const struct git_repository *repository,
    git_setting_fn *on_setting, void *arg);

/* Whether the key is `pattern`, in which one * stands for a subsection. */
bool git_key_is(const char *key, const char *pattern);

/* A setting's value as a new absolute path; NULL if only git can tell it. */
char *git_setting_path(struct git_reader *reader, const char *value, const char *base);

/* The folder that a remote's URL names on this machine, or NULL. */
const char *git_local_path(const char *url);

bool git_has_entry(const char *folder, const char *name);

#endif
