#include "cli/chat/editor.h"

#include <event2/event.h>
#include <histedit.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>
#include <wchar.h>

#include "cli/chat/text.h"
#include "lib/text.h"

#define HISTORY_LINES 500
#define INLINE_PASTE_BYTES 200
#define INPUT_MAX_BYTES MIB(2)
#define PASTE_START "\033[200~"
#define PASTE_END "\033[201~"
#define MARK_PASTES "\033[?2004h"
#define UNMARK_PASTES "\033[?2004l"
#define CTRL_D 4

static const int watched_signals[] = { SIGWINCH, SIGTSTP };

struct chat_editor {
	struct chat_session *session;
	struct chat_editor_hooks hooks;
	EditLine *line;
	History *history;
	struct event *readable, *signals[COUNT_OF(watched_signals)];
	struct buf keys; /* read, and not yet given to libedit */
	struct buf typed;
	json_t *pastes; /* by what stands for each in the line */
	const char *prompt, *draft;
	size_t rows_above;
	bool is_shown, has_ended;
	enum chat_input ending;
};

static struct chat_editor *
editor_of(EditLine *line)
{
	void *editor = NULL;

	el_get(line, EL_CLIENTDATA, &editor);
	return editor;
}

/* The row of the cursor, counted from the prompt's, as libedit lays the line out. */
static size_t
cursor_row(const struct chat_editor *editor)
{
	const LineInfoW *info = el_wline(editor->line);
	size_t columns = chat_text_columns(stdout), column = mbstowcs(NULL, editor->prompt, 0),
	       row = 0;

	if (columns == 0)
		return 0;
	for (const wchar_t *at = info->buffer; at < info->cursor; at++) {
		size_t width = wcwidth(*at) >= 0 ? (size_t)wcwidth(*at) : 2;

		if (column + width > columns) {
			row++;
			column = 0;
		}
		column += width;
	}
	return row + (column >= columns);
}

static void
erase(size_t rows_up)
{
	if (rows_up > 0)
		printf("\033[%zuA", rows_up);
	fputs("\r\033[J", stdout);
}

void
chat_editor_hide(struct chat_editor *editor)
{
	if (editor->is_shown)
		erase(editor->rows_above + cursor_row(editor));
	editor->is_shown = false;
}

static void
draw_above(struct chat_editor *editor)
{
	editor->rows_above = editor->hooks.draw(&editor->prompt, editor->hooks.arg);
	editor->is_shown = true;
}

static void
show(struct chat_editor *editor)
{
	if (editor->is_shown)
		return;
	draw_above(editor);
	el_set(editor->line, EL_REFRESH);
}

static void
set_editing_mode(struct chat_editor *editor, bool on)
{
	fputs(on ? MARK_PASTES : UNMARK_PASTES, stdout);
	fflush(stdout);
	el_set(editor->line, EL_PREP_TERM, on);
}

static void
on_signal(evutil_socket_t number, short what UNUSED, void *arg)
{
	struct chat_editor *editor = arg;

	chat_editor_hide(editor);
	if (number == SIGTSTP) {
		set_editing_mode(editor, false);
		kill(getpid(), SIGSTOP);
		set_editing_mode(editor, true);
	}
	el_resize(editor->line);
}

static void
on_readable(evutil_socket_t fd, short what UNUSED, void *arg)
{
	struct chat_editor *editor = arg;
	char bytes[KIB(4)];
	ssize_t got = read(fd, bytes, sizeof(bytes));

	if (got <= 0) {
		editor->has_ended = true;
		event_del(editor->readable);
		return;
	}
	/* The hub refuses a paste this long anyway; only its end must still be found. */
	if (editor->keys.length > INPUT_MAX_BYTES) {
		char *last = xstrdup(editor->keys.data + editor->keys.length - strlen(PASTE_END));

		buf_truncate(&editor->keys, INPUT_MAX_BYTES / 4 * 3);
		buf_puts(&editor->keys, last);
		free(last);
	}
	buf_append(&editor->keys, bytes, (size_t)got);
}

/* Text that is long or has several lines would not stay in one place on the screen. */
static void
insert(struct chat_editor *editor, const char *text)
{
	size_t lines = 1;

	if (strlen(text) <= INLINE_PASTE_BYTES && text_is_printable(text)) {
		el_insertstr(editor->line, text);
		return;
	}
	for (const char *at = text; *at != '\0'; at++)
		lines += *at == '\n' && at[1] != '\0';

	char *label = xasprintf("[paste %zu: %zu line%s]", json_object_size(editor->pastes) + 1,
	    lines, text_plural((long long)lines));
	json_object_set_new(editor->pastes, label, json_text(text));
	el_insertstr(editor->line, label);
	free(label);
}

static void
note_key(struct chat_editor *editor)
{
	const LineInfoW *info = el_wline(editor->line);

	if (info->lastchar == info->buffer)
		editor->hooks.began(editor->hooks.arg);
}

/* Returns false until all of it has come. */
static bool
read_paste(struct chat_editor *editor)
{
	const char *end =
	    memmem(editor->keys.data, editor->keys.length, PASTE_END, strlen(PASTE_END));
	struct buf text = { 0 };

	if (end == NULL)
		return false;
	for (const char *at = editor->keys.data + strlen(PASTE_START); at < end; at++)
		if (*at != '\0' && (*at != '\r' || at[1] != '\n'))
			buf_append(&text, *at == '\r' ? "\n" : at, 1);
	chat_editor_hide(editor);
	note_key(editor);
	insert(editor, buf_text(&text));
	buf_free(&text);
	buf_consume(&editor->keys, (size_t)(end - editor->keys.data) + strlen(PASTE_END));
	return true;
}

/* Returns false if more input is needed. */
static bool
read_key(struct chat_editor *editor, wchar_t *key)
{
	struct buf *keys = &editor->keys;
	uint32_t codepoint = 0xfffd;

	while (text_starts_with(buf_text(keys), PASTE_START))
		if (!read_paste(editor))
			return false;
	if (keys->length == 0)
		return false;
	if (keys->data[0] == '\033' && (keys->data[1] == '\r' || keys->data[1] == '\n')) {
		editor->ending = CHAT_INPUT_QUEUED;
		buf_consume(keys, 1);
	}

	size_t size = utf8_decode(keys->data, keys->length, &codepoint);
	if (size == 0 && keys->length < 4)
		return false;
	buf_consume(keys, size > 0 ? size : 1);
	*key = size > 0 ? (wchar_t)codepoint : 0xfffd;
	return true;
}

/* Every way of ending a line is passed on as Enter, which on_enter() takes. */
static int
next_key(EditLine *line, wchar_t *key)
{
	struct chat_editor *editor = editor_of(line);
	struct client *client = &editor->session->client;

	if (editor->draft != NULL) {
		chat_editor_hide(editor);
		insert(editor, editor->draft);
		editor->draft = NULL;
	}
	while (!client->interrupted && !editor->has_ended && !read_key(editor, key)) {
		show(editor);
		fflush(stdout);
		event_base_loop(client->base, EVLOOP_ONCE);
	}
	show(editor);
	if (client->interrupted || editor->has_ended) {
		editor->ending = editor->session->ctrl_c ? CHAT_INPUT_INTERRUPT : CHAT_INPUT_END;
		*key = '\r';
	} else if (*key == CTRL_D && el_wline(line)->lastchar == el_wline(line)->buffer) {
		editor->ending = CHAT_INPUT_END;
		*key = '\r';
	} else {
		note_key(editor);
	}
	return 1;
}

/* The line is wiped: it comes back in the transcript, at the point where the model reads it. */
static unsigned char
on_enter(EditLine *line, int key UNUSED)
{
	struct chat_editor *editor = editor_of(line);
	const LineInfo *info = el_line(line);

	chat_editor_hide(editor);
	/* What el_gets() returns may run on into an earlier, longer line. */
	buf_append(&editor->typed, info->buffer, (size_t)(info->lastchar - info->buffer));
	return CC_NEWLINE;
}

static unsigned char
on_clear_screen(EditLine *line, int key UNUSED)
{
	fputs("\033[H\033[2J", stdout);
	editor_of(line)->is_shown = false;
	return CC_NORM;
}

static unsigned char
on_tab(EditLine *line, int key UNUSED)
{
	struct chat_editor *editor = editor_of(line);
	const LineInfo *info = el_line(line);
	size_t typed = (size_t)(info->cursor - info->buffer), common = 0, found = 0, i;
	struct buf choices = { 0 };
	const char *first = NULL;
	json_t *command;

	json_array_foreach(editor->hooks.commands, i, command) {
		const char *name = json_string_value(command);

		if (typed == 0 || strncmp(name, info->buffer, typed) != 0)
			continue;
		if (found++ == 0)
			common = strlen(first = name);
		while (strncmp(first, name, common) != 0)
			common--;
		buf_printf(&choices, "%s  ", name);
	}
	if (first == NULL)
		return CC_ERROR;

	char *rest =
	    xasprintf("%.*s%s", (int)(common - typed), first + typed, found == 1 ? " " : "");
	chat_editor_hide(editor);
	if (*rest != '\0')
		el_insertstr(line, rest);
	else
		chat_text_paragraph(stdout, STYLE_DIM, NULL, choices.data, choices.length);
	free(rest);
	buf_free(&choices);
	return CC_NORM;
}

static char *
current_prompt(EditLine *line)
{
	return (char *)editor_of(line)->prompt;
}

static void
bind_keys(EditLine *line)
{
	static const char *const bindings[][2] = { { "^M", "chat-enter" }, { "^J", "chat-enter" },
		{ "^I", "chat-tab" }, { "^L", "chat-clear" }, { "^W", "ed-delete-prev-word" },
		{ "^D", "ed-delete-next-char" }, { "\\e[3~", "ed-delete-next-char" },
		{ "\\e[1~", "ed-move-to-beg" }, { "\\e[4~", "ed-move-to-end" },
		{ "\\e[1;5C", "em-next-word" }, { "\\e[1;5D", "ed-prev-word" } };

	el_set(line, EL_EDITOR, "emacs");
	/* The narrow form leaks its copies of the names. */
	el_wset(line, EL_ADDFN, L"chat-enter", L"Send the line", on_enter);
	el_wset(line, EL_ADDFN, L"chat-tab", L"Complete a command", on_tab);
	el_wset(line, EL_ADDFN, L"chat-clear", L"Clear the screen", on_clear_screen);
	for (size_t i = 0; i < COUNT_OF(bindings); i++)
		el_set(line, EL_BIND, bindings[i][0], bindings[i][1], NULL);
}

struct chat_editor *
chat_editor_new(struct chat_session *session, const struct chat_editor_hooks *hooks)
{
	struct chat_editor *editor = xmalloc(sizeof(*editor));
	struct event_base *base = session->client.base;
	HistEvent ignored;

	*editor = (struct chat_editor){ .session = session,
		.hooks = *hooks,
		.line = xcheck(el_init("signalbox", stdin, stdout, stderr)),
		.history = xcheck(history_init()),
		.readable = xcheck(
		    event_new(base, STDIN_FILENO, EV_READ | EV_PERSIST, on_readable, editor)),
		.pastes = json_object(),
		.prompt = "" };
	event_add(editor->readable, NULL);
	for (size_t i = 0; i < COUNT_OF(watched_signals); i++) {
		editor->signals[i] =
		    xcheck(evsignal_new(base, watched_signals[i], on_signal, editor));
		evsignal_add(editor->signals[i], NULL);
	}
	history(editor->history, &ignored, H_SETSIZE, HISTORY_LINES);
	history(editor->history, &ignored, H_SETUNIQUE, 1);
	el_set(editor->line, EL_CLIENTDATA, editor);
	el_set(editor->line, EL_HIST, history, editor->history);
	el_set(editor->line, EL_PROMPT, current_prompt);
	el_set(editor->line, EL_GETCFN, next_key);
	bind_keys(editor->line);
	set_editing_mode(editor, true);
	return editor;
}

void
chat_editor_free(struct chat_editor *editor)
{
	set_editing_mode(editor, false);
	el_end(editor->line);
	history_end(editor->history);
	event_free(editor->readable);
	for (size_t i = 0; i < COUNT_OF(watched_signals); i++)
		event_free(editor->signals[i]);
	json_decref(editor->pastes);
	buf_free(&editor->keys);
	buf_free(&editor->typed);
	free(editor);
}

static char *
with_pastes(const struct chat_editor *editor, const char *typed)
{
	struct buf text = { 0 };

	while (*typed != '\0') {
		size_t length = *typed == '[' ? strcspn(typed, "]") : 0;
		char *label = xstrndup(typed, length + 1);
		const char *pasted = json_get_text(editor->pastes, label);

		buf_append(
		    &text, pasted != NULL ? pasted : typed, pasted != NULL ? strlen(pasted) : 1);
		typed += pasted != NULL ? length + 1 : 1;
		free(label);
	}
	return buf_take(&text);
}

enum chat_input
chat_editor_read(struct chat_editor *editor, const char *draft, char **line)
{
	HistEvent ignored;
	int length;

	editor->ending = CHAT_INPUT_LINE;
	editor->draft = draft;
	draw_above(editor);
	buf_truncate(&editor->typed, 0);
	el_gets(editor->line, &length);
	/* It has given the terminal back, but keys must not echo while the hub is asked. */
	el_set(editor->line, EL_PREP_TERM, 1);
	chat_editor_hide(editor);
	if (editor->typed.length > 0 && editor->ending <= CHAT_INPUT_QUEUED)
		history(editor->history, &ignored, H_ENTER, editor->typed.data);
	*line = with_pastes(editor, buf_text(&editor->typed));
	if (chat_session_take_ctrl_c(editor->session))
		return CHAT_INPUT_INTERRUPT;
	return length == -1 ? CHAT_INPUT_END : editor->ending;
}
