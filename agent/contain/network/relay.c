#include "agent/contain/network/relay.h"

#include <event2/buffer.h>
#include <event2/bufferevent.h>
#include <event2/event.h>
#include <sys/socket.h>

/* After one side has ended, in case the other never does. */
#define HALF_OPEN_SILENCE_S 600

struct side {
	struct relay *relay;
	struct bufferevent *socket;
	struct side *other;
	bool has_ended; /* it sends nothing more */
	bool was_told;  /* that the other has ended */
};

struct relay {
	struct side sides[2];
	void (*ended)(void *arg, bool broken);
	void *arg;
};

/* Moves on what `from` has sent, if there is room. Returns whether that direction is finished. */
static bool
forward(struct side *from)
{
	struct side *to = from->other;
	struct evbuffer *output = bufferevent_get_output(to->socket);

	if (evbuffer_get_length(output) < RELAY_BUFFER_BYTES)
		bufferevent_read_buffer(from->socket, output);
	if (from->has_ended && !to->was_told && evbuffer_get_length(output) == 0) {
		shutdown(bufferevent_getfd(to->socket), SHUT_WR);
		to->was_told = true;
	}
	/* A watermark would call back without end while the other side is full. */
	if (evbuffer_get_length(output) >= RELAY_BUFFER_BYTES)
		bufferevent_disable(from->socket, EV_READ);
	else if (!from->has_ended)
		bufferevent_enable(from->socket, EV_READ);
	return to->was_told;
}

static void
on_ready(struct bufferevent *socket UNUSED, void *arg)
{
	struct side *side = arg;
	bool this_way = forward(side), that_way = forward(side->other);

	if (this_way && that_way)
		side->relay->ended(side->relay->arg, false);
}

static void
on_event(struct bufferevent *socket, short what, void *arg)
{
	struct side *side = arg;
	struct evbuffer *owed = bufferevent_get_output(side->other->socket);

	if (!(what & BEV_EVENT_EOF)) {
		/* Its last words, such as why it gave up, as far as they fit. */
		bufferevent_read_buffer(socket, owed);
		evbuffer_unfreeze(owed, 1);
		evbuffer_write(owed, bufferevent_getfd(side->other->socket));
		side->relay->ended(side->relay->arg, true);
		return;
	}
	side->has_ended = true;
	bufferevent_set_timeouts(
	    side->other->socket, &(struct timeval){ .tv_sec = HALF_OPEN_SILENCE_S }, NULL);
	on_ready(socket, side);
}

struct relay *
relay_new(
    struct bufferevent *a, struct bufferevent *b, void (*ended)(void *arg, bool broken), void *arg)
{
	struct relay *relay = xmalloc(sizeof(*relay));

	*relay = (struct relay){ { { relay, a, &relay->sides[1] }, { relay, b, &relay->sides[0] } },
		ended, arg };
	for (size_t i = 0; i < COUNT_OF(relay->sides); i++) {
		struct side *side = &relay->sides[i];

		bufferevent_setcb(side->socket, on_ready, on_ready, on_event, side);
		bufferevent_set_max_single_write(side->socket, RELAY_BUFFER_BYTES);
		forward(side);
	}
	return relay;
}

void
relay_free(struct relay *relay)
{
	free(relay);
}
