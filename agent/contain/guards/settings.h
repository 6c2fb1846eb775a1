/* Which of git's settings a contained command may change. */
#ifndef AGENT_CONTAIN_GUARDS_SETTINGS_H
#define AGENT_CONTAIN_GUARDS_SETTINGS_H

#include "agent/contain/reach/reach.h"
#include "lib/buf.h"

/* Whose settings they are. */
struct settings_owner {
	const struct reach *reach;
	const char *git_directory;
	bool is_new; /* so it may get what a clone has: remotes, and a format */
};

/*
 * NULL if two texts of a config differ in harmless settings alone. Otherwise a new phrase, such as
 * "setting core.pager in", which the file's name is to follow.
 */
char *settings_objection(
    const struct settings_owner *owner, const struct buf *before, const struct buf *after);

/* Adds GIT_CLONED_CONTAINED_KEY (protocol/git/remotes.h) to settings that have a remote. */
void settings_mark_clone(struct buf *text);

#endif
