/* How a chat follows what one of its own calls, once the gate has let it run, does to a file. */
#ifndef AGENT_TOOLS_FILES_OBSERVER_H
#define AGENT_TOOLS_FILES_OBSERVER_H

#include "agent/job.h"
#include "agent/tools/files/version.h"

struct change;

/* Its owner adds it to the agent's `file_observers`, and removes it. No callback may do that. */
struct file_observer {
	LIST_ENTRY(file_observer) link;
	const char *tag; /* of the call: see CHAT_TAG_HEADER */
	void (*read)(void *arg, const char *path, const struct file_version *version, bool whole);
	int (*check)(void *arg, const struct change *change, struct error *err); /* may refuse it */
	void (*changed)(void *arg, struct change *change);
	void *arg;
};

/* NULL for most calls. */
const struct file_observer *observer_find(const struct agent *agent, const struct job *job);

#endif
