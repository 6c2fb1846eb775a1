/* What the person's settings add to a contained command's reach. */
#ifndef AGENT_CONTAIN_REACH_OPTIONS_H
#define AGENT_CONTAIN_REACH_OPTIONS_H

/* Borrowed for good. The lists end with NULL. */
struct reach_options {
	const char *const *readable, *const *writable;
	const char *skills_dir; /* or NULL */
	const char *state_dir;
};

#endif
