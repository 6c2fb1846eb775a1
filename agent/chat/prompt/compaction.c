#include "agent/chat/prompt/compaction.h"

#include <string.h>
#include <sys/param.h>

#include "agent/chat/state/todos.h"
#include "agent/models/completion.h"
#include "agent/models/model_error.h"
#include "lib/text.h"

#define SUMMARY_MAX_TOKENS 8192 /* thinking counts too */
#define MAX_ATTEMPTS 3

static const char instructions[] =
    "Summarize this conversation between a user and a coding agent, so that the agent can go on from the summary alone. "
    "Keep what the user asked for and ruled out, what was done and found, the paths and names involved, and what is left to do. "
    "Be brief. Write only the summary.";

struct compaction {
	struct conversation *conv;
	const struct model *model;
	const char *focus;
	bool automatic;
	size_t transcript_max;
	int attempts;
	struct completion *completion;
	void (*done)(const char *summary, const struct error *err, void *arg);
	void *arg;
};

static void ask(struct compaction *compaction);

void
compaction_cancel(struct compaction *compaction)
{
	if (compaction == NULL)
		return;
	completion_cancel(compaction->completion);
	free(compaction);
}

size_t
compaction_savings(const struct conversation *conv)
{
	const struct context *context = conv->context;

	return json_array_size(context->messages) < 2
	    ? 0
	    : context->bytes - context_content_bytes(context_unanswered(context));
}

static void
append_todos(struct chat *chat, struct buf *out)
{
	json_t *todos = todos_read(chat), *todo;
	size_t i;

	json_array_foreach(todos, i, todo)
		buf_printf(out, "%s\n- %s (%s)", i == 0 ? "\n\nYour todo list:" : "",
		    json_get_or_empty(todo, "content"), json_get_or_empty(todo, "status"));
	json_decref(todos);
}

static void
replace_by(struct compaction *compaction, const char *summary)
{
	struct conversation *conv = compaction->conv;
	json_t *kept = compaction->automatic ? context_unanswered(conv->context) : NULL;
	const json_t *request = conv->context->request;
	struct buf prompt = { 0 };

	buf_puts(&prompt, "[Summary of the conversation so far]\n");
	text_clip(&prompt, summary, strlen(summary), conv->context_length);
	if (conv->task == NULL)
		append_todos(conv->chat, &prompt);
	if (compaction->automatic && kept == NULL) {
		buf_puts(&prompt, "\n\nGo on with your work on the latest request, which was:\n");
		text_clip(&prompt, request != NULL ? json_string_value(request) : "",
		    json_string_length(request), conversation_output_max(conv) / 2);
	}
	conversation_emit(conv, "compaction",
	    json_build("{s:s, s:b, s:o, s:O*, s:s*, s:s*}", "summary", summary, "automatic",
		compaction->automatic, "prompt", json_take_buf(&prompt), "kept", kept, "asides",
		conv->context->asides.data, "kept_asides",
		kept != NULL ? conv->context->sent_asides.data : NULL));
	conversation_meter(conv, NULL);
}

/* Why an answer cannot stand for the conversation, or NULL. */
static const char *
flaw_of(const struct stream *stream, const struct error *failure)
{
	if (failure != NULL)
		return failure->message;
	if (stream->hit_limit)
		return "the summary was cut off at the output limit; try `/compact Be very brief`, a larger context, or /clear";
	if (stream->damaged)
		return "a part of the summary is missing; try /compact again, or /clear";
	if (text_is_blank(buf_text(&stream->text)))
		return "the model wrote no summary; try /compact again, or /clear";
	return NULL;
}

static void
on_answer(const struct stream *stream, const struct error *failure, void *arg)
{
	struct compaction *compaction = arg;
	struct error err;

	compaction->completion = NULL;
	if (model_error_is_overflow(stream->error) && compaction->attempts < MAX_ATTEMPTS) {
		compaction->transcript_max /= 3;
		ask(compaction);
		return;
	}
	char *summary = text_trimmed(buf_text(&stream->text));
	const char *flaw = flaw_of(stream, failure);
	if (flaw != NULL) {
		error_set(&err, ERR_MODEL_FAILED,
		    "the context could not be compacted, and is as it was: %s", flaw);
		compaction->done(NULL, &err, compaction->arg);
	} else {
		replace_by(compaction, summary);
		compaction->done(summary, NULL, compaction->arg);
	}
	free(summary);
	compaction_cancel(compaction);
}

static void
ask(struct compaction *compaction)
{
	const struct conversation *conv = compaction->conv;
	size_t count = json_array_size(conv->context->messages);
	struct buf question = { 0 };

	if (compaction->automatic && context_unanswered(conv->context) != NULL)
		count--;
	context_transcribe(conv->context, count, compaction->transcript_max, &question);
	compaction->transcript_max = MIN(compaction->transcript_max, question.length);
	buf_printf(&question, "\n[end]\nNow write the summary. %s", compaction->focus);
	compaction->attempts++;
	compaction->completion = completion_start(conv->chat->agent, compaction->model,
	    completion_question(
		instructions, question.data, MIN(conv->context_length / 4, SUMMARY_MAX_TOKENS)),
	    NULL, on_answer, compaction);
	buf_free(&question);
}

struct compaction *
compaction_start(struct conversation *conv, const struct model *model, bool automatic,
    const char *focus, void (*done)(const char *summary, const struct error *err, void *arg),
    void *arg)
{
	struct compaction *compaction = xmalloc(sizeof(*compaction));

	*compaction = (struct compaction){
		.conv = conv,
		.model = model,
		.focus = focus,
		.automatic = automatic,
		.transcript_max = 2 * conv->context_length, /* a little over half of it */
		.done = done,
		.arg = arg,
	};
	ask(compaction);
	return compaction;
}
