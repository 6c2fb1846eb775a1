#include "agent/job.h"

#include <string.h>

#include "agent/facts.h"
#include "agent/link/register.h"
#include "agent/parts.h"
#include "lib/http/server.h"
#include "lib/secret.h"
#include "lib/text.h"
#include "protocol/link.h"
#include "protocol/tools/arguments.h"

struct job {
	struct agent *agent;
	struct http_request *request;
	const struct handler *handler;
	json_t *message, *arguments;
	bool changes;
	void (*abandoned)(void *arg);
	void *abandoned_arg;
	bool streaming;
};

static size_t changing_count;

bool
jobs_are_changing(void)
{
	return changing_count > 0;
}

static void
job_free(struct job *job)
{
	changing_count -= job->changes;
	json_decref(job->message);
	json_decref(job->arguments);
	free(job);
}

static void
job_answer(struct job *job, int status, json_t *answer_take)
{
	if (job->streaming) {
		http_stream_event(job->request, LINK_EVENT_ANSWER, answer_take);
		http_stream_end(job->request);
		json_decref(answer_take);
	} else {
		http_reply_json(job->request, status, answer_take);
	}
	job_free(job);
}

void
job_progress(struct job *job, json_t *report)
{
	if (!job->streaming)
		http_stream_start(job->request);
	job->streaming = true;
	http_stream_event(job->request, LINK_EVENT_PROGRESS, report != NULL ? report : json_null());
}

const json_t *
job_message(const struct job *job)
{
	return job->message;
}

void
job_succeed(struct job *job, json_t *result_take)
{
	job_answer(job, 200, json_build("{s:o}", "result", result_take));
}

void
job_fail(struct job *job, const struct error *err)
{
	job_answer(job, error_code_status(err->code), json_from_error(err));
}

void
job_failf(struct job *job, enum error_code code, const char *format, ...)
{
	struct error err;
	va_list args;

	va_start(args, format);
	error_vset(&err, code, format, args);
	va_end(args);
	job_fail(job, &err);
}

void
job_setting_clear(struct job_setting *setting)
{
	free(setting->cwd);
	free(setting->command);
	free(setting->file);
	*setting = (struct job_setting){ 0 };
}

bool
job_facts_hold(struct job *job)
{
	const json_t *assumed = json_object_get(job->message, "facts");
	struct job_setting setting = { 0 };
	struct error err;

	if (job->handler != NULL && job->handler->locate != NULL &&
	    job->handler->locate(job->agent, job->arguments, &setting, &err) == -1) {
		job_setting_clear(&setting);
		job_fail(job, &err);
		return false;
	}
	json_t *real = facts_observe(job->agent, &setting, assumed);
	bool hold = json_object_size(assumed) == 0 || json_equal(real, assumed);

	job_setting_clear(&setting);
	if (hold)
		json_decref(real);
	else
		job_answer(job, 409, json_build("{s:o}", "facts", real));
	return hold;
}

void
job_on_abandoned(struct job *job, void (*abandoned)(void *arg), void *arg)
{
	job->abandoned = abandoned;
	job->abandoned_arg = arg;
}

static void
on_hangup(void *arg)
{
	struct job *job = arg;

	if (job->abandoned != NULL)
		job->abandoned(job->abandoned_arg);
	job_free(job);
}

/* Ends the job if it names no tool of ours, or its arguments are wrong. */
static bool
bind_tool(struct job *job)
{
	const char *name = json_get_text(job->message, "tool");
	const struct tool *tool = catalog_find(name);
	struct error err;

	job->handler = parts_find_tool(name);
	if (tool == NULL || job->handler == NULL) {
		job_failf(job, ERR_UNKNOWN_TOOL,
		    "this workspace's agent has no tool \"%.100s\"; restart it with the hub's version",
		    name != NULL ? name : "");
		return false;
	}
	job->arguments = arguments_check(tool, json_object_get(job->message, "arguments"), &err);
	if (job->arguments == NULL) {
		job_fail(job, &err);
		return false;
	}
	return true;
}

static void
execute(struct job *job)
{
	if (!bind_tool(job))
		return;
	job->changes = (catalog_find(job->handler->name)->traits & TOOL_CHANGES) != 0;
	changing_count += job->changes;
	if (job->handler->checks_facts_late || job_facts_hold(job))
		job->handler->run(job->agent, job, job->arguments);
}

static void
inspect(struct job *job)
{
	char *preview = NULL;
	struct error err;

	if ((json_object_get(job->message, "tool") != NULL && !bind_tool(job)) ||
	    !job_facts_hold(job))
		return;
	if (job->handler != NULL && job->handler->preview != NULL &&
	    json_get_bool(job->message, "preview", false)) {
		preview = job->handler->preview(job->agent, job->arguments, &err);
		if (preview == NULL) {
			job_fail(job, &err);
			return;
		}
	}
	job_answer(job, 200, json_build("{s:o}", "preview", json_text(preview)));
	free(preview);
}

static void
act_for_operator(struct job *job)
{
	job->handler = parts_find_operator_action(json_get_text(job->message, "tool"));
	job->arguments = json_incref(json_object_get(job->message, "arguments"));
	if (job->handler == NULL)
		job_failf(job, ERR_UNKNOWN_TOOL,
		    "this workspace's agent has no such action; restart it with the hub's version");
	else
		job->handler->run(job->agent, job, job->arguments);
}

static void
answer_ping(struct job *job)
{
	job_answer(job, 200, json_build("{s:s}", "status", "ok"));
}

static const struct {
	const char *path;
	void (*start)(struct job *job);
} routes[] = {
	{ LINK_EXECUTE, execute },
	{ LINK_INSPECT, inspect },
	{ LINK_OPERATOR, act_for_operator },
	{ LINK_PING, answer_ping },
};

void
job_accept(struct http_request *request, void *agent)
{
	struct link *link = ((struct agent *)agent)->link;
	struct error err;
	size_t route = 0;

	if (!secret_equal(http_bearer(request), link_secret(link))) {
		http_reply_errorf(request, ERR_UNAUTHORIZED,
		    "this agent answers only its hub; send the call there");
		return;
	}
	while (route < COUNT_OF(routes) && strcmp(routes[route].path, http_path(request)) != 0)
		route++;
	if (route == COUNT_OF(routes)) {
		http_reply_errorf(request, ERR_NOT_FOUND,
		    "this agent has no such route; restart it with the hub's version");
		return;
	}
	json_t *message = http_body_object(request, &err);
	if (message == NULL) {
		http_reply_error(request, &err);
		return;
	}
	struct job *job = xmalloc(sizeof(*job));
	*job = (struct job){ .agent = agent, .request = request, .message = message };
	link_apply_guards(link, message);
	http_on_hangup(request, on_hangup, job);
	routes[route].start(job);
}
