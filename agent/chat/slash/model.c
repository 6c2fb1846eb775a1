#include "agent/chat/slash/model.h"

#include <string.h>

#include "agent/chat/state/settings.h"
#include "agent/models/list_format.h"
#include "agent/models/model_servers.h"
#include "agent/models/models.h"
#include "lib/text.h"

/* NULL if the server does not list it. */
static const json_t *
current_model(const struct slash *call, const json_t *list)
{
	const char *chosen = json_get_text(call->chat->record.state, "model");

	return list_format_find(json_object_get(list, "models"),
	    chosen != NULL ? chosen : json_get_text(list, "default"));
}

static void
describe_model(struct buf *out, const json_t *model, bool is_current)
{
	static const char *const details[] = { "publisher", "format", "quantization" };
	const json_t *loaded = json_object_get(model, "loaded");
	json_int_t context = json_get_integer(model, "context_length", 0);
	json_int_t most = json_get_integer(model, "max_context_length", 0);

	buf_printf(out, "- %s`%s`",
	    json_is_true(loaded)        ? "● "
		: json_is_false(loaded) ? "○ "
					: "",
	    json_get_text(model, "id"));
	if (context > 0)
		buf_printf(out, " · %lld tokens", context);
	if (most > context)
		buf_printf(out, context > 0 ? " of %lld" : " · up to %lld tokens", most);
	for (size_t i = 0; i < COUNT_OF(details); i++)
		if (json_get_text(model, details[i]) != NULL)
			buf_printf(out, " · %s", json_get_text(model, details[i]));
	buf_puts(out, is_current ? " · **this chat's**\n" : "\n");
}

static void
show_models(const json_t *list, void *arg)
{
	struct slash *call = arg;
	struct buf text = { 0 };
	json_t *model;
	size_t i;

	if (!json_get_bool(list, "online", false)) {
		slash_failf(call, ERR_MODEL_FAILED, "%s", json_get_text(list, "error"));
		return;
	}
	json_array_foreach(json_object_get(list, "models"), i, model)
		describe_model(&text, model, model == current_model(call, list));
	buf_puts(&text,
	    text.length > 0 ? "\nChoose one with `/model ID`."
			    : "The server has no chat model; load one there.");
	if (json_get_bool(list, "can_load", false))
		buf_puts(
		    &text, " ● is loaded; `/model load ID` and `/model eject ID` change that.");
	slash_reply(call, json_deep_copy(list), "%s", text.data);
	buf_free(&text);
}

/* By its id, or by a part that only one id has. */
static const json_t *
find_loosely(const json_t *models, const char *words)
{
	const json_t *found = list_format_find(models, words);
	json_t *model;
	size_t i;

	if (found != NULL)
		return found;
	json_array_foreach(models, i, model) {
		if (strcasestr(json_get_text(model, "id"), words) == NULL)
			continue;
		if (found != NULL)
			return NULL;
		found = model;
	}
	return found;
}

static void
choose_model(const json_t *list, void *arg)
{
	struct slash *call = arg;
	const json_t *model = find_loosely(json_object_get(list, "models"), call->arguments);
	const char *id = model != NULL ? json_get_text(model, "id") : call->arguments;

	/* Only LM Studio's list is known to be complete. */
	if (strlen(id) > 300 || !text_is_printable(id) ||
	    (model == NULL && json_get_bool(list, "can_load", false))) {
		slash_failf(call, ERR_NOT_FOUND,
		    "\"%.200s\" does not name one model; /model lists them", id);
		return;
	}
	if (model != current_model(call, list))
		settings_set(call->chat, "effort", NULL);
	settings_set(call->chat, "model", id);
	slash_reply(call, NULL, "This chat's model is now `%s`.%s", id,
	    model == NULL ? " The server does not list it." : "");
}

static void
on_changed(const struct error *err, void *call)
{
	if (err != NULL)
		slash_fail(call, err);
	else
		slash_reply(call, NULL, "Done.");
}

static void
on_abandoned(void *query)
{
	models_cancel(query);
}

void
slash_model(struct slash *call)
{
	bool loads = text_starts_with(call->arguments, "load ");
	const char *id = call->arguments + strcspn(call->arguments, " ");

	id += strspn(id, " ");
	if (!loads && !text_starts_with(call->arguments, "eject "))
		slash_on_abandoned(call, on_abandoned,
		    models_list(call->agent, true,
			*call->arguments == '\0' ? show_models : choose_model, call));
	else if (!call->message->authority.is_operator)
		slash_failf(call, ERR_FORBIDDEN, "only the operator loads and ejects models");
	else
		slash_on_abandoned(call, on_abandoned,
		    loads ? models_load(call->agent, id, 0, on_changed, call)
			  : models_eject(call->agent, id, on_changed, call));
}

/* Lists the levels that the model takes, and says whether `level` is among them. */
static bool
offer_efforts(const json_t *model, const char *level, struct buf *out)
{
	bool found = text_equal(level, "auto");
	json_t *name;
	size_t i;

	if (!json_is_boolean(json_object_get(model, "reasons"))) {
		buf_puts(out,
		    "the server does not tell which levels this model takes: try auto, off, on, low, medium or high");
		return level != NULL;
	}
	buf_printf(out, "%s %s", json_get_text(model, "id"),
	    json_get_bool(model, "reasons", false) ? "takes " : "has no levels of effort");
	json_array_foreach(json_object_get(model, "efforts"), i, name) {
		buf_printf(out, "%s%s", i > 0 ? ", " : "", json_string_value(name));
		found |= text_equal(json_string_value(name), level);
	}
	return found;
}

static void
answer_effort(const json_t *list, void *arg)
{
	struct slash *call = arg;
	const json_t *model = current_model(call, list);
	const char *id = json_get_text(model, "id"),
		   *now = json_get_text(call->chat->record.state, "effort");
	const char *level = effort_name(effort_from_name(call->arguments));
	struct buf offer = { 0 };
	bool is_offered = offer_efforts(model, level, &offer);
	bool is_kept = id != NULL && call->message->authority.is_operator;
	struct error err;

	if (now == NULL)
		now = effort_name(models_default_effort(call->agent, id != NULL ? id : ""));
	if (*call->arguments == '\0') {
		slash_reply(
		    call, NULL, "The effort is %s; %s.", now != NULL ? now : "auto", offer.data);
	} else if (!is_offered) {
		slash_failf(call, ERR_BAD_REQUEST, "the effort cannot be \"%.40s\"; %s",
		    call->arguments, offer.data);
	} else if (is_kept &&
	    model_servers_set_effort(models_servers(call->agent), id, level, &err) == -1) {
		slash_fail(call, &err);
	} else {
		settings_set(call->chat, "effort", level);
		slash_reply(call, NULL, "The effort is now %s%s.", level,
		    is_kept ? ", also for later chats with this model" : "");
	}
	buf_free(&offer);
}

void
slash_effort(struct slash *call)
{
	slash_on_abandoned(call, on_abandoned, models_list(call->agent, true, answer_effort, call));
}
