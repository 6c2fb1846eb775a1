#include "agent/link/link.h"

#include <errno.h>
#include <limits.h>
#include <math.h>
#include <string.h>
#include <unistd.h>

#include "agent/contain/reach/worktrees.h"
#include "agent/part.h"
#include "agent/sandbox/git.h"
#include "lib/clock.h"
#include "lib/log.h"
#include "lib/loop.h"
#include "lib/os/path.h"
#include "lib/secret.h"
#include "lib/text.h"
#include "protocol/last_start.h"
#include "protocol/link.h"
#include "protocol/state_dir.h"

#define REQUEST_TIMEOUT_S 10
#define LEAVE_TIMEOUT_S 2
#define FIRST_RETRY_S 0.1
#define LAST_RETRY_S 2.0
#define MAX_EARLY_CANCELS 64
#define MAX_TIME_MS ((json_int_t)1 << 53)

struct link {
	struct agent *agent;
	const char *own_url;
	char *name, *secret;
	int name_depth;   /* how many of the root's components the name holds */
	char *gone;       /* the folder that the name is kept for, if that no longer exists */
	char *repository; /* as it was found at the start, before any command could steer that */
	bool registered, ever_registered, report_due;
	char *last_error; /* the last one logged, so that a lasting fault is logged once */
	double retry_s;
	json_int_t hub_version; /* in its last reply */
	int64_t sent_ms;        /* when `fetch` began */
	json_t *guards;
	json_t *early_cancels; /* ids, oldest first */
	struct timer *timer;
	struct http_fetch *fetch;
	void (*refused)(void *arg, const struct error *err);
	void (*left)(void *arg);
	void *arg;
};

/* The last `depth` components of the root, joined by "-"; NULL if it has fewer. */
static char *
name_from_root(const char *root, int depth)
{
	const char *start = root + strlen(root);

	if (strcmp(root, "/") == 0)
		return depth == 1 ? xstrdup("root") : NULL;
	for (; depth > 0; depth--)
		if ((start = memrchr(root, '/', (size_t)(start - root))) == NULL)
			return NULL;
	char *name = text_escaped(start + 1, SIZE_MAX);
	name[utf8_cut(name, strlen(name), WORKSPACE_NAME_MAX_BYTES)] = '\0';
	for (char *slash = name; (slash = strchr(slash, '/')) != NULL;)
		*slash = '-';
	return name;
}

/*
 * A name that the same folder has in each worktree of its repository, and no other folder: the git
 * directory, and for a subfolder "//" and its place in the checkout. NULL if there is none.
 */
static char *
name_repository(const char *root)
{
	char *checkout = worktrees_checkout(root), *directory = git_directory(root), *name = NULL;
	char *own = path_join(root, ".git");

	/* Its commands could have tied it to a repository that lies inside it. */
	if (checkout != NULL && directory != NULL &&
	    (text_equal(directory, own) || !path_is_within(directory, root)))
		name = text_equal(checkout, root)
		    ? xstrdup(directory)
		    : xasprintf("%s/%s", directory,
			  root + (text_equal(checkout, "/") ? 0 : strlen(checkout)));
	if (name != NULL && (strlen(name) >= PATH_MAX || !utf8_valid(name, strlen(name)))) {
		free(name);
		name = NULL;
	}
	free(own);
	free(checkout);
	free(directory);
	return name;
}

static struct http_fetch *
post(struct link *link, const char *route, json_t *body_take, struct http_options *request,
    void (*done)(struct http_response *response, void *arg), void *arg)
{
	const struct agent_options *options = link->agent->options;
	char *url = xasprintf("%s%s", options->hub_url, route);
	/* So that a hub with require_token takes its own user's agents without any set-up. */
	char *token = options->token != NULL
	    ? xstrdup(options->token)
	    : state_operator_token(options->state_dir, options->hub_url);

	json_object_set_new(body_take, "workspace", json_text(link->name));
	json_object_set_new(body_take, "secret", json_string(link->secret));
	request->url = url;
	request->bearer = token;
	request->json = body_take;
	struct http_fetch *fetch = http_fetch_start(link->agent->http, request, done, arg);
	json_decref(body_take);
	free(token);
	free(url);
	return fetch;
}

struct http_fetch *
link_post(struct link *link, const char *route, json_t *body_take, double timeout_s,
    void (*done)(struct http_response *response, void *arg), void *arg)
{
	return post(
	    link, route, body_take, &(struct http_options){ .timeout_s = timeout_s }, done, arg);
}

struct http_fetch *
link_post_for_events(struct link *link, const char *route, json_t *body_take,
    void (*progress)(struct http_response *response, void *arg),
    void (*done)(struct http_response *response, void *arg), void *arg)
{
	return post(
	    link, route, body_take, &(struct http_options){ .progress = progress }, done, arg);
}

static void
apply_each(
    struct sandbox *sandbox, const json_t *paths, void (*apply)(struct sandbox *, const char *))
{
	for (size_t i = 0; i < json_array_size(paths); i++)
		if (text_starts_with(json_string_value(json_array_get(paths, i)), "/"))
			apply(sandbox, json_string_value(json_array_get(paths, i)));
}

void
link_apply_guards(struct link *link, const json_t *message)
{
	json_t *guards = json_object_get(message, "guards");

	if (guards == NULL || json_equal(guards, link->guards))
		return;
	json_decref(link->guards);
	link->guards = json_incref(guards);
	apply_each(link->agent->sandbox, json_object_get(guards, "hide"), sandbox_hide);
	apply_each(link->agent->sandbox, json_object_get(guards, "protect"), sandbox_protect);
	link_report(link);
}

static void
announce(struct link *link)
{
	json_t *sandbox = sandbox_describe(link->agent->sandbox), *warning;
	size_t index;

	json_array_foreach(json_object_get(sandbox, "warnings"), index, warning)
		log_line("%s: %s", link->name, json_string_value(warning));
	json_decref(sandbox);
	if (!link->agent->options->quiet)
		log_line("serving %s as \"%s\" through %s", link->agent->root, link->name,
		    link->agent->options->hub_url);
}

static json_int_t
version_of(const json_t *message)
{
	return json_get_integer(message, "link_version", 1);
}

int
link_check_version(const json_t *message, struct error *err)
{
	if (version_of(message) == LINK_VERSION)
		return 0;
	return error_set(err, ERR_UNREACHABLE, "%s",
	    version_of(message) < LINK_VERSION
		? "the hub is an older version of signalbox than this workspace's agent, so nothing runs there; end the hub with `signalbox stop`, and start it again with the agent's version"
		: "this workspace's agent is an older version of signalbox than the hub, so nothing runs there; end the agent, and start it again with the hub's version");
}

void
link_note_cancel(struct link *link, const char *id)
{
	if (json_array_size(link->early_cancels) == MAX_EARLY_CANCELS)
		json_array_remove(link->early_cancels, 0);
	json_array_append_new(link->early_cancels, json_text(id));
}

bool
link_was_cancelled(const struct link *link, const char *id)
{
	for (size_t i = 0; id != NULL && i < json_array_size(link->early_cancels); i++)
		if (text_equal(json_string_value(json_array_get(link->early_cancels, i)), id))
			return true;
	return false;
}

/*
 * The hub read its clock at some moment between our request and its reply, which bounds the
 * difference between the clocks. A difference within those bounds stands. So on one machine it
 * stays 0, and a reply that was slow to come back, whose bounds are wide, changes nothing.
 * Otherwise the lower bound is taken, by which no deadline passes early.
 */
static void
compare_clocks(struct link *link, const json_t *answer)
{
	int64_t *ahead_ms = &link->agent->hub_clock_ahead_ms, received_ms = clock_wall_ms();
	json_int_t hub_ms = json_get_integer(answer, "time", 0);

	if (hub_ms <= 0 || hub_ms > MAX_TIME_MS || received_ms < link->sent_ms)
		return;
	if (*ahead_ms < hub_ms - received_ms || *ahead_ms > hub_ms - link->sent_ms)
		*ahead_ms = hub_ms - received_ms;
}

static void
on_accepted(struct link *link, const json_t *answer)
{
	const struct agent_options *options = link->agent->options;
	struct error err;

	compare_clocks(link, answer);
	link_apply_guards(link, answer);
	/* Only now, since an agent that is turned away must not replace the record. */
	if (!link->ever_registered &&
	    last_start_write(options->state_dir, link->agent->root, options->start_record, &err) ==
		-1)
		log_line("%s: %s", link->name, err.message);
	if (!link->ever_registered)
		announce(link);
	else if (link->last_error != NULL)
		log_line("%s: connected to the hub again", link->name);
	/* It stays registered, so that callers are told the same. */
	if (version_of(answer) != link->hub_version && link_check_version(answer, &err) == -1)
		log_line("%s: %s", link->name, err.message);
	link->hub_version = version_of(answer);
	free(link->last_error);
	link->last_error = NULL;
	link->registered = link->ever_registered = true;
	link->retry_s = FIRST_RETRY_S;
	timer_start(link->timer, link->report_due ? 0 : options->heartbeat_s);
}

static bool
try_longer_name(struct link *link, const json_t *refusal)
{
	struct agent *agent = link->agent;

	if (agent->options->name != NULL || text_equal(json_get_text(refusal, "root"), agent->root))
		return false;
	char *name = name_from_root(agent->root, link->name_depth + 1);
	if (name == NULL)
		return false;
	free(link->name);
	link->name = name;
	link->name_depth++;
	return true;
}

/* A project that has moved takes its name along. */
static bool
try_name_of_gone_folder(struct link *link, const json_t *refusal)
{
	const char *folder = json_get_text(refusal, "kept_for");

	if (folder == NULL || text_equal(folder, link->gone) || access(folder, F_OK) == 0 ||
	    errno != ENOENT)
		return false;
	free(link->gone);
	link->gone = xstrdup(folder);
	return true;
}

static void
on_failed(struct link *link, const struct http_response *response, const json_t *answer)
{
	const struct agent_options *options = link->agent->options;
	bool was_heartbeat = link->registered;
	struct error err;

	link->registered = false;
	if (!json_to_error(answer, &err))
		error_set(&err, ERR_UNREACHABLE, "no hub at %s (%s)", options->hub_url,
		    response->failure != NULL ? response->failure
					      : "another program answers there");

	bool is_refusal =
	    response->status >= 400 && response->status < 500 && err.code != ERR_UNREACHABLE;
	if (is_refusal &&
	    (was_heartbeat ||
		(err.code == ERR_NAME_TAKEN &&
		    (try_name_of_gone_folder(link, answer) || try_longer_name(link, answer))))) {
		timer_start(link->timer, 0);
	} else if (is_refusal && !link->ever_registered) {
		link->refused(link->arg, &err);
	} else {
		if (!text_equal(link->last_error, err.message))
			log_line("%s: %s; trying again until it works", link->name, err.message);
		free(link->last_error);
		link->last_error = xstrdup(err.message);
		timer_start(link->timer, fmin(link->retry_s, options->heartbeat_s));
		link->retry_s = fmin(link->retry_s * 2, LAST_RETRY_S);
	}
}

static void
on_answer(struct http_response *response, void *arg)
{
	struct link *link = arg;
	json_t *answer = http_response_json(response);

	link->fetch = NULL;
	if (response->status == 200 && json_get_text(answer, "status") != NULL)
		on_accepted(link, answer);
	else
		on_failed(link, response, answer);
	json_decref(answer);
}

static void
on_timer(void *arg)
{
	struct link *link = arg;
	struct agent *agent = link->agent;
	json_t *status = json_build("{s:o}", "sandbox", sandbox_describe(agent->sandbox));
	json_t *body = json_build("{s:o}", "status", status);

	for (const struct agent_part *const *part = agent->parts; *part != NULL; part++)
		if ((*part)->describe != NULL)
			(*part)->describe(agent, status);
	json_object_set_new(status, "pid", json_integer(getpid()));
	if (!link->registered)
		json_object_update_new(body,
		    json_build("{s:o, s:o, s:o, s:[s], s:i, s:b, s:s*, s:s*}", "extension_url",
			json_text(link->own_url), "root", json_text(agent->root), "home",
			json_text(agent->home), "features", LINK_FEATURE_FACTS, "link_version",
			LINK_VERSION, "derived", agent->options->name == NULL, "gone", link->gone,
			"repository", link->repository));
	link->report_due = false;
	link->sent_ms = clock_wall_ms();
	link->fetch = link_post(link, link->registered ? "/api/heartbeat" : "/api/register", body,
	    REQUEST_TIMEOUT_S, on_answer, link);
}

void
link_report(struct link *link)
{
	if (link == NULL || link->left != NULL)
		return;
	link->report_due = true;
	if (link->registered && link->fetch == NULL)
		timer_start(link->timer, 0);
}

struct link *
link_new(struct agent *agent, const char *own_url,
    void (*refused)(void *arg, const struct error *err), void *arg)
{
	struct link *link = xmalloc(sizeof(*link));
	const char *given = agent->options->name;

	*link = (struct link){
		.agent = agent,
		.own_url = own_url,
		.name = given != NULL ? xstrdup(given) : name_from_root(agent->root, 1),
		.name_depth = 1,
		.repository = name_repository(agent->root),
		.secret = secret_new("", 48),
		.retry_s = FIRST_RETRY_S,
		.hub_version = LINK_VERSION,
		.early_cancels = json_array(),
		.timer = timer_new(agent->base, on_timer, link),
		.refused = refused,
		.arg = arg,
	};
	timer_start(link->timer, 0);
	return link;
}

static void
on_left(struct http_response *response UNUSED, void *arg)
{
	struct link *link = arg;

	link->fetch = NULL;
	link->left(link->arg);
}

void
link_leave(struct link *link, void (*left)(void *arg))
{
	timer_stop(link->timer);
	http_fetch_cancel(link->fetch);
	link->left = left;
	link->fetch =
	    link_post(link, "/api/unregister", json_object(), LEAVE_TIMEOUT_S, on_left, link);
}

void
link_free(struct link *link)
{
	if (link == NULL)
		return;
	http_fetch_cancel(link->fetch);
	timer_free(link->timer);
	json_decref(link->guards);
	json_decref(link->early_cancels);
	free(link->last_error);
	free(link->name);
	free(link->gone);
	free(link->repository);
	free(link->secret);
	free(link);
}

const char *
link_name(const struct link *link)
{
	return link->name;
}

const char *
link_secret(const struct link *link)
{
	return link->secret;
}
