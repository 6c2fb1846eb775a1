/* A chat's events (docs/chat-api.md) printed as a transcript, and the state that they add up to. */
#ifndef CLI_CHAT_VIEW_H
#define CLI_CHAT_VIEW_H

#include "cli/chat/text.h"

struct chat_view {
	FILE *to;
	bool shows_messages; /* the person's own */
	bool shows_replies;  /* or else the caller prints each final one */
	bool shows_thinking;

	/* The chat's state. Each is the latest such event or NULL, but for the two lists. */
	json_t *turn, *goal, *meter, *todos, *settings;
	json_t *pending;   /* the `pending` events of the messages that wait */
	json_t *approvals; /* the `approval` events of the calls that are held */
	char *model;       /* the last one to answer */

	struct chat_text flow;
	struct buf text, thinking; /* of the answer under way */
	json_t *calls;             /* those under way, by id */
	json_t *last_message;
	bool has_answered; /* in this turn */
	int last_block;
};

void chat_view_init(struct chat_view *view, FILE *to);
void chat_view_clear(struct chat_view *view);
void chat_view_add(struct chat_view *view, json_t *event);

/* A block of its own between the events. `mark`, which may be NULL, stands in its margin. */
void chat_view_print(struct chat_view *view, enum style style, const char *mark, const char *format,
    ...) PRINTF_LIKE(4, 5);

/* Puts a reference to `event`, which may be NULL, in place of the one in `slot`. */
void chat_view_keep(json_t **slot, json_t *event);

/* The oldest held call's `approval` event, or NULL; and taking it off the list. */
json_t *chat_view_held(const struct chat_view *view);
void chat_view_release(struct chat_view *view, const char *call_id);

/* Its card has been shown, so its result need not repeat the diff. */
void chat_view_note_card(struct chat_view *view, const json_t *held);

#endif
