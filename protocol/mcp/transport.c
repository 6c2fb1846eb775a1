#include "protocol/mcp/transport.h"

#include "lib/loop.h"

static void
add(struct mcp_inbox *inbox, struct mcp_event contents)
{
	struct mcp_event *event = xmalloc(sizeof(*event));

	*event = contents;
	STAILQ_INSERT_TAIL(&inbox->events, event, link);
	timer_start(inbox->reader, 0);
}

void
mcp_inbox_add_message(struct mcp_inbox *inbox, json_t *message)
{
	inbox->message_count++;
	add(inbox,
	    (struct mcp_event){ .kind = MCP_EVENT_MESSAGE, .message = json_incref(message) });
}

void
mcp_inbox_add(struct mcp_inbox *inbox, enum mcp_event_kind kind, json_int_t send_id, int status,
    const struct error *why)
{
	add(inbox,
	    (struct mcp_event){
		.kind = kind,
		.send_id = send_id,
		.status = status,
		.code = why->code,
		.reason = xstrdup(why->message),
	    });
}

struct mcp_event *
mcp_inbox_take(struct mcp_inbox *inbox)
{
	struct mcp_event *event = STAILQ_FIRST(&inbox->events);

	if (event != NULL)
		STAILQ_REMOVE_HEAD(&inbox->events, link);
	return event;
}

void
mcp_event_free(struct mcp_event *event)
{
	json_decref(event->message);
	free(event->reason);
	free(event);
}
