#include "agent/exec/connection.h"

#include <errno.h>
#include <event2/event.h>
#include <fcntl.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "agent/spawn/variables.h"
#include "lib/os/descriptor.h"
#include "lib/os/local_socket.h"
#include "lib/os/path.h"

struct queued {
	STAILQ_ENTRY(queued) link;
	int kind;
	size_t length;
	char body[];
};

struct exec_connection {
	int fd;
	struct event *readable, *writable;
	STAILQ_HEAD(, queued) queue;
	enum {
		AWAITS_SETUP,
		AWAITS_INPUT,
		IS_OPEN,
		IS_LOST
	} state;
	struct exec_request request;
	const struct exec_callbacks *callbacks;
	void *arg;
};

static void
drop_first(struct exec_connection *connection)
{
	struct queued *first = STAILQ_FIRST(&connection->queue);

	STAILQ_REMOVE_HEAD(&connection->queue, link);
	free(first);
}

static void
lose(struct exec_connection *connection)
{
	connection->state = IS_LOST;
	event_del(connection->readable);
	event_del(connection->writable);
	while (exec_connection_is_behind(connection))
		drop_first(connection);
	connection->callbacks->lost(connection->arg);
}

static void
open_up(struct exec_connection *connection)
{
	connection->state = IS_OPEN;
	connection->callbacks->requested(connection->arg, &connection->request);
}

static void
read_request(struct exec_connection *connection, const struct channel_message *message)
{
	struct exec_request *request = &connection->request;

	if (message->kind == CHANNEL_FOLDER_PATH)
		buf_append(&request->folder, message->body, message->length);
	else if (message->kind == CHANNEL_VARIABLES)
		buf_append(&request->variables, message->body, message->length);
	else if (message->kind != CHANNEL_SETUP ||
	    !channel_read_body(message, &request->setup, sizeof(request->setup)))
		lose(connection);
	else if (request->setup.is_terminal[STDIN_FILENO])
		open_up(connection);
	else
		connection->state = AWAITS_INPUT;
}

static void
on_readable(evutil_socket_t fd, short what UNUSED, void *arg)
{
	struct exec_connection *connection = arg;
	struct channel_message message;

	if (connection->state == AWAITS_INPUT) {
		connection->request.input = descriptor_receive(fd);
		(connection->request.input != -1 ? open_up : lose)(connection);
	} else if (channel_receive(fd, &message) == -1) {
		if (errno != EAGAIN)
			lose(connection);
	} else if (connection->state == AWAITS_SETUP) {
		read_request(connection, &message);
	} else {
		connection->callbacks->message(connection->arg, &message);
	}
}

static void
on_writable(evutil_socket_t fd, short what UNUSED, void *arg)
{
	struct exec_connection *connection = arg;

	for (const struct queued *first; (first = STAILQ_FIRST(&connection->queue)) != NULL;
	     drop_first(connection))
		if (channel_send(fd, first->kind, first->body, first->length) == -1) {
			if (errno != EAGAIN)
				lose(connection);
			return;
		}
	event_del(connection->writable);
	connection->callbacks->flushed(connection->arg);
}

static int
connect_to(const char *state_dir, const char *name, struct error *err)
{
	if (!channel_name_is_valid(name))
		return error_set(err, ERR_BAD_REQUEST, "\"channel\" is not the name of a channel");
	char *path = path_join(state_dir, CHANNEL_FOLDER);
	int folder = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	int fd = folder != -1 ? local_socket_connect(folder, channel_file(name).text) : -1;

	if (fd == -1)
		error_set(err, ERR_FAILED,
		    "nothing ran, as the workspace's agent finds no `signalbox exec` in %s (%s); the hooks and the agent must use the same --state-dir",
		    path, strerror(errno));
	if (folder != -1)
		close(folder);
	free(path);
	return fd;
}

struct exec_connection *
exec_connection_open(const struct agent *agent, const char *name,
    const struct exec_callbacks *callbacks, void *arg, struct error *err)
{
	int fd = connect_to(agent->options->state_dir, name, err);

	if (fd == -1)
		return NULL;
	struct exec_connection *connection = xmalloc(sizeof(*connection));

	*connection = (struct exec_connection){
		.fd = fd,
		.readable = xcheck(
		    event_new(agent->base, fd, EV_READ | EV_PERSIST, on_readable, connection)),
		.writable = xcheck(
		    event_new(agent->base, fd, EV_WRITE | EV_PERSIST, on_writable, connection)),
		.request = { .folder.max = CHANNEL_BODY_MAX_BYTES,
		    .variables.max = VARIABLES_MAX_BYTES,
		    .input = -1 },
		.callbacks = callbacks,
		.arg = arg,
	};
	STAILQ_INIT(&connection->queue);
	event_add(connection->readable, NULL);
	exec_connection_send(connection, CHANNEL_NAME, name, strlen(name));
	return connection;
}

void
exec_connection_free(struct exec_connection *connection)
{
	if (connection == NULL)
		return;
	while (exec_connection_is_behind(connection))
		drop_first(connection);
	event_free(connection->readable);
	event_free(connection->writable);
	close(connection->fd);
	if (connection->request.input != -1)
		close(connection->request.input);
	buf_free(&connection->request.folder);
	buf_free(&connection->request.variables);
	free(connection);
}

/* If sending fails for good, it does so again on the loop, where the owner can be told. */
static void
send_one(struct exec_connection *connection, int kind, const char *body, size_t length)
{
	if (connection->state == IS_LOST ||
	    (!exec_connection_is_behind(connection) &&
		channel_send(connection->fd, kind, body, length) == 0))
		return;
	struct queued *queued = xmalloc(sizeof(*queued) + length);

	queued->kind = kind;
	queued->length = length;
	memcpy(queued->body, body, length);
	STAILQ_INSERT_TAIL(&connection->queue, queued, link);
	event_add(connection->writable, NULL);
}

void
exec_connection_send(struct exec_connection *connection, int kind, const void *body, size_t length)
{
	size_t at = 0;

	do
		send_one(connection, kind, (const char *)body + at,
		    MIN(length - at, CHANNEL_BODY_MAX_BYTES));
	while ((at += CHANNEL_BODY_MAX_BYTES) < length);
}

bool
exec_connection_is_behind(const struct exec_connection *connection)
{
	return !STAILQ_EMPTY(&connection->queue);
}
