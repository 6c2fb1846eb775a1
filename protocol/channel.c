#include "protocol/channel.h"

#include <errno.h>
#include <string.h>
#include <sys/socket.h>

#include "protocol/hooks.h"

bool
channel_has_terminal(const struct channel_setup *setup)
{
	return setup->is_terminal[0] || setup->is_terminal[1] || setup->is_terminal[2];
}

bool
channel_name_is_valid(const char *name)
{
	return name != NULL && strlen(name) == HOOKS_TICKET_LENGTH &&
	    strspn(name, "0123456789abcdefABCDEF") == HOOKS_TICKET_LENGTH;
}

struct digest
channel_file(const char *name)
{
	struct digest digest = secret_digest(name);

	digest.text[HOOKS_TICKET_LENGTH] = '\0';
	return digest;
}

int
channel_send(int socket, int kind, const void *body, size_t length)
{
	unsigned char byte = (unsigned char)kind;
	struct iovec parts[] = { { &byte, 1 }, { (void *)body, length } };
	const struct msghdr message = { .msg_iov = parts, .msg_iovlen = COUNT_OF(parts) };

	while (sendmsg(socket, &message, MSG_NOSIGNAL) == -1)
		if (errno != EINTR)
			return -1;
	return 0;
}

int
channel_receive(int socket, struct channel_message *message)
{
	struct iovec parts[] = { { &message->kind, 1 }, { message->body, CHANNEL_BODY_MAX_BYTES } };
	struct msghdr header = { .msg_iov = parts, .msg_iovlen = COUNT_OF(parts) };
	ssize_t got;

	/* A peer that hung up on unread messages is reported once, ahead of what it had sent. */
	while ((got = recvmsg(socket, &header, MSG_DONTWAIT)) == -1)
		if (errno != ECONNRESET)
			return -1;
	if (got == 0 || (header.msg_flags & MSG_TRUNC)) {
		errno = EPIPE;
		return -1;
	}
	message->length = (size_t)got - 1;
	message->body[message->length] = '\0';
	return 0;
}

bool
channel_read_body(const struct channel_message *message, void *out, size_t size)
{
	if (message->length == size)
		memcpy(out, message->body, size);
	return message->length == size;
}
