/*
 * What is guarded though its own name is not: where guarded names that are links lead, what
 * core.hooksPath and include.path name, and clients' own settings. Only the person can add to
 * these.
 */
#ifndef AGENT_CONTAIN_GUARDS_SURVEY_H
#define AGENT_CONTAIN_GUARDS_SURVEY_H

#include "agent/contain/reach/reach.h"

struct survey;

/* In rising order. */
enum standing {
	STANDING_FREE,
	STANDING_ON_THE_WAY, /* a folder that leads to something guarded */
	STANDING_NESTED,     /* guarded for the sake of a subfolder */
	STANDING_OWN,        /* guarded for the workspace's own sake */
};

struct survey *survey_new(const struct reach *reach) NEVER_NULL;
void survey_free(struct survey *survey);

enum standing survey_standing(const struct survey *survey, const char *path);

/* The git directory of the workspace's own checkout, or NULL. */
const char *survey_git_directory(const struct survey *survey);

#endif
