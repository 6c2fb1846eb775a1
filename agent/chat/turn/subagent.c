#include "agent/chat/turn/subagent.h"

#include "agent/chat/defs/permissions.h"
#include "agent/chat/defs/profiles.h"
#include "agent/chat/turn/step_loop.h"
#include "lib/text.h"
#include "protocol/tools/chat.h"

struct subagent {
	struct conversation conv;
	struct step_loop *loop;
	void (*done)(const char *reply, const struct error *err, void *arg);
	void *arg;
};

void
subagent_cancel(struct subagent *subagent)
{
	step_loop_free(subagent->loop);
	conversation_clear(&subagent->conv);
	free(subagent);
}

static void
on_step(const char *reply, const struct error *err, void *arg)
{
	struct subagent *subagent = arg;

	if (reply == NULL && err == NULL) {
		step_loop_next(subagent->loop);
		return;
	}
	subagent->done(reply, err, subagent->arg);
	subagent_cancel(subagent);
}

/* Returns the profiles that narrow the subagent, its own last. */
static json_t *
find_profiles(struct conversation *parent, const json_t *arguments, bool by_user, struct error *err)
{
	struct agent *agent = parent->chat->agent;
	const char *name = json_get_text(arguments, "agent");
	json_t *profile = NULL, *profiles = NULL;

	if (text_is_blank(json_get_or_empty(arguments, "prompt")))
		error_set(err, ERR_BAD_REQUEST, "task needs a \"prompt\" that says what to do");
	else
		profile = profiles_find(agent, name != NULL ? name : "general",
		    by_user ? PROFILE_FOR_ANY : PROFILE_FOR_TASK, err);
	if (profile == NULL)
		return NULL;

	json_t *subject = json_build("{s:s}", "agent", json_get_or_empty(profile, "name"));
	enum permission verdict =
	    permissions_judge(agent, parent->profiles, CHAT_TASK_TOOL, subject);

	if (verdict == PERMISSION_DENY) {
		error_set(
		    err, ERR_DENIED, "this agent's definition does not let it use that subagent");
	} else {
		profiles = json_copy(parent->profiles);
		/* Starting one is no call that the hub could hold, so each of its calls asks. */
		if (verdict == PERMISSION_ASK)
			json_array_append_new(profiles, permissions_ask_always());
		json_array_append(profiles, profile);
	}
	json_decref(subject);
	json_decref(profile);
	return profiles;
}

struct subagent *
subagent_start(struct conversation *parent, const char *call_id, const json_t *arguments,
    bool by_user, const struct model *parent_model,
    void (*done)(const char *reply, const struct error *err, void *arg), void *arg,
    struct error *err)
{
	json_t *profiles = find_profiles(parent, arguments, by_user, err);

	if (profiles == NULL)
		return NULL;

	struct subagent *subagent = xmalloc(sizeof(*subagent));
	json_t *request = json_build("{s:s, s:s, s:s}", "type", "user", "id", call_id, "text",
	    json_get_or_empty(arguments, "prompt"));
	json_t *options = json_build("{s:s, s:s*}", "model", parent_model->id, "effort",
	    json_get_text(parent->chat->record.state, "effort"));

	*subagent = (struct subagent){
		.conv = { .chat = parent->chat,
		    .turn = parent->turn,
		    .context = context_new(),
		    .task = xstrdup(call_id),
		    .profiles = profiles,
		    .context_length = parent->context_length },
		.done = done,
		.arg = arg,
	};
	context_add(subagent->conv.context, request);
	json_object_update(options, json_array_get(profiles, json_array_size(profiles) - 1));
	subagent->loop = step_loop_new(&subagent->conv, options, on_step, subagent);
	step_loop_next(subagent->loop);
	json_decref(options);
	json_decref(request);
	return subagent;
}
