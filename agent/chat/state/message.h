/* A message to a chat, from its arrival until it is answered, with the authority that it brings. */
#ifndef AGENT_CHAT_STATE_MESSAGE_H
#define AGENT_CHAT_STATE_MESSAGE_H

#include <sys/queue.h>

#include "agent/agent.h"
#include "lib/format/json.h"
#include "lib/secret.h"
#include "protocol/mode.h"

struct authority {
	char *ticket;
	bool is_operator;
	enum call_mode mode;
};

struct message {
	TAILQ_ENTRY(message) link;
	struct agent *agent;
	char *id, *text, *caller;
	struct authority authority;
	bool queue;
	json_t *attachments;
	json_t *profile;           /* the agent that it is for (agent/chat/defs/profiles.h) */
	json_t *later_profiles;    /* by name: those chosen while it waited, which narrow it */
	struct digest request_key; /* equal when it is sent again; empty without a `request_id` */

	/* At most one of these is set; the first two come with `arguments`. */
	const struct slash_command *builtin;
	json_t *command; /* a defined command or a skill (agent/chat/defs/definitions.h) */
	char *objective; /* reading it starts or resumes that goal */
	char *arguments;
	bool resumes_goal;
};

/* Reads and checks what the hub sent. The ticket is the hub's until the message is admitted. */
struct message *message_new(struct agent *agent, const json_t *arguments, struct error *err);

/* Gives back the ticket, if it still has one. */
void message_free(struct message *message);

/* The names of its attachments, with commas between them. The caller frees it. */
char *message_attachment_names(const struct message *message) NEVER_NULL;

/* Whether it may join a turn under way. */
bool message_can_steer(const struct message *message);

/* Gives back the ticket. */
void authority_clear(struct agent *agent, struct authority *authority);

/*
 * Leaves in `kept` what both allow: the stricter mode, and a caller's ticket rather than the
 * operator's. So words that join a turn never gain from it, nor it from them.
 */
void authority_merge(struct authority *kept, struct authority *joining);

#endif
