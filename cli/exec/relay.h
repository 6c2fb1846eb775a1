/* exec's end of a channel (protocol/channel.h), from the agent's first word to the command's end.
 */
#ifndef CLI_EXEC_RELAY_H
#define CLI_EXEC_RELAY_H

#include "cli/exec/streams.h"

struct event;
struct event_base;
struct input;

/* Set the first group of members, and leave the rest zero. It moves on as the loop runs. */
struct relay {
	struct event_base *base;
	struct streams streams;
	const char *cwd;

	enum {
		RELAY_IDLE, /* no agent is connected, and nothing has run */
		RELAY_REQUESTED,
		RELAY_RUNNING,
		RELAY_EXITED,
		RELAY_LOST, /* the agent went while the command ran */
	} state;
	int exit_code;
	int write_error;  /* why some output was lost, as errno; or 0 */
	char *last_cwd;   /* or NULL */
	double stalled_s; /* since when nobody takes the output, or 0 */

	int socket;
	struct input *input; /* NULL if that is a terminal */
	struct event *readable, *writable, *keys;
	struct channel_message message;
	size_t written; /* of that message, if it is output */
	bool is_closed[CHANNEL_STREAMS];
	bool is_mid_line; /* where stderr shows */
};

/* Takes the socket on which an agent has given the channel's name. */
void relay_connect(struct relay *relay, int socket);

/* These three do nothing unless an agent is connected. */
void relay_signal(struct relay *relay, int number);
void relay_resize(struct relay *relay);
void relay_disconnect(struct relay *relay);

/* Prints a sentence of signalbox's own on stderr, on a line to itself. */
void relay_say(struct relay *relay, const char *sentence);

#endif
