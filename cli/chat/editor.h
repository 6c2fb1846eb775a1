/*
 * The line that the person types, with libedit, below a transcript that keeps growing. The
 * event loop runs while it waits for a key. Whoever prints calls chat_editor_hide() first, and the
 * line is drawn again once the loop is idle.
 */
#ifndef CLI_CHAT_EDITOR_H
#define CLI_CHAT_EDITOR_H

#include "cli/chat/session.h"

struct chat_editor_hooks {
	/* Prints the rows above the line, none wider than the terminal, and returns their number.
	 * It sets the prompt, whose characters take one column each. */
	size_t (*draw)(const char **prompt, void *arg);
	/* The first key of a line has been pressed. */
	void (*began)(void *arg);
	/* The names, with their slash, that Tab completes. */
	const json_t *commands;
	void *arg;
};

enum chat_input {
	CHAT_INPUT_LINE,
	CHAT_INPUT_QUEUED,    /* a line ended with Alt-Enter */
	CHAT_INPUT_INTERRUPT, /* Ctrl-C; the line is what had been typed */
	CHAT_INPUT_END,       /* Ctrl-D, or another signal */
};

struct chat_editor *chat_editor_new(
    struct chat_session *session, const struct chat_editor_hooks *hooks);
void chat_editor_free(struct chat_editor *editor);

/* Starts from `draft`, which may be NULL. The caller frees `*line`. */
enum chat_input chat_editor_read(struct chat_editor *editor, const char *draft, char **line);

void chat_editor_hide(struct chat_editor *editor);

#endif
