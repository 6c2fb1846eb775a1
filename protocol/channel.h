/*
 * The channel between `signalbox exec` and the agent that runs its command (protocol/hooks.h): a
 * socket of lib/os/local_socket.h, on which each message is a byte for its kind, and a body.
 *
 * exec listens in CHANNEL_FOLDER, which no sandboxed command can write. One can list it and
 * connect, though. So the socket's file is named by a digest of the channel's name, and exec says
 * nothing to a peer that does not know the name itself.
 *
 *   agent  NAME
 *   exec   FOLDER, any number of VARIABLES, SETUP; then the command's stdin (lib/os/descriptor.h),
 *          unless that is a terminal
 *   agent  STARTED. If it hangs up instead, nothing ran: the hub says why, or has it come again
 *   exec   any of KEYS, SIZE, SIGNAL and CLOSED. To hang up ends the command and all it started
 *   agent  any number of OUTPUT; perhaps NOTE and FOLDER; and EXIT
 */
#ifndef PROTOCOL_CHANNEL_H
#define PROTOCOL_CHANNEL_H

#include <stdbool.h>
#include <sys/ioctl.h>
#include <sys/types.h>
#include <termios.h>

#include "lib/secret.h"

#define CHANNEL_FOLDER "run/exec" /* in the state folder */
#define CHANNEL_BODY_MAX_BYTES KIB(32)

enum channel_kind {
	CHANNEL_NAME = 1,
	CHANNEL_FOLDER_PATH, /* a real path: exec's own; and that in which the command ended */
	CHANNEL_VARIABLES,   /* a piece of what `env -0` would print */
	CHANNEL_SETUP,       /* struct channel_setup */
	CHANNEL_STARTED,
	CHANNEL_KEYS,
	CHANNEL_SIZE,   /* struct winsize */
	CHANNEL_SIGNAL, /* an int */
	CHANNEL_CLOSED, /* an int: the stream that nobody reads any more */
	CHANNEL_NOTE,
	CHANNEL_EXIT,   /* an int */
	CHANNEL_OUTPUT, /* plus the number of a stream */
};

enum channel_stream {
	CHANNEL_TERMINAL,
	CHANNEL_STDOUT,
	CHANNEL_STDERR,
	CHANNEL_STREAMS,
};

struct channel_setup {
	mode_t umask;
	bool tells_cwd;
	bool ignores_hangup;
	bool merges_stderr;  /* stdout and stderr are one file, so their order counts */
	bool is_terminal[3]; /* by descriptor. With any, the command gets a PTY like this: */
	struct termios modes;
	struct winsize size;
};

struct channel_message {
	unsigned char kind;
	char body[CHANNEL_BODY_MAX_BYTES + 1]; /* followed by a NUL */
	size_t length;
};

bool channel_has_terminal(const struct channel_setup *setup);

/* Whether it is HOOKS_TICKET_LENGTH hexadecimal digits. */
bool channel_name_is_valid(const char *name);

/* The name of the socket's file. */
struct digest channel_file(const char *name);

/* Both return -1 with errno set, to EAGAIN if they would have to wait. EPIPE is the end. */
int channel_send(int socket, int kind, const void *body, size_t length);
int channel_receive(int socket, struct channel_message *message);

/* Copies the body, if it has just that size. */
bool channel_read_body(const struct channel_message *message, void *out, size_t size);

#endif
