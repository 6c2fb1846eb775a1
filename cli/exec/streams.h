/* What exec's own stdin, stdout and stderr are, and its terminal if it has one. */
#ifndef CLI_EXEC_STREAMS_H
#define CLI_EXEC_STREAMS_H

#include "protocol/channel.h"

struct streams {
	struct channel_setup setup; /* the members that describe them */
	int terminal;               /* the descriptor to write a PTY's output to, or -1 */
	struct termios modes;       /* as they were found */
	bool is_raw;
};

/* Call it before anything is opened. */
void streams_inspect(struct streams *streams);

/* If stdin is the terminal: each key comes as it is typed, for the command's PTY to interpret. */
void streams_enter_raw(struct streams *streams);
void streams_leave_raw(struct streams *streams);

/* The descriptor on which that output goes on. */
int streams_descriptor(const struct streams *streams, enum channel_stream stream);

#endif
