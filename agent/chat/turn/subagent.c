#include "agent/chat/turn/subagent.h"

#include "agent/chat/calls/toolset.h"
#include "agent/chat/defs/profiles.h"
#include "agent/chat/turn/step.h"
#include "lib/text.h"

struct subagent {
	struct scope scope;
	struct run *run;
	void (*done)(const char *reply, const struct error *err, void *arg);
	void *arg;
};

void
subagent_cancel(struct subagent *subagent)
{
	run_free(subagent->run);
	scope_clear(&subagent->scope);
	free(subagent);
}

static void
on_step(const char *reply, const struct error *err, void *arg)
{
	struct subagent *subagent = arg;

	if (reply == NULL && err == NULL) {
		run_step(subagent->run);
		return;
	}
	subagent->done(reply, err, subagent->arg);
	subagent_cancel(subagent);
}

/* Returns the roles that narrow the subagent, its own last. */
static json_t *
find_roles(struct scope *parent, const json_t *arguments, bool by_user, struct error *err)
{
	struct agent *agent = parent->chat->agent;
	const char *name = json_get_text(arguments, "agent");
	json_t *role = NULL, *roles = NULL;

	if (text_is_blank(json_get_or_empty(arguments, "prompt")))
		error_set(err, ERR_BAD_REQUEST, "task needs a \"prompt\" that says what to do");
	else
		role = roles_find(agent, name != NULL ? name : "general",
		    by_user ? ROLE_FOR_ANY : ROLE_FOR_TASK, err);
	if (role == NULL)
		return NULL;

	json_t *subject = json_build("{s:s}", "agent", json_get_or_empty(role, "name"));
	enum role_verdict verdict = roles_judge(agent, parent->roles, TOOL_TASK, subject);

	if (verdict == ROLE_DENIES) {
		error_set(
		    err, ERR_DENIED, "this agent's definition does not let it use that subagent");
	} else {
		roles = json_copy(parent->roles);
		/* Starting one is no call that the hub could hold, so each of its calls asks. */
		if (verdict == ROLE_ASKS)
			json_array_append_new(roles, role_that_asks());
		json_array_append(roles, role);
	}
	json_decref(subject);
	json_decref(role);
	return roles;
}

struct subagent *
subagent_start(struct scope *parent, const char *call_id, const json_t *arguments, bool by_user,
    const struct model *parent_model,
    void (*done)(const char *reply, const struct error *err, void *arg), void *arg,
    struct error *err)
{
	json_t *roles = find_roles(parent, arguments, by_user, err);

	if (roles == NULL)
		return NULL;

	struct subagent *subagent = xmalloc(sizeof(*subagent));
	json_t *request = json_build("{s:s, s:s, s:s}", "type", "user", "id", call_id, "text",
	    json_get_or_empty(arguments, "prompt"));
	json_t *choices = json_build("{s:s, s:s*}", "model", parent_model->id, "effort",
	    json_get_text(parent->chat->record.state, "effort"));

	*subagent = (struct subagent){
		.scope = { .chat = parent->chat,
		    .context = context_new(),
		    .task = xstrdup(call_id),
		    .roles = roles,
		    .context_length = parent->context_length },
		.done = done,
		.arg = arg,
	};
	context_add(subagent->scope.context, request);
	json_object_update(choices, json_array_get(roles, json_array_size(roles) - 1));
	subagent->run = run_new(&subagent->scope, choices, on_step, subagent);
	run_step(subagent->run);
	json_decref(choices);
	json_decref(request);
	return subagent;
}
