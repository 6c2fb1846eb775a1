#include "agent/exec/output.h"

#include <string.h>

#include "agent/mask/masks.h"
#include "agent/mask/stream.h"
#include "lib/clock.h"
#include "lib/loop.h"
#include "lib/text.h"

/* How long an unfinished line waits for its rest; and a last word that may begin a secret. */
#define LINE_WAIT_S 0.05
#define WORD_WAIT_S 2.0

#define OWN_TOOLS " on agent_execute_command or terminal_create"
#define OUTPUT_NOTE "secrets are shown as [masked:…]; files and programs have the real values"

struct outlet {
	struct exec_output *output;
	struct mask_stream masks;
	struct timer *timer;
	double moved_s; /* when some of it last went on, or it began to hold any */
};

struct exec_output {
	struct agent *agent;
	struct exec_connection *connection;
	bool is_masked;
	struct outlet outlets[CHANNEL_STREAMS];
};

static void
release(struct outlet *outlet, enum mask_release how_much)
{
	struct exec_output *output = outlet->output;
	struct buf masked = { 0 };

	if (mask_stream_holds(&outlet->masks))
		mask_stream_release(
		    &outlet->masks, masks_current(output->agent), how_much, &masked);
	if (masked.length > 0) {
		exec_connection_send(output->connection,
		    CHANNEL_OUTPUT + (int)(outlet - output->outlets), masked.data, masked.length);
		outlet->moved_s = clock_steady_s();
	}
	buf_free(&masked);
}

static void
on_timer(void *arg)
{
	struct outlet *outlet = arg;

	/* Then the rest of the line may have been written, and only not been read. */
	if (exec_connection_is_behind(outlet->output->connection))
		outlet->moved_s = clock_steady_s();
	else
		release(outlet,
		    clock_steady_s() - outlet->moved_s < WORD_WAIT_S ? MASK_WORDS : MASK_ALL);
	if (mask_stream_holds(&outlet->masks))
		timer_start(outlet->timer, LINE_WAIT_S);
}

struct exec_output *
exec_output_new(struct agent *agent, struct exec_connection *connection, bool is_masked)
{
	struct exec_output *output = xmalloc(sizeof(*output));

	*output = (struct exec_output){ agent, connection, is_masked };
	for (size_t i = 0; i < CHANNEL_STREAMS; i++) {
		output->outlets[i].output = output;
		output->outlets[i].timer = timer_new(agent->base, on_timer, &output->outlets[i]);
	}
	return output;
}

void
exec_output_free(struct exec_output *output)
{
	for (size_t i = 0; output != NULL && i < CHANNEL_STREAMS; i++) {
		mask_stream_clear(&output->outlets[i].masks);
		timer_free(output->outlets[i].timer);
	}
	free(output);
}

void
exec_output_add(
    struct exec_output *output, enum channel_stream stream, const char *bytes, size_t length)
{
	struct outlet *outlet = &output->outlets[stream];
	double moved_s = outlet->moved_s;

	if (!output->is_masked) {
		exec_connection_send(
		    output->connection, CHANNEL_OUTPUT + (int)stream, bytes, length);
		return;
	}
	if (!mask_stream_holds(&outlet->masks))
		outlet->moved_s = clock_steady_s();
	mask_stream_add(&outlet->masks, bytes, length);
	release(outlet, MASK_LINES);
	if (outlet->moved_s > moved_s)
		timer_start(outlet->timer, LINE_WAIT_S);
}

/* A new note without our own tools, whose arguments a client's has not. */
static char *
reword_for_client(const char *note)
{
	const char *right = strstr(note, "sandbox: false") != NULL ? "sandbox"
	    : strstr(note, "contained: false") != NULL             ? "contained"
								   : NULL;
	struct buf text = { 0 };

	for (const char *at; (at = strstr(note, OWN_TOOLS)) != NULL; note = at + strlen(OWN_TOOLS))
		buf_append(&text, note, (size_t)(at - note));
	buf_puts(&text, note);
	if (right != NULL)
		buf_printf(&text, "%s To ask for that, make `# %s: false` the command's first line",
		    text_ends_with(note, ".") ? "" : ".", right);
	return buf_take(&text);
}

static void
send_note(struct exec_output *output, const char *note)
{
	struct mask_stream masks = { 0 };
	struct buf text = { 0 };

	if (output->is_masked) {
		mask_stream_add(&masks, note, strlen(note));
		mask_stream_release(&masks, masks_current(output->agent), MASK_ALL, &text);
		mask_stream_clear(&masks);
	} else {
		buf_puts(&text, note);
	}
	char *reworded = reword_for_client(buf_text(&text));

	exec_connection_send(output->connection, CHANNEL_NOTE, reworded, strlen(reworded));
	free(reworded);
	buf_free(&text);
}

void
exec_output_finish(struct exec_output *output, const char *note)
{
	bool has_masked = false;

	for (size_t i = 0; i < CHANNEL_STREAMS; i++) {
		release(&output->outlets[i], MASK_ALL);
		has_masked |= output->outlets[i].masks.has_masked;
	}
	if (has_masked)
		exec_connection_send(
		    output->connection, CHANNEL_NOTE, OUTPUT_NOTE, strlen(OUTPUT_NOTE));
	if (note != NULL)
		send_note(output, note);
}
