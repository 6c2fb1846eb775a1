#include "protocol/mcp/transport.h"

#include "lib/timer.h"

static void
add(struct mcp_inbox *inbox, struct mcp_news contents)
{
	struct mcp_news *news = xmalloc(sizeof(*news));

	*news = contents;
	STAILQ_INSERT_TAIL(&inbox->news, news, link);
	timer_start(inbox->reader, 0);
}

void
mcp_inbox_add_message(struct mcp_inbox *inbox, json_t *message)
{
	add(inbox, (struct mcp_news){ .kind = MCP_NEWS_MESSAGE, .message = json_incref(message) });
}

void
mcp_inbox_add(struct mcp_inbox *inbox, enum mcp_news_kind kind, json_int_t ticket, int status,
    const struct error *why)
{
	add(inbox,
	    (struct mcp_news){
		.kind = kind,
		.ticket = ticket,
		.status = status,
		.code = why->code,
		.reason = xstrdup(why->message),
	    });
}

struct mcp_news *
mcp_inbox_take(struct mcp_inbox *inbox)
{
	struct mcp_news *news = STAILQ_FIRST(&inbox->news);

	if (news != NULL)
		STAILQ_REMOVE_HEAD(&inbox->news, link);
	return news;
}

void
mcp_news_free(struct mcp_news *news)
{
	json_decref(news->message);
	free(news->reason);
	free(news);
}
